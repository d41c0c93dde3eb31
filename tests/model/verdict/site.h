/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A modelled fat tree, what happens to its hardware, and all that its master tells of. */
#ifndef TESTS_MODEL_VERDICT_SITE_H
#define TESTS_MODEL_VERDICT_SITE_H

#include "osmperfmgr/health/cables.h"
#include "osmperfmgr/health/journal.h"

#include "../world/world.h"

#define SITE_SPINES 2
#define SITE_LEAVES 3
#define SITE_HOSTS_PER_LEAF 4
#define SITE_HOSTS (SITE_LEAVES * SITE_HOSTS_PER_LEAF)

/* A leaf has its hosts on the first ports, then one to each spine, then one with no cable. */
#define SITE_UPLINK (SITE_HOSTS_PER_LEAF + 1)
#define SITE_SPARE (SITE_UPLINK + SITE_SPINES)

/* What hears one manager's events. Its journal outlives the process, as its file would. */
struct site_listener {
	struct site *site;
	struct manager *manager;
	struct pm_observer witness; /* the model's own */
	struct pm_journal *journal;
};

struct site {
	struct world *world;
	struct manager *sm;
	struct model_node *spine[SITE_SPINES], *leaf[SITE_LEAVES], *host[SITE_HOSTS];

	struct manager *standby; /* not running, unless a test starts it */
	struct site_listener listeners[WORLD_MANAGERS];
	uint64_t own_port_guid;
	struct pm_sm_list sms; /* what each look shows */
	uint32_t events[PM_EVENT_NODE_REPLACED + 1];
};

/* The manager is yet to be started. The site must not move. */
void site_build(struct site *site, uint64_t seed);
/* The same with no nodes yet. */
void site_open(struct site *site, uint64_t seed);
void site_destroy(struct site *site);

/* The two managers swap their roles. */
void site_fail_over(struct site *site);

/* Takes in the topology and reviews the alerts, as a master does when its SM has swept. */
void site_look(struct site *site);
void site_look_as(struct site *site, struct manager *sm);

/* Adds this much to the traffic of every port whose link is up. */
void site_carry(struct site *site, uint64_t words);

/* Both ends count a link that goes down. */
void site_unplug(struct model_node *node, uint32_t number);
void site_plug(struct model_node *node, uint32_t number);

/* Its peers count the links that go down, and it comes back with its counters at 0. */
void site_power_off(struct model_node *node);
void site_power_on(struct model_node *node);

/* What a reader gets, for pm_db_destroy(). */
struct pm_db *site_snapshot(struct manager *manager);

enum pm_severity site_severity(struct manager *manager);

#endif
