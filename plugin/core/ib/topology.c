/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/ib/topology.h"

#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/util/text.h"

/* Change it with the records: a package upgrade puts a new program under a running plugin. */
#define PIPE_MAGIC UINT32_C(0x706d7414)
#define PIPE_PROGRESS UINT32_C(0x2e2e2e2e)

struct piped_node {
	uint64_t guid;
	uint16_t port_count, tick;
	uint8_t type, nvidia;
	char description[74];
};

/* Returns the array, which is the old one if the topology has failed. */
static void *make_room(struct pm_topology *topology, void *array, uint32_t *room, uint32_t needed,
		       size_t size)
{
	if (needed <= *room)
		return array;

	void *larger = reallocarray(array, (size_t)needed * 2, size);

	if (!larger) {
		topology->failed = true;
		return array;
	}
	*room = needed * 2;
	return larger;
}

void pm_topology_add_node(struct pm_topology *topology, uint64_t guid, uint8_t type,
			  const char *name)
{
	topology->nodes = make_room(topology, topology->nodes, &topology->node_room,
				    topology->node_count + 1, sizeof(*topology->nodes));
	topology->names = make_room(topology, topology->names, &topology->names_room,
				    topology->names_size + PM_NAME_MAX + 1, 1);
	if (topology->node_count == PM_MAX_NODES)
		topology->failed = true;
	if (topology->failed)
		return;

	char *clean = topology->names + topology->names_size;

	topology->nodes[topology->node_count++] =
		(struct pm_topology_node){ .guid = guid,
					   .name = topology->names_size,
					   .ports = topology->port_count,
					   .type = type };
	pm_name_clean(clean, name);
	topology->names_size += (uint32_t)strlen(clean) + 1;
}

void pm_topology_set_tick(struct pm_topology *topology, uint16_t tick)
{
	if (!topology->failed)
		topology->nodes[topology->node_count - 1].tick = tick;
}

void pm_topology_set_nvidia(struct pm_topology *topology, bool nvidia)
{
	if (!topology->failed)
		topology->nodes[topology->node_count - 1].nvidia = nvidia;
}

void pm_topology_add_port(struct pm_topology *topology, const struct pm_topology_port *port)
{
	topology->ports = make_room(topology, topology->ports, &topology->port_room,
				    topology->port_count + 1, sizeof(*topology->ports));
	if (!topology->node_count || topology->port_count == PM_MAX_PORTS ||
	    topology->nodes[topology->node_count - 1].port_count > UINT8_MAX)
		topology->failed = true;
	if (topology->failed)
		return;
	topology->ports[topology->port_count++] = *port;
	topology->nodes[topology->node_count - 1].port_count++;
}

void pm_topology_add_sm(struct pm_topology *topology, struct pm_topology_sm sm)
{
	struct pm_sm_list *list = &topology->sms;

	if (list->count < PM_MAX_SMS)
		list->sm[list->count++] = sm;
	else if (sm.state == PM_SM_MASTER)
		list->sm[PM_MAX_SMS - 1] = sm;
}

void pm_topology_free(struct pm_topology *topology)
{
	free(topology->nodes);
	free(topology->ports);
	free(topology->names);
	*topology = (struct pm_topology){ 0 };
}

bool pm_topology_write(const struct pm_topology *topology, FILE *out)
{
	const uint32_t header[] = { PIPE_MAGIC, topology->node_count };

	fwrite(header, sizeof(header), 1, out);
	fwrite(&topology->losses, sizeof(topology->losses), 1, out);
	fwrite(&topology->sms, sizeof(topology->sms), 1, out);
	for (uint32_t i = 0; i < topology->node_count; i++) {
		const struct pm_topology_node *node = &topology->nodes[i];
		struct piped_node piped = { node->guid, node->port_count, node->tick,
					    node->type, node->nvidia,	  "" };

		snprintf(piped.description, sizeof(piped.description), "%s",
			 topology->names + node->name);
		fwrite(&piped, sizeof(piped), 1, out);
		if (node->port_count)
			fwrite(&topology->ports[node->ports], sizeof(*topology->ports),
			       node->port_count, out);
	}
	return !topology->failed && !ferror(out);
}

bool pm_topology_write_progress(FILE *out)
{
	return fwrite(&(uint32_t){ PIPE_PROGRESS }, sizeof(uint32_t), 1, out) == 1 && !fflush(out);
}

static bool read_node(struct pm_topology *topology, FILE *in, pm_rename_fn *rename_node,
		      void *context)
{
	struct piped_node piped;

	if (fread(&piped, sizeof(piped), 1, in) != 1)
		return false;
	piped.description[sizeof(piped.description) - 1] = '\0';

	char *name = rename_node(context, piped.guid, piped.description);

	if (!name)
		return false;
	pm_topology_add_node(topology, piped.guid, piped.type, name);
	free(name);
	pm_topology_set_tick(topology, piped.tick);
	pm_topology_set_nvidia(topology, piped.nvidia);
	for (uint32_t i = 0; i < piped.port_count; i++) {
		struct pm_topology_port port;

		if (fread(&port, sizeof(port), 1, in) != 1)
			return false;
		pm_topology_add_port(topology, &port);
	}
	return !topology->failed;
}

bool pm_topology_read(struct pm_topology *topology, FILE *in, pm_rename_fn *rename_node,
		      void *context)
{
	uint32_t magic = PIPE_PROGRESS, count;

	while (magic == PIPE_PROGRESS)
		if (fread(&magic, sizeof(magic), 1, in) != 1)
			return false;
	if (magic != PIPE_MAGIC || fread(&count, sizeof(count), 1, in) != 1 ||
	    fread(&topology->losses, sizeof(topology->losses), 1, in) != 1 ||
	    topology->losses.question >= PM_QUESTIONS ||
	    fread(&topology->sms, sizeof(topology->sms), 1, in) != 1 ||
	    topology->sms.count > PM_MAX_SMS)
		return false;
	for (uint32_t i = 0; i < count; i++)
		if (!read_node(topology, in, rename_node, context))
			return false;
	return true;
}
