/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* osmperf-discover: the fabric's shape, for a manager whose opensm is not the master. */
#include <infiniband/ibnetdisc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "driver.h"
#include "lids.h"
#include "osmperfmgr/manager/discovery.h"
#include "osmperfmgr/os/transport.h"
#include "osmperfmgr/util/text.h"

static void add_node(struct pm_topology *topology, const ibnd_node_t *node)
{
	const ibnd_port_t *manager = node->type == IB_NODE_SWITCH ? node->ports[0] : NULL;

	pm_topology_add_node(topology, node->guid, (uint8_t)node->type, node->nodedesc);
	for (int32_t number = manager && node->smaenhsp0 ? 0 : 1; number <= node->numports;
	     number++) {
		const ibnd_port_t *port = node->ports[number];

		if (!port)
			continue;

		const ibnd_port_t *addressed = manager ? manager : port, *peer = port->remoteport;

		pm_topology_add_port(
			topology,
			&(struct pm_topology_port){
				.guid = addressed->guid,
				.peer_guid = peer ? peer->node->guid : 0,
				.link = pm_link_decode(port->info, addressed->info, port->ext_info),
				.lid = (uint16_t)mad_get_field((void *)addressed->info, 0,
							       IB_PORT_LID_F),
				.number = (uint8_t)number,
				.peer_number = peer ? (uint8_t)peer->portnum : 0 });
	}
}

static enum pm_discovery_status write_fabric(const ibnd_fabric_t *fabric, FILE *out)
{
	struct pm_topology topology = { 0 };

	/* With no link of our own, every other node would seem to have left. */
	if (!fabric->nodes || (!fabric->nodes->next && fabric->nodes->type != IB_NODE_SWITCH))
		return PM_DISCOVERY_PORT_DOWN;
	for (const ibnd_node_t *node = fabric->nodes; node; node = node->next)
		add_node(&topology, node);

	bool done = pm_topology_write(&topology, out) && !fflush(out);

	pm_topology_free(&topology);
	return done ? PM_DISCOVERY_DONE : PM_DISCOVERY_FAILED;
}

static enum pm_discovery_status discover(uint64_t guid, const struct window *window, FILE *out)
{
	struct ibnd_config config = { .flags = IBND_CONFIG_MLX_EPI, .mkey = window->m_key };
	struct pm_device device;
	struct pm_error error;

	if (!pm_device_find(&device, guid, "", &error))
		return PM_DISCOVERY_NO_PORT;

	ibnd_fabric_t *fabric = ibnd_discover_fabric(device.name, device.port, NULL, &config);

	if (!fabric)
		return PM_DISCOVERY_FAILED;

	enum pm_discovery_status status = write_fabric(fabric, out);

	ibnd_destroy_fabric(fabric);
	return status;
}

static bool flush_verdicts(void *out)
{
	return !fflush(out);
}

/* NULL if the input is not of this version, or memory is short. */
static struct pm_lid_claim *read_claims(uint32_t *count)
{
	uint32_t header[2];

	if (fread(header, sizeof(header), 1, stdin) != 1 || header[0] != PM_LID_CHECK_MAGIC ||
	    header[1] > PM_MAX_PORTS)
		return NULL;
	*count = header[1];

	struct pm_lid_claim *claims = calloc(*count + 1, sizeof(*claims));

	if (claims && fread(claims, sizeof(*claims), *count, stdin) == *count)
		return claims;
	free(claims);
	return NULL;
}

static enum pm_discovery_status check_lids(uint64_t guid, struct window *window, FILE *out)
{
	const struct driver driver = { guid, SMP_CLASS_LID_ROUTED, out, flush_verdicts };
	struct lids lids = { .out = out };
	struct pm_lid_claim *claims = read_claims(&lids.count);

	/* In any case, so that a plugin of another version can tell. */
	fwrite(&(uint32_t){ PM_LID_CHECK_MAGIC }, sizeof(uint32_t), 1, out);
	if (!claims)
		return PM_DISCOVERY_FAILED;
	lids.claims = claims;
	window->job = lids_job(&lids);

	bool done = driver_run(&driver, window);

	free(claims);
	return done ? PM_DISCOVERY_DONE : PM_DISCOVERY_NO_PORT;
}

static bool parse_arguments(int32_t count, char **words, uint64_t *guid, struct window *window)
{
	const char *m_key = getenv(PM_M_KEY_VARIABLE);
	uint64_t size = WINDOW_DEFAULT;

	if (count < 1 || count > 2 || !pm_parse_number(words[0], guid) ||
	    (count == 2 && !pm_parse_number(words[1], &size)) || !size || size > WINDOW_MAX)
		return false;
	window->size = (uint32_t)size;
	return !m_key || pm_parse_number(m_key, &window->m_key);
}

int main(int argc, char **argv)
{
	static struct window window;
	bool lids = argc > 1 && !strcmp(argv[1], PM_LID_CHECK_OPTION);
	uint64_t guid;
	sigset_t none;

	if (!parse_arguments(argc - 1 - lids, argv + 1 + lids, &guid, &window)) {
		fputs("osmperf-discover is run by the osmperfmgr plugin, and not by hand.\n",
		      stderr);
		return PM_DISCOVERY_FAILED;
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);

	/* The libraries print some of their complaints on standard output. */
	FILE *out = fdopen(dup(STDOUT_FILENO), "w");

	if (!out || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return PM_DISCOVERY_FAILED;

	enum pm_discovery_status status =
		lids ? check_lids(guid, &window, out) : discover(guid, &window, out);

	return fclose(out) ? PM_DISCOVERY_FAILED : (int)status;
}
