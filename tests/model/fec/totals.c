/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* FEC totals through clears, resets, restarts and failovers. */
#include "suite.h"

#include "../world/random.h"
#include "osmperfmgr/db/ledger.h"

#define HALF (UINT64_C(1) << 31)
#define SEEDS 40
#define STEPS 60

/* Counts come only when a test adds them, so none falls between a reading and its clear. */
static void count_by_hand(void)
{
	fec->ber = 0;
	sm->config.fec_interval_ms = other_sm->config.fec_interval_ms = 1;
}

static void expect_truth(struct manager *manager, bool may_be_marked)
{
	struct pm_port_view view = manager_view(manager, leaf, 1);

	for (uint32_t i = 0; i < MODEL_FEC_COUNTERS; i++) {
		bool marked = view.lower_bound & PM_BIT(PM_FIRST_FEC + i);

		ck_assert(view.known & PM_BIT(PM_FIRST_FEC + i) && (may_be_marked || !marked));
		if (marked)
			ck_assert_uint_le(view.total[PM_FIRST_FEC + i], fec->truth[i]);
		else
			ck_assert_uint_eq(view.total[PM_FIRST_FEC + i], fec->truth[i]);
	}
}

static void fill_half(uint32_t times)
{
	while (times--) {
		model_fec_correct(fec, times % 4, HALF + 1000 + times);
		model_fec_lose(fec, 3);
		sweeps(1);
	}
}

START_TEST(a_half_full_counter_is_cleared_with_the_others_and_nothing_is_lost)
{
	count_by_hand();
	sm->file = _i ? NULL : sm->file;
	model_fec_correct(fec, 0, HALF - 1);
	sweeps(2);
	ck_assert_uint_eq(leaf->tally.sets, 0);
	model_fec_correct(fec, 0, 1);
	sweeps(1);
	fill_half(5);
	ck_assert_uint_eq(leaf->tally.sets, 6);
	ck_assert(!fec->lane[0] && !fec->port[MODEL_UNCORRECTABLE]);
	expect_truth(sm, false);
	sweeps(1);
	ck_assert_ptr_null(seen().port->cells);
}

START_TEST(the_watch_reads_them_again_before_they_fill)
{
	sm->watches = true;
	set_ber(_i ? 3e-4 : 1e-4);
	sweeps(5);

	uint64_t counted = seen().total[PM_FEC_SYMBOLS];

	for (uint32_t i = 0; i < 5; i++) {
		sweeps(1);
		ck_assert(!seen_ber().lower_bound);
		EXPECT_NEAR(seen().raw_ber, fec->ber);
	}
	EXPECT_NEAR((double)(seen().total[PM_FEC_SYMBOLS] - counted), 5 * 180 * 425e9 * fec->ber);
}

START_TEST(nothing_is_cleared_that_could_not_be_saved)
{
	count_by_hand();
	sweeps(1);
	sm->disk_full = true;
	fill_half(1);
	ck_assert_uint_eq(leaf->tally.sets, 0);
	sm->disk_full = false;
	sweeps(1);
	ck_assert_uint_eq(leaf->tally.sets, 1);
}

START_TEST(a_device_that_ignores_clears_is_asked_ever_less)
{
	count_by_hand();
	leaf->plan = (struct model_plan){ MODEL_BUSY, MODEL_SET, FEC_ATTRIBUTE, UINT32_MAX };
	fill_half(1);
	sweeps(100);
	ck_assert_uint_le(leaf->tally.sets, 7);
	expect_truth(sm, false);
}

START_TEST(a_clear_by_another_tool_is_marked)
{
	count_by_hand();
	model_fec_correct(fec, 0, 5000);
	sweeps(1);
	model_fec_wipe(fec);
	model_fec_correct(fec, 0, 200);
	sweeps(1);
	ck_assert_uint_eq(seen().total[PM_FEC_SYMBOLS], 5200);
	ck_assert_uint_eq(seen().lower_bound, PM_BIT(PM_FEC_SYMBOLS) | PM_BIT(PM_FEC_CORRECTED));
}

