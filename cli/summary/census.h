/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a fabric is made of, what it lacks, and where it is busy. */
#ifndef CLI_SUMMARY_CENSUS_H
#define CLI_SUMMARY_CENSUS_H

#include "leaders.h"

#include "osmperfmgr/fabric/cluster.h"

/* Deeper tiers count as the last. */
#define TIERS 8
#define MOST_GROUPS 32

/* The cables from one tier upwards that run at one rate. Adapters are tier 0. */
struct cable_group {
	uint32_t tier;
	struct pm_link link; /* with no lanes for those that are down */
	uint32_t count;
};

/* What is expected counts, whether or not it is up. */
struct census {
	struct pm_cable_count hosts, adapters, switches, cables;
	uint32_t tiers, switches_in[TIERS];
	struct cable_group groups[MOST_GROUPS]; /* by tier, then fastest first */
	uint32_t group_count;
	double capacity, lost;	       /* between switches, in bytes a second each way */
	struct leaders oversubscribed; /* leaves, by their hosts' rate over their uplinks' */
	struct leaders busiest;	       /* uplinks, by utilisation */
	struct leaders least_balanced; /* switches, by their busiest uplink over their mean */
};

void census_take(struct census *census, const struct pm_db *db);

/* True at the one end that stands for a cable that somebody has plugged. */
bool is_counted_cable(const struct pm_db *db, const struct pm_node *node,
		      const struct pm_port *port);

#endif
