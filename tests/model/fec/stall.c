/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* XmitWait as a share of time. */
#include "suite.h"

#include "osmperfmgr/health/view.h"
#include "osmperfmgr/signal/stall.h"

#define NVIDIA 0x2c9
#define PERIOD_S 180

/* What ten million ticks a second come to. */
static const struct {
	uint32_t vendor;
	uint16_t device;
	uint8_t lanes, speed;
	double stall;
} devices[] = {
	{ NVIDIA, 0xcb20, 4, PM_EDR, 0.1024 }, { NVIDIA, 0xcf08, 1, PM_EDR, 0.1024 },
	{ NVIDIA, 0xc738, 4, PM_QDR, 0.32 },   { NVIDIA, 54000, 4, PM_HDR, 0.0032 },
	{ NVIDIA, 54000, 2, PM_HDR, 0.0064 },  { NVIDIA, 54002, 4, PM_NDR, 0.0016 },
	{ NVIDIA, 54004, 4, PM_XDR, 0.0008 },  { NVIDIA, 4123, 4, PM_HDR, -1 },
	{ NVIDIA, 54006, 4, PM_XDR, -1 },      { 0x1175, 54000, 4, PM_QDR, -1 },
};

static void wait_for_a_period(uint64_t ticks_per_second)
{
	sweeps(1);
	model_count(leaf, 1, PM_XMIT_WAIT, ticks_per_second * PERIOD_S);
	sweeps(1);
}

START_TEST(ticks_become_time_only_where_their_length_is_known)
{
	leaf->tick = pm_tick_of_device(devices[_i].vendor, devices[_i].device);
	set_link(devices[_i].lanes, devices[_i].speed);
	wait_for_a_period(10000000);
	ck_assert_double_eq_tol(seen().stall, devices[_i].stall, 1e-5);
	EXPECT_NEAR(seen().wait_ticks, 1e7);
}

START_TEST(far_more_than_all_of_the_time_is_unknown)
{
	leaf->tick = PM_TICK_SWITCH_IB;
	set_link(4, PM_EDR);
	wait_for_a_period(_i ? 400000000 : 100000000);
	ck_assert_double_eq(seen().stall, _i ? -1 : 1);
}

START_TEST(ticks_of_unknown_length_rank_between_large_and_small_stalls)
{
	static const struct pm_port_view most_first[] = {
		{ .stall = 0.5, .wait_ticks = 5e7 },   { .stall = 0.1, .wait_ticks = 3e8 },
		{ .stall = -1, .wait_ticks = 2e9 },    { .stall = -1, .wait_ticks = 0.001 },
		{ .stall = 0.009, .wait_ticks = 9e5 }, { .stall = 0.003, .wait_ticks = 1e7 },
		{ .stall = -1, .wait_ticks = 0 },      { .stall = -1, .wait_ticks = -1 },
	};

	for (uint32_t i = 1; i < PM_ARRAY_SIZE(most_first); i++)
		ck_assert(pm_waiting_rank(&most_first[i - 1]) > pm_waiting_rank(&most_first[i]));
}

void add_stall_tests(TCase *tests)
{
	tcase_add_loop_test(tests, ticks_become_time_only_where_their_length_is_known, 0,
			    PM_ARRAY_SIZE(devices));
	tcase_add_loop_test(tests, far_more_than_all_of_the_time_is_unknown, 0, 2);
	tcase_add_test(tests, ticks_of_unknown_length_rank_between_large_and_small_stalls);
}
