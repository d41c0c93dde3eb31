/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The discovery program's contract. It takes the local port's GUID as its argument, and writes a
 * topology to its standard output with pm_topology_write().
 */
#ifndef OSMPERFMGR_MANAGER_DISCOVERY_H
#define OSMPERFMGR_MANAGER_DISCOVERY_H

/* Not an argument, because any user can read those. */
#define PM_M_KEY_VARIABLE "OSMPERFMGR_M_KEY"

enum pm_discovery_status {
	PM_DISCOVERY_DONE,
	PM_DISCOVERY_FAILED,
	PM_DISCOVERY_NO_PORT,
	PM_DISCOVERY_PORT_DOWN,
};

#endif
