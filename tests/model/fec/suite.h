/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The stage for the tests of bit error rates and stalls: a fresh world for each. */
#ifndef TESTS_MODEL_FEC_SUITE_H
#define TESTS_MODEL_FEC_SUITE_H

#include <check.h>
#include <infiniband/mad.h>

#include "../world/world.h"

#define HEALTHY_BER 4e-9
#define FEC_ATTRIBUTE IB_GSI_PORT_EXT_SPEEDS_COUNTERS

extern struct world *world;
extern struct manager *sm, *other_sm;

/* Healthy FEC devices at 4x NDR: leaf[1] is cabled to host[1], and leaf[2] to spine[1]. */
extern struct model_node *leaf, *spine, *host;

/* Most tests are about leaf[1]. */
extern struct model_fec *fec;
struct pm_port_view seen(void);
struct pm_ber seen_ber(void);
bool alerting(void);

/* From now on. */
void set_ber(double ber);
void set_link(uint8_t lanes, uint8_t speed);

/* Like the others, and its ports are cabled to each other. */
struct model_node *add_switch(uint8_t ports);

/* At the default period. The first one starts the manager. */
void sweeps(uint32_t count);

#define EXPECT_NEAR(value, wanted) ck_assert_double_eq_tol(value, wanted, (wanted)*0.02)

void add_rate_tests(TCase *tests);
void add_residual_tests(TCase *tests);
void add_total_tests(TCase *tests);
void add_device_tests(TCase *tests);
void add_stall_tests(TCase *tests);
void add_output_tests(TCase *tests);

#endif
