/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* osmperf-discover: the fabric's shape, for a manager whose opensm is not the master. */
#include <infiniband/ibnetdisc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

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

int main(int argc, char **argv)
{
	struct ibnd_config config = { .flags = IBND_CONFIG_MLX_EPI };
	const char *m_key = getenv(PM_M_KEY_VARIABLE);
	struct pm_device device;
	struct pm_error error;
	uint64_t guid;
	sigset_t none;

	if (argc != 2 || !pm_parse_number(argv[1], &guid) ||
	    (m_key && !pm_parse_number(m_key, &config.mkey))) {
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
	if (!pm_device_find(&device, guid, "", &error))
		return PM_DISCOVERY_NO_PORT;

	ibnd_fabric_t *fabric = ibnd_discover_fabric(device.name, device.port, NULL, &config);

	if (!fabric)
		return PM_DISCOVERY_FAILED;

	enum pm_discovery_status status = write_fabric(fabric, out);

	ibnd_destroy_fabric(fabric);
	return (int)status;
}
