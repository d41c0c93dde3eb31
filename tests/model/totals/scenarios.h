/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The stage for the scenario tests: a fresh world for each, and shorthand for its first manager. */
#ifndef TESTS_MODEL_TOTALS_SCENARIOS_H
#define TESTS_MODEL_TOTALS_SCENARIOS_H

#include <check.h>
#include <infiniband/mad.h>

#include "../world/world.h"

extern struct world *world;
extern struct manager *sm, *other_sm;

/* Legacy nodes: leaf[1] is cabled to host[1], and leaf[2] to spine[1]. No port is down. */
extern struct model_node *leaf, *spine, *host;

/* A switch whose ports are cabled to each other. */
struct model_node *add_switch(uint8_t ports, uint32_t capabilities);

/* The first one starts the manager. */
void sweep(void);
void sweeps(uint32_t count);

/* Begins a sweep, and leaves it under way. */
void begin_sweep(void);

/* The MADs that one sweep sends to a node. */
uint64_t mads_of_sweep(const struct model_node *node);

/* Most scenarios are about the symbol errors of leaf[1]. */
void add_errors(uint64_t count);
void plan(enum model_fault fault, uint32_t method, uint32_t count);

#define EXPECT(manager, node, number, id, value, marked) \
	do { \
		struct pm_port_view seen = manager_view(manager, node, number); \
\
		ck_assert_uint_eq(seen.total[id], value); \
		ck_assert_int_eq(seen.lower_bound >> (id)&1, marked); \
	} while (0)
#define EXPECT_EXACT(node, number, id, value) EXPECT(sm, node, number, id, value, false)
#define EXPECT_ERRORS(value) EXPECT_EXACT(leaf, 1, PM_SYMBOL_ERR, value)
#define EXPECT_ERRORS_AT_LEAST(value) EXPECT(sm, leaf, 1, PM_SYMBOL_ERR, value, true)

void add_total_tests(TCase *tests);
void add_traffic_tests(TCase *tests);
void add_restart_tests(TCase *tests);
void add_failover_tests(TCase *tests);
void add_reset_tests(TCase *tests);
void add_spot_poll_tests(TCase *tests);
void add_watch_tests(TCase *tests);
void add_moved_lid_tests(TCase *tests);
void add_own_trouble_tests(TCase *tests);

#endif
