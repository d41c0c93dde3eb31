/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Adds nodes and ports to the DB and drops them, by building its arrays anew. */
#include "osmperfmgr/db/db.h"

#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/db/fec.h"

/* A node of the new DB, and where its parts come from. */
struct plan {
	struct pm_node node;
	const struct pm_node *old;
	const char *name;
};

static int compare_nodes(const void *left, const void *right)
{
	const struct pm_topology_node *a = left, *b = right;

	/* By the order of arrival too, so that the first of two with one GUID wins. */
	if (a->guid == b->guid)
		return (a->name > b->name) - (a->name < b->name);
	return a->guid > b->guid ? 1 : -1;
}

static void sort_unique(struct pm_topology *topology)
{
	uint32_t kept = 0;

	if (!topology->node_count)
		return;
	qsort(topology->nodes, topology->node_count, sizeof(*topology->nodes), compare_nodes);
	for (uint32_t i = 0; i < topology->node_count; i++)
		if (!kept || topology->nodes[kept - 1].guid != topology->nodes[i].guid)
			topology->nodes[kept++] = topology->nodes[i];
	topology->node_count = kept;
}

static struct plan keep_node(const struct pm_db *db, const struct pm_node *old)
{
	return (struct plan){ *old, old, pm_node_name(db, old) };
}

/* A node has room for the ports that were ever seen, so an HCA's idle port costs nothing. */
static struct plan plan_node(const struct pm_db *db, const struct pm_node *old,
			     const struct pm_topology *topology,
			     const struct pm_topology_node *seen, int64_t wall_ms)
{
	uint8_t first = seen->port_count ? topology->ports[seen->ports].number : 1;
	struct plan plan = { .node = { .guid = seen->guid,
				       .reset_s = (uint32_t)(wall_ms / 1000),
				       .left_s = (uint32_t)(wall_ms / 1000),
				       .first_number = first,
				       .last_number = first,
				       .type = seen->type,
				       .flags = PM_NODE_ABSENT } };

	if (old)
		plan = keep_node(db, old);
	plan.name = topology->names + seen->name;
	for (uint32_t i = 0; i < seen->port_count; i++) {
		uint8_t number = topology->ports[seen->ports + i].number;

		plan.node.first_number = PM_MIN(plan.node.first_number, number);
		plan.node.last_number = PM_MAX(plan.node.last_number, number);
	}
	return plan;
}

/* Merges the two sorted lists. Returns the number of plans; *changed says if they differ. */
static uint32_t make_plans(struct plan *plans, const struct pm_db *db,
			   const struct pm_topology *topology, int64_t wall_ms, const bool *dropped,
			   bool *changed)
{
	uint32_t count = 0, next_old = 0, next_seen = 0;

	while (next_old < db->node_count || next_seen < topology->node_count) {
		const struct pm_node *old = next_old < db->node_count ? &db->nodes[next_old] : NULL;

		if (next_seen == topology->node_count ||
		    (old && old->guid < topology->nodes[next_seen].guid)) {
			if (dropped && dropped[next_old])
				*changed = true;
			else
				plans[count++] = keep_node(db, &db->nodes[next_old]);
			next_old++;
			continue;
		}

		const struct pm_topology_node *seen = &topology->nodes[next_seen++];

		if (old && old->guid == seen->guid)
			next_old++;
		else
			old = NULL;

		struct plan plan = plan_node(db, old, topology, seen, wall_ms);

		*changed |= !old || pm_node_port_count(old) != pm_node_port_count(&plan.node) ||
			    strcmp(plan.name, pm_node_name(db, old)) != 0;
		plans[count++] = plan;
	}
	return count;
}

static void move_fec(struct pm_db *to, const struct pm_port *port, const struct pm_fec *fec)
{
	if (fec) {
		to->fec[to->fec_count] = *fec;
		to->fec[to->fec_count++].port = (uint32_t)(port - to->ports);
	}
}

static void move_ports(struct pm_db *to, const struct plan *plan, const struct pm_node *node,
		       struct pm_db *from)
{
	PM_FOR_EACH_PORT(port, to, node) {
		struct pm_port *old =
			plan->old ? pm_node_port(from, plan->old, pm_port_number(to, node, port)) :
				    NULL;

		if (old) {
			*port = *old;
			old->cells = NULL;
			move_fec(to, port, pm_fec_find(from, old));
			if (to->carried_traffic)
				memcpy(to->carried_traffic[port - to->ports],
				       from->carried_traffic[old - from->ports],
				       sizeof(*to->carried_traffic));
		} else {
			*port = (struct pm_port){ .peer = PM_NO_NODE, .link.state = PM_LINK_DOWN };
		}
	}
}

