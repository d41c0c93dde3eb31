/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The job that walks the fabric by directed route, outwards from the local port. It has no I/O.
 * It asks each node for its name, each port for its PortInfo, and NodeInfo across each cable.
 */
#ifndef DAEMON_DISCOVER_WALK_H
#define DAEMON_DISCOVER_WALK_H

#include "found.h"
#include "osmperfmgr/manager/discovery.h"
#include "window.h"

/* VL15 has no flow control, so a node drops the SMPs for which it has no buffer. */
enum { WALK_SMPS_PER_NODE = 4 };

/* Start with zeros, and end with found_free(). */
struct walk {
	struct found found;
	struct found_node *first_queued, *last_queued;
	bool begun;
};

struct smp_job walk_job(struct walk *walk);

/* Once the job is done. The topology is filled in only for PM_DISCOVERY_DONE. */
enum pm_discovery_status walk_result(const struct walk *walk, struct pm_topology *topology);

#endif
