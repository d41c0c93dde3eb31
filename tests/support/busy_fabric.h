/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* DBs made without a sweep. These abort on failure. */
#ifndef TESTS_SUPPORT_BUSY_FABRIC_H
#define TESTS_SUPPORT_BUSY_FABRIC_H

#include "osmperfmgr/db/db.h"

#define FABRIC_HOSTS_PER_LEAF 20
#define FABRIC_PORTS_PER_LEAF (4 * FABRIC_HOSTS_PER_LEAF)

/* Adds an active 4x EDR port to the topology's last node. */
void fabric_add_port(struct pm_topology *topology, uint64_t guid, uint8_t number,
		     uint64_t peer_guid, uint8_t peer_number);

/* The DB of a running manager, which has just read zeros from every port. Frees the topology. */
struct pm_db *fabric_db(struct pm_topology *topology);

/* Books a reading in which only this counter is there. */
void fabric_read(struct pm_port *port, uint32_t id, uint64_t value);

/* Two levels, where each leaf brings FABRIC_PORTS_PER_LEAF linked ports, with weeks of traffic. */
struct pm_db *fabric_busy_tree(uint32_t leaves);

/* What "dump_counters prometheus" would write, to be freed. */
char *fabric_text(const struct pm_db *db);

#endif