static void renumber_peers(struct pm_db *to, const struct pm_db *from)
{
	for (uint32_t i = 0; i < to->port_count; i++) {
		struct pm_port *port = &to->ports[i];

		if (port->peer == PM_NO_NODE)
			continue;

		const struct pm_node *peer = pm_db_find(to, from->nodes[port->peer].guid);

		port->peer = peer ? (uint32_t)(peer - to->nodes) : PM_NO_NODE;
		if (!peer)
			port->flags &= ~PM_PORT_LINKED;
	}
}

static bool has_node(const struct pm_side_row *row, const void *db)
{
	return pm_db_find(db, row->guid);
}

static bool rebuild(struct pm_db *db, const struct plan *plans, uint32_t count)
{
	uint32_t ports = 0, names = 0;

	for (uint32_t i = 0; i < count; i++) {
		ports += pm_node_port_count(&plans[i].node);
		names += (uint32_t)strlen(plans[i].name) + 1;
	}
	if (count > PM_MAX_NODES || ports > PM_MAX_PORTS)
		return false;

	struct pm_db *other = pm_db_allocate(count, ports, names);

	if (other && db->carried_traffic)
		other->carried_traffic = calloc((size_t)ports + 1, sizeof(*other->carried_traffic));
	if (other && db->fec_count)
		other->fec = reallocarray(NULL, db->fec_count, sizeof(*other->fec));
	if (!other || (db->carried_traffic && !other->carried_traffic) ||
	    (db->fec_count && !other->fec)) {
		pm_db_destroy(other);
		return false;
	}
	other->fec_room = db->fec_count;
	ports = names = 0;
	for (uint32_t i = 0; i < count; i++) {
		struct pm_node *node = &other->nodes[i];
		size_t size = strlen(plans[i].name) + 1;

		*node = plans[i].node;
		node->ports = ports;
		node->name = names;
		memcpy(other->names + names, plans[i].name, size);
		move_ports(other, &plans[i], node, db);
		ports += pm_node_port_count(node);
		names += (uint32_t)size;
	}
	renumber_peers(other, db);
	pm_db_mark_shared_names(other);

	/* Swap, so that the caller's pointer stays good. */
	struct pm_db old = *db;

	*db = *other;
	db->generation = old.generation + 1;
	db->clock_offset_ms = old.clock_offset_ms;
	db->downtime = old.downtime;
	db->alert_changes = old.alert_changes;
	db->has_topology = old.has_topology;
	db->topology_lags = old.topology_lags;
	db->inherited = old.inherited;
	memcpy(db->median_ber, old.median_ber, sizeof(db->median_ber));
	memcpy(db->stat, old.stat, sizeof(db->stat));
	db->silences = old.silences;
	pm_side_retain(&db->silences, has_node, db);
	db->phy = old.phy;
	pm_side_retain(&db->phy, has_node, db);
	*other = old;
	other->silences = other->phy = (struct pm_side_table){ 0 };
	other->inherited = NULL;
	pm_db_destroy(other);
	return true;
}

static bool resize(struct pm_db *db, const struct pm_topology *topology, int64_t wall_ms,
		   const bool *dropped)
{
	struct plan *plans = reallocarray(NULL, (size_t)db->node_count + topology->node_count + 1,
					  sizeof(*plans));
	bool changed = false;

	if (!plans)
		return false;

	uint32_t count = make_plans(plans, db, topology, wall_ms, dropped, &changed);
	bool done = !changed || rebuild(db, plans, count);

	free(plans);
	return done;
}

/* Both lists are sorted, and the DB has every node of the topology. */
static void take_device_traits(struct pm_db *db, const struct pm_topology *topology)
{
	struct pm_node *node = db->nodes;

	for (uint32_t i = 0; i < topology->node_count; i++) {
		while (node->guid != topology->nodes[i].guid)
			node++;
		if (!node->tick)
			node->tick = topology->nodes[i].tick;
		node->nvidia |= topology->nodes[i].nvidia;
	}
}

bool pm_db_extend(struct pm_db *db, struct pm_topology *topology, int64_t wall_ms)
{
	sort_unique(topology);
	if (topology->failed || !resize(db, topology, wall_ms, NULL))
		return false;
	take_device_traits(db, topology);
	return true;
}

bool pm_db_drop_nodes(struct pm_db *db, const bool *dropped)
{
	return resize(db, &(struct pm_topology){ 0 }, 0, dropped);
}