START_TEST(a_reboot_is_marked_even_if_the_counts_have_overtaken_it)
{
	fec->ber = 0;
	model_fec_correct(fec, 0, 100);
	sweeps(2);
	model_fec_wipe(fec);
	model_wipe(leaf, 1, MODEL_COUNTER_SET);
	model_count(leaf, 1, PM_RCV_DATA, 1);
	model_fec_correct(fec, 0, 150);
	sweeps(2);
	ck_assert_uint_eq(seen().total[PM_FEC_SYMBOLS], 150);
	expect_truth(sm, true);
}

START_TEST(false_zeros_change_nothing)
{
	model_fec_correct(fec, 0, 1000000000);
	sm->config.fec_interval_ms = 1;
	sweeps(_i ? 2 : 0);
	leaf->ports[2].link.speed = PM_QDR;
	leaf->plan = (struct model_plan){ MODEL_ZEROS, MODEL_GET, FEC_ATTRIBUTE, _i == 2 ? 2 : 1 };
	sweeps(1);
	ck_assert(!seen().stale);
	sweeps(1);
	expect_truth(sm, false);
	EXPECT_NEAR(seen().raw_ber, HEALTHY_BER);
}

START_TEST(totals_outlast_a_stop_or_a_crash)
{
	count_by_hand();
	fill_half(3);
	model_fec_correct(fec, 1, 77);
	sweeps(1);
	(_i ? manager_crash : manager_stop)(sm);
	model_fec_correct(fec, 1, 5);
	sweeps(1);
	expect_truth(sm, false);
}

START_TEST(the_rate_its_level_and_its_alert_outlast_a_restart)
{
	sweeps(6);
	fec->weak_lane = 4;
	set_ber(2e-5);
	sweeps(4);
	manager_stop(sm);
	sweeps(1);
	EXPECT_NEAR(seen().raw_ber, 2e-5);
	ck_assert(seen().worst_lane == 3 && seen_ber().lopsided && alerting());
	ck_assert(pm_ber_has_risen(seen().raw_ber, seen_ber().earlier));
	ck_assert_uint_eq(manager_log_lines(sm, "raw_ber"), 1);
}

START_TEST(a_standby_that_takes_over_has_the_exact_totals)
{
	fec->ber = 0;
	other_sm->inherits = &sm->own_file;
	manager_start(other_sm);
	for (uint32_t i = 0; i < 4; i++) {
		model_fec_correct(fec, 0, 1000);
		manager_sweep(other_sm);
		model_fec_correct(fec, 0, HALF);
		sweeps(3);
	}
	manager_crash(sm);
	model_fec_correct(fec, 2, 9);
	other_sm->is_master = true;
	manager_sweep(other_sm);
	expect_truth(other_sm, false);
}

START_TEST(totals_that_only_the_other_manager_has_come_with_their_marks)
{
	count_by_hand();
	model_fec_correct(fec, 0, UINT64_C(3) * HALF);
	sweeps(2);
	ck_assert(seen().lower_bound & PM_BIT(PM_FEC_SYMBOLS));
	leaf->ports[1].unplugged = true;
	other_sm->inherits = &sm->own_file;
	manager_start(other_sm);
	manager_sweep(other_sm);
	manager_stop(sm);
	other_sm->is_master = true;
	manager_sweep(other_sm);
	expect_truth(other_sm, true);
}

START_TEST(clear_counters_starts_them_from_0)
{
	count_by_hand();
	fill_half(2);
	model_fec_correct(fec, 0, 500);
	sweeps(1);
	manager_clear_counters(sm);
	model_fec_correct(fec, 0, 40);
	manager_stop(sm);
	sweeps(1);
	ck_assert_uint_eq(seen().total[PM_FEC_SYMBOLS], 40);
	ck_assert_uint_eq(seen().lower_bound, 0);
}

START_TEST(a_total_has_all_64_bits)
{
	struct pm_ledger ledger;

	count_by_hand();
	sweeps(1);
	pm_ledger_load(&ledger, sm->db, seen().port);
	ledger.carried[PM_FEC_SYMBOLS] = fec->truth[MODEL_SYMBOLS] = (UINT64_C(9) << 48) - 5;
	ck_assert(pm_ledger_store(&ledger, sm->db, (struct pm_port *)seen().port, PM_FEC_SET));
	fill_half(1);
	manager_stop(sm);
	sweeps(1);
	expect_truth(sm, false);
}

