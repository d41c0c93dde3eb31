/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* DBs for the client's tests, as a manager would hold them after a sweep. */
#ifndef TESTS_SUPPORT_FIXTURE_H
#define TESTS_SUPPORT_FIXTURE_H

#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/health/events.h"
#include "osmperfmgr/health/view.h"

#define FIXTURE_NOW_MS INT64_C(1700000000000)

/*
 * Two levels at 4x EDR. Each of "leaf1"... has "hosts" of "host1"... on its first ports, then a
 * cable to each of "spine1"...
 */
struct tree {
	uint32_t leaves, spines, hosts;
	const char *host1_name; /* in place of "host1" */
	uint32_t missing_host;	/* the number of one that is unplugged */
};

struct pm_db *fixture_create(struct tree tree);

/* A minute later: follows the tree, and reads every cabled port. */
void fixture_advance(struct pm_db *db, struct tree tree);

struct pm_port *fixture_port(const struct pm_db *db, const char *name, uint8_t number);

void fixture_ignore_event(void *context, struct pm_db *db, const struct pm_event *event);

/* Adds to a total. Only the second also counts it as recent. */
void fixture_add(struct pm_port *port, uint8_t id, uint64_t count);
void fixture_add_recent(const struct pm_db *db, struct pm_port *port, uint8_t id, uint64_t count);

void fixture_set_link(const struct pm_db *db, struct pm_port *port, uint8_t lanes, uint8_t speed);

/* Raises the alerts that the default settings call for. */
void fixture_review(struct pm_db *db);

#endif
