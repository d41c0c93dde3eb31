/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The discovery program's contract:
 *
 *     osmperf-discover [--check-lids] PORT_GUID [SMPS_IN_FLIGHT]
 *
 * Its input begins with the M_Key, a uint64_t: arguments and variables show in process listings.
 *
 * It writes to its standard output with pm_topology_write_progress() as long as SMPs keep
 * finishing, and then with pm_topology_write(). A topology that has losses is still a success.
 *
 * With --check-lids it first reads the rest of its input: PM_LID_CHECK_MAGIC and a count, each a
 * uint32_t, and that many struct pm_lid_claim. It then writes the magic, and one struct
 * pm_piped_verdict per claim, in the order in which they are decided.
 */
#ifndef OSMPERFMGR_MANAGER_DISCOVERY_H
#define OSMPERFMGR_MANAGER_DISCOVERY_H

#include <stdint.h>

#define PM_LID_CHECK_OPTION "--check-lids"

/*
 * Change it whenever these records change: an upgrade replaces the program under a running plugin.
 */
#define PM_LID_CHECK_MAGIC UINT32_C(0x706d6c02)

struct pm_piped_verdict {
	uint32_t claim;	  /* its index */
	uint32_t verdict; /* enum pm_lid_verdict */
};

enum pm_discovery_status {
	PM_DISCOVERY_DONE,
	PM_DISCOVERY_FAILED,
	PM_DISCOVERY_NO_PORT,
	PM_DISCOVERY_PORT_DOWN,
	PM_DISCOVERY_NO_ANSWER, /* from the local port, or from its peer */
};

#endif