START_TEST(records_follow_their_ports_as_nodes_come_and_go)
{
	struct model_node *later = &world->fabric.nodes[world->fabric.node_count];

	for (uint32_t i = 0; i < 12; i++)
		add_switch(4)->absent = true;
	count_by_hand();
	fill_half(1);
	for (uint32_t i = 0; i < 12; i++) {
		struct model_node *added = &later[i];

		added->absent = false;
		added->capabilities &= i % 3 ? UINT32_MAX : ~(uint32_t)MODEL_FEC;
		sweeps(1);
		added->absent = i % 2;
		sweeps(1);
		manager_forget_absent(sm);
		expect_truth(sm, false);
	}
	sweeps(1);
	ck_assert_uint_eq(sm->db->fec_room, 4 + 4 * 4);
	ck_assert_uint_le(sizeof(*sm->db->fec), 64);
}

static void fail_over(void)
{
	struct manager *was = sm;

	sm = other_sm;
	other_sm = was;
	manager_crash(was);
	was->is_master = false;
	sm->is_master = true;
	manager_start(was);
}

static void do_something(uint64_t *random)
{
	uint64_t choice = random_below(random, 10);

	if (choice == 0) {
		manager_stop(sm);
	} else if (choice == 1) {
		manager_begin(sm);
		for (uint64_t steps = random_below(random, 40); steps && sm->sweeping; steps--)
			manager_step(sm);
		manager_crash(sm);
		world_wait(world, 100000);
	} else if (choice == 2) {
		fail_over();
	} else {
		manager_sweep(other_sm);
	}
}

START_TEST(whatever_happens_a_total_is_true_or_marked)
{
	uint64_t random = world->seed = world->fabric.subnet.random = (uint64_t)_i;

	count_by_hand();
	sm->inherits = &other_sm->own_file;
	other_sm->inherits = &sm->own_file;
	manager_start(other_sm);
	sweeps(1);
	for (uint32_t step = 0; step < STEPS; step++) {
		/* A late Set would take these with it, which is one of the stated limits. */
		world_wait(world, 100000);
		model_fec_correct(fec, step % 4,
				  random_below(&random, HALF) >> random_below(&random, 3));
		model_fec_lose(fec, random_below(&random, 3));
		world->fabric.subnet.fault_odds = _i % 2 ? 15 : 0;
		do_something(&random);
		sweeps(1);
		world->fabric.subnet.fault_odds = 0;
		sweeps(3);
		expect_truth(sm, _i % 2);
	}
}

void add_total_tests(TCase *tests)
{
	tcase_add_loop_test(
		tests, a_half_full_counter_is_cleared_with_the_others_and_nothing_is_lost, 0, 2);
	tcase_add_loop_test(tests, the_watch_reads_them_again_before_they_fill, 0, 2);
	tcase_add_test(tests, nothing_is_cleared_that_could_not_be_saved);
	tcase_add_test(tests, a_device_that_ignores_clears_is_asked_ever_less);
	tcase_add_test(tests, a_clear_by_another_tool_is_marked);
	tcase_add_test(tests, a_reboot_is_marked_even_if_the_counts_have_overtaken_it);
	tcase_add_loop_test(tests, false_zeros_change_nothing, 0, 3);
	tcase_add_loop_test(tests, totals_outlast_a_stop_or_a_crash, 0, 2);
	tcase_add_test(tests, the_rate_its_level_and_its_alert_outlast_a_restart);
	tcase_add_test(tests, a_standby_that_takes_over_has_the_exact_totals);
	tcase_add_test(tests, totals_that_only_the_other_manager_has_come_with_their_marks);
	tcase_add_test(tests, clear_counters_starts_them_from_0);
	tcase_add_test(tests, a_total_has_all_64_bits);
	tcase_add_test(tests, records_follow_their_ports_as_nodes_come_and_go);
	tcase_add_loop_test(tests, whatever_happens_a_total_is_true_or_marked, 0, SEEDS);
}
