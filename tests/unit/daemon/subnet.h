/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A random subnet that answers directed SMPs, late, out of order or never. It uses libibmad. */
#ifndef TESTS_UNIT_DAEMON_SUBNET_H
#define TESTS_UNIT_DAEMON_SUBNET_H

#include "../../../daemon/discover/walk.h"

enum { SUBNET_NODES = 24, SUBNET_PORTS = 8 };

struct subnet_port {
	struct subnet_node *peer;
	uint8_t peer_number;
	uint8_t speed; /* PM_QDR, PM_FDR10 or PM_EDR */
	bool cut, in_init;
	bool reached;	/* by subnet_survey() */
	bool seen_down; /* the last discovery was told so */
};

struct subnet_node {
	uint64_t guid;
	char name[16];
	uint8_t port_count;
	bool is_switch, enhanced, hung;
	bool reached;
	struct subnet_port ports[SUBNET_PORTS + 1];
};

struct subnet {
	uint64_t seed, random;
	struct subnet_node nodes[SUBNET_NODES]; /* we run on the first */
	uint32_t node_count;
	uint8_t local_port;
	uint32_t loss_percent, garbage_percent;
	uint16_t lost_attribute; /* the only one that is lost; 0 for any */
	uint32_t sent;
};

void subnet_require(const struct subnet *subnet, bool holds, const char *what);
#define REQUIRE(subnet, condition) subnet_require(subnet, condition, #condition)

void subnet_make(struct subnet *subnet, uint64_t seed);
uint16_t subnet_lid(const struct subnet *subnet, const struct subnet_node *node, uint8_t number);

static inline bool subnet_is_up(const struct subnet_port *port)
{
	return port->peer && !port->cut;
}

/* Marks what can be reached. */
void subnet_survey(struct subnet *subnet);

enum pm_discovery_status subnet_discover(struct subnet *subnet, struct pm_topology *topology);

#endif
