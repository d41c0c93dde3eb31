/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The states of docs/verdict.md that need virtual time, or hardware that ibsim does not model. */
#include <string.h>

#include "osmperfmgr/db/clock.h"
#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/health/forget.h"
#include "osmperfmgr/health/silences.h"
#include "osmperfmgr/report/cable_table.h"

#include "../world/disk.h"
#include "../world/runner.h"
#include "site.h"

#define MINUTE_MS UINT64_C(60000)
#define DAY_MS (1440 * MINUTE_MS)

static struct site site;
static struct manager *sm;
static struct model_node *leaf1, *leaf2, *host1;

static void sweeps(uint32_t count)
{
	while (count--) {
		site_carry(&site, 1000);
		manager_sweep(sm);
	}
}

/* Such as "critical: switch_lost leaf2:5". It also holds each alert to having a row in "links". */
static const char *verdict_of(struct manager *manager)
{
	static struct pm_short_text text;
	struct pm_db *db = site_snapshot(manager);
	struct pm_judgement judgement;
	struct pm_ranking ranking;
	struct pm_cable cable;
	struct pm_error error;
	pm_set in_links = 0, in_check = 0;

	ck_assert(pm_judge(&judgement, db, NULL, NULL));
	text = pm_short_text("%s", pm_severity_name(judgement.severity));
	for (const struct pm_active_alert *at = judgement.alerts;
	     at != judgement.alerts + judgement.active; at++) {
		text = pm_short_text("%s%s %s %s:%u", text.text, in_check ? "," : ":",
				     pm_alert_name(at->id), pm_node_name(db, at->node),
				     pm_port_number(db, at->node, at->port));
		in_check |= PM_BIT(at->id);
	}
	ck_assert(
		pm_cables_find(&ranking, db, &(struct pm_cable_query){ .only_bad = true }, &error));
	for (uint32_t i = 0; i < ranking.count; i++) {
		pm_cable_view(&cable, &ranking, i);
		in_links |= cable.alerts.active;
	}
	ck_assert_uint_eq(in_links, in_check);
	ck_assert_uint_eq(db->stat[PM_STAT_ALERTS], judgement.active);
	free(ranking.worst);
	free(judgement.alerts);
	pm_db_destroy(db);
	return text.text;
}

#define EXPECT(text) ck_assert_str_eq(verdict_of(sm), text)
#define EXPECT_EVENTS(type, count) ck_assert_uint_eq(site.events[type], count)

/* The first rows of "links", such as "leaf1:1 errors, leaf1:2 ok". */
static const char *rows(uint32_t limit)
{
	static struct pm_short_text text;
	struct pm_db *db = site_snapshot(sm);
	struct pm_ranking ranking;
	struct pm_cable cable;
	struct pm_error error;

	ck_assert(pm_cables_find(&ranking, db, &(struct pm_cable_query){ .limit = limit }, &error));
	*text.text = '\0';
	for (uint32_t i = 0; i < ranking.count; i++) {
		pm_cable_view(&cable, &ranking, i);
		text = pm_short_text("%s%s%s %s", text.text, i ? ", " : "",
				     pm_human_end(&cable.end[0]).text,
				     pm_condition_name(cable.condition));
	}
	free(ranking.worst);
	pm_db_destroy(db);
	return text.text;
}

static void restart(void)
{
	manager_stop(sm);
	manager_start(sm);
	sweeps(1);
}

static void flap(struct model_node *node, uint32_t number, uint32_t times)
{
	while (times--) {
		site_unplug(node, number);
		site_plug(node, number);
	}
}

static void reboot(struct model_node *node, uint32_t downs)
{
	while (downs--) {
		site_power_off(node);
		site_power_on(node);
	}
}

START_TEST(a_lost_switch_is_one_alert_that_lasts_until_it_returns)
{
	site_power_off(leaf2);
	site_look(&site);
	EXPECT("critical: switch_lost leaf2:5");
	ck_assert_uint_eq(manager_log_lines(sm, "switch_lost : with 4 hosts host[5-8] :"), 1);
	world_wait(site.world, 2 * DAY_MS);
	restart();
	EXPECT("critical: switch_lost leaf2:5");
	ck_assert_str_eq(rows(6), "spine1:2 down, spine2:2 down, leaf2:1 down, leaf2:2 down, "
				  "leaf2:3 down, leaf2:4 down");
	site_power_on(leaf2);
	sweeps(1);
	EXPECT("ok");
	EXPECT_EVENTS(PM_EVENT_ALERT_RAISED, 1);
	EXPECT_EVENTS(PM_EVENT_ALERT_CLEARED, 1);
	EXPECT_EVENTS(PM_EVENT_NODE_REBOOTED, 1);
}

START_TEST(switches_that_are_lost_together_are_one_alert)
{
	site_power_off(leaf2);
	site_power_off(site.spine[0]);
	sweeps(1);
	EXPECT_EVENTS(PM_EVENT_ALERT_RAISED, 1);
	ck_assert_uint_eq(manager_log_lines(sm, "with 4 hosts host[5-8] and 1 more switch "), 1);
	site_power_on(site.spine[0]);
	sweeps(1);
	ck_assert_ptr_nonnull(strstr(verdict_of(sm), "critical: switch_lost leaf2:"));
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_ALERTS), 1);
}

START_TEST(what_is_lost_while_the_manager_is_stopped_alerts_at_its_start)
{
	manager_stop(sm);
	site_power_off(leaf2);
	site_unplug(leaf1, SITE_UPLINK);
	manager_start(sm);
	sweeps(1);
	EXPECT("critical: switch_lost leaf2:5, link_down spine1:1");
}

START_TEST(a_new_master_inherits_what_was_lost_before_it_started)
{
	struct manager *next = &site.world->manager[1];

	site_power_off(leaf2);
	site_unplug(leaf1, SITE_UPLINK);
	sweeps(1);
	next->inherits = &sm->own_file;
	manager_start(next);
	manager_sweep(next);
	manager_stop(sm);
	next->is_master = true;
	manager_sweep(next);
	ck_assert_str_eq(verdict_of(next), "critical: switch_lost leaf2:5, link_down spine1:1");
}

START_TEST(a_cable_between_switches_is_missed_until_it_is_forgotten)
{
	site_unplug(leaf1, SITE_UPLINK);
	site_look(&site);
	EXPECT("warning: link_down spine1:1");
	world_wait(site.world, 2 * DAY_MS);
	restart();
	EXPECT("warning: link_down spine1:1");
	pm_forget(sm->db, NULL, site.world->now, &sm->observer);
	restart();
	EXPECT("ok");
	ck_assert_ptr_null(strstr(rows(1), "down"));
	EXPECT_EVENTS(PM_EVENT_ALERT_RAISED, 1);
	EXPECT_EVENTS(PM_EVENT_LINK_DOWN, 1);
}

START_TEST(a_host_that_is_off_alerts_only_if_the_settings_say_so)
{
	sm->config.alert_host_links = _i;
	site_power_off(host1);
	for (uint32_t i = 0; i < 25; i++) {
		model_count(leaf1, 1, PM_XMIT_DISCARDS, 1029);
		sweeps(1);
	}
	EXPECT(_i ? "warning: link_down leaf1:1" : "ok");
	ck_assert(manager_view(sm, host1, 1).xmit_bytes < 0);
	site_power_on(host1);
	site_look(&site);
	EXPECT("ok");
	sweeps(1);
	EXPECT("ok");
	ck_assert_uint_eq(manager_view(sm, leaf1, 1).total[PM_XMIT_DISCARDS], UINT64_C(25) * 1029);
	EXPECT_EVENTS(PM_EVENT_LINK_UP, 1);
}

START_TEST(discards_on_a_link_that_is_up_alert)
{
	model_count(leaf1, 1, PM_XMIT_DISCARDS, 1029);
	sweeps(1);
	EXPECT("critical: xmit_discards leaf1:1");
	ck_assert_str_eq(rows(1), "leaf1:1 errors");
}

START_TEST(counters_of_healthy_fabrics_set_neither_rank_nor_state)
{
	model_count(leaf1, 1, PM_RCV_RELAY_ERR, 2285);
	model_count(leaf1, 2, PM_VL15_DROPPED, 200);
	model_count(leaf1, 3, PM_SYMBOL_ERR, 30);
	site_power_off(site.host[3]);
	sweeps(1);
	EXPECT("ok");
	ck_assert_str_eq(rows(4), "leaf1:3 errors, leaf1:4 down, leaf1:1 ok, leaf1:2 ok");
}

START_TEST(a_cable_that_alerts_outranks_larger_counts_that_do_not)
{
	model_count(leaf1, 1, PM_SYMBOL_ERR, 99);
	model_count(leaf1, 2, PM_LINK_INTEGRITY, 5);
	site_unplug(leaf1, SITE_UPLINK);
	sweeps(1);
	ck_assert_str_eq(rows(3), "leaf1:2 errors, spine1:1 down, leaf1:1 errors");
}

START_TEST(reboots_are_events_and_a_flap_among_them_is_found)
{
	for (uint32_t round = 0; round < 5; round++) {
		for (uint32_t i = 1; i < SITE_HOSTS; i++)
			reboot(site.host[i], 2);
		flap(host1, 1, 1);
		sweeps(1);
	}
	EXPECT("critical: link_flaps leaf1:1");
	/* link_unstable came first. */
	EXPECT_EVENTS(PM_EVENT_ALERT_RAISED, 2);
	EXPECT_EVENTS(PM_EVENT_NODE_REBOOTED, UINT64_C(5) * (SITE_HOSTS - 1));
	ck_assert_ptr_nonnull(strstr(rows(2), " ok"));
}

START_TEST(three_flaps_are_unstable_only_within_a_day)
{
	for (uint32_t i = 0; i < 3; i++) {
		EXPECT("ok");
		sweeps(_i ? 13 * 60 : 2 * 60);
		flap(leaf1, SITE_UPLINK, 1);
		sweeps(2);
	}
	EXPECT(_i ? "ok" : "warning: link_unstable spine1:1");
}

START_TEST(a_reboot_does_not_excuse_a_storm_of_flaps_on_its_own_cable)
{
	flap(host1, 1, 30);
	reboot(host1, 1);
	sweeps(1);
	EXPECT("critical: link_flaps leaf1:1");
}

START_TEST(a_reset_with_no_down_is_no_reboot_and_excuses_no_later_flap)
{
	model_wipe(host1, 1, MODEL_COUNTER_SET);
	sweeps(1);
	flap(host1, 1, 5);
	sweeps(1);
	EXPECT("critical: link_flaps leaf1:1");
	EXPECT_EVENTS(PM_EVENT_NODE_REBOOTED, 0);
}

START_TEST(a_cable_that_flaps_and_dies_alerts_once_no_boot_can_explain_it)
{
	flap(host1, 1, 4);
	site_unplug(host1, 1);
	sweeps(2);
	EXPECT("ok");
	sweeps(15);
	EXPECT("critical: link_flaps leaf1:1");
}

START_TEST(a_flapping_cable_keeps_its_one_alert_when_it_is_down_or_its_switch_is_lost)
{
	flap(leaf1, SITE_UPLINK, 6);
	sweeps(1);
	site_unplug(leaf1, SITE_UPLINK);
	sweeps(1);
	EXPECT("critical: link_flaps spine1:1");
	site_plug(leaf1, SITE_UPLINK);
	site_power_off(site.spine[0]);
	sweeps(1);
	site_power_on(site.spine[0]);
	sweeps(1);
	ck_assert_uint_eq(manager_log_lines(sm, "raised: link_flaps"), 1);
}

START_TEST(a_full_counter_alerts_if_nobody_clears_it)
{
	sm->config.alert_at[PM_ALERT_SYMBOL_ERR] = 0;
	sm->config.clears = _i == 1 ? PM_CLEARS_NEVER : PM_CLEARS_MASTER;
	sm->is_master = _i != 2;
	leaf1->unclearable = _i == 3 ? PM_BIT(PM_SYMBOL_ERR) : 0;
	model_count(leaf1, 1, PM_SYMBOL_ERR, 65535);
	sweeps(30);
	EXPECT(_i ? "warning: counter_stuck leaf1:1" : "ok");
	model_wipe(leaf1, 1, PM_BIT(PM_SYMBOL_ERR));
	sweeps(1);
	EXPECT("ok");
	EXPECT_EVENTS(PM_EVENT_ALERT_RAISED, _i != 0);
}

START_TEST(a_full_xmit_wait_has_no_rate)
{
	sm->config.clears = PM_CLEARS_NEVER;
	model_count(leaf1, 1, PM_XMIT_WAIT, UINT32_MAX);
	sweeps(2);
	ck_assert(manager_view(sm, leaf1, 1).wait_ticks < 0);
	ck_assert(manager_view(sm, leaf1, 2).wait_ticks == 0);
	EXPECT("ok");
}

START_TEST(a_port_that_never_had_a_peer_is_ranked)
{
	model_count(leaf1, 1, PM_SYMBOL_ERR, 200);
	model_count(leaf1, SITE_SPARE, PM_SYMBOL_ERR, 5000);
	model_count(leaf1, SITE_SPARE, PM_LINK_DOWNED, 30);
	sweeps(PM_DOWN_PORT_SWEEPS);
	EXPECT("critical: symbol_err_cnt leaf1:7, symbol_err_cnt leaf1:1, link_flaps leaf1:7");
	ck_assert_str_eq(rows(2), "leaf1:7 flapping, leaf1:1 errors");
}

/* The model takes no new node while a manager runs. */
static struct model_node *spare_for(const struct model_node *old)
{
	manager_stop(sm);
	state_copy_free(&sm->own_file.content);

	struct model_node *spare = model_add(&site.world->fabric, old->name, old->type,
					     old->last_number, old->capabilities);

	spare->absent = true;
	manager_start(sm);
	sweeps(1);
	return spare;
}

static void replace(const struct model_node *old, struct model_node *new)
{
	new->absent = false;
	for (uint8_t number = 1; number <= old->last_number; number++)
		if (old->ports[number].peer)
			model_cable(new, number, old->ports[number].peer,
				    old->ports[number].peer_number);
}

START_TEST(the_alerts_of_a_node_end_when_another_takes_its_place)
{
	struct model_node *old = _i % 2 ? leaf1 : host1, *spare = spare_for(old);

	model_count(host1, 1, PM_SYMBOL_ERR, 500);
	model_count(leaf1, 1, PM_RCV_CONSTRAINT, 120);
	sweeps(1);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_ALERTS), 2);
	site_power_off(old);
	sweeps(_i / 2 % 2);
	if (_i >= 4)
		manager_stop(sm);
	replace(old, spare);
	if (_i >= 4)
		manager_start(sm);
	sweeps(1);
	EXPECT("ok");
	EXPECT_EVENTS(PM_EVENT_NODE_REPLACED, 1);
	ck_assert_ptr_nonnull(strstr(rows(1), " ok"));
}

START_TEST(a_host_that_is_moved_off_a_lost_switch_does_not_end_its_alert)
{
	site_power_off(leaf2);
	sweeps(1);
	model_cable(site.host[4], 1, leaf1, SITE_SPARE);
	sweeps(1);
	EXPECT("critical: switch_lost leaf2:5");
}

START_TEST(nothing_is_recent_once_the_window_has_passed_with_no_sweep)
{
	model_count(leaf1, 1, PM_SYMBOL_ERR, 1200);
	sweeps(1);
	world_wait(site.world, 64 * MINUTE_MS); /* the window, and one of its 16 slices */

	struct pm_db *db = site_snapshot(sm);
	const struct pm_node *node = pm_db_find(db, leaf1->guid);
	struct pm_port_view view;

	pm_port_view(&view, db, node, pm_node_port(db, node, 1));
	ck_assert(!view.recent_errors && !view.alerts && !db->stat[PM_STAT_ALERTS]);
	pm_db_destroy(db);
	EXPECT("unknown");
}

START_TEST(a_link_that_stays_in_init_is_a_warning)
{
	leaf1->ports[1].unconfigured = host1->ports[1].unconfigured = true;
	sweeps(1);
	EXPECT("warning");
	ck_assert_str_eq(rows(1), "leaf1:1 inactive");
}

START_TEST(a_reader_finds_the_losses_that_an_older_manager_has_no_alert_for)
{
	site_power_off(leaf2);
	site_unplug(leaf1, SITE_UPLINK);
	manager_look(sm);
	EXPECT("ok");
	sm->db->stat[PM_STAT_EDITION] = 0;
	EXPECT("critical: switch_lost leaf2:5, link_down spine1:1");
}

START_TEST(a_silent_node_keeps_its_one_alert_over_a_restart)
{
	host1->silent = true;
	sweeps(4);
	EXPECT("critical: silent_node host1:1");
	manager_stop(sm);
	host1->silent = !_i;
	manager_start(sm);
	manager_save(sm);
	site_look(&site);
	EXPECT("critical: silent_node host1:1");
	sweeps(4);
	EXPECT(_i ? "ok" : "critical: silent_node host1:1");
	EXPECT_EVENTS(PM_EVENT_ALERT_RAISED, 1);
	EXPECT_EVENTS(PM_EVENT_ALERT_CLEARED, _i);
}

START_TEST(a_flapping_cable_that_is_down_has_one_alert_whichever_end_saw_more)
{
	model_count(_i ? leaf1 : site.spine[0], _i ? SITE_UPLINK : 1, PM_LINK_DOWNED, 1);
	flap(leaf1, SITE_UPLINK, 12);
	site_unplug(leaf1, SITE_UPLINK);
	sweeps(1);
	EXPECT(_i ? "critical: link_flaps leaf1:5" : "critical: link_flaps spine1:1");
}

START_TEST(a_bad_cable_alerts_for_the_counter_and_end_that_is_furthest_over)
{
	struct model_node *ends[] = { leaf1, site.spine[0] };
	const uint32_t numbers[] = { SITE_UPLINK, 1 }, worst = _i % 2;
	uint32_t alert = _i / 2 ? PM_ALERT_LINK_RECOVER : PM_ALERT_RCV_ERR;

	for (uint32_t end = 0; end < 2; end++)
		model_count(ends[end], numbers[end], PM_SYMBOL_ERR,
			    UINT64_C(2) * pm_alert_kinds[PM_ALERT_SYMBOL_ERR].preset);
	model_count(ends[worst], numbers[worst], pm_alert_kinds[alert].counter,
		    UINT64_C(3) * pm_alert_kinds[alert].preset);
	sweeps(2);

	struct pm_short_text expected = pm_short_text("critical: %s %s:%u", pm_alert_name(alert),
						      ends[worst]->name, numbers[worst]);

	EXPECT(expected.text);
	EXPECT_EVENTS(PM_EVENT_ALERT_RAISED, 1);
}

static void silence(const char *pattern)
{
	struct pm_error error;
	uint8_t *chosen = pm_choose(sm->db, pattern, &error);

	ck_assert(pm_silence_set(sm->db, chosen, &(struct pm_silence){ .alert = PM_EVERY_ALERT },
				 pm_db_now(sm->db, site.world->now), &error));
	free(chosen);
}

START_TEST(silencing_one_lost_switch_does_not_hide_another)
{
	site_power_off(leaf2);
	site_power_off(site.spine[0]);
	sweeps(1);
	silence(_i ? "leaf2" : "spine1");
	sweeps(1);
	EXPECT(_i ? "critical: switch_lost spine1:1" : "critical: switch_lost leaf2:6");
	silence(_i ? "spine1" : "leaf2");
	sweeps(2);
	EXPECT("ok");
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_SILENCED_ALERTS), 1);
}

START_TEST(a_node_is_not_forgotten_before_its_alert_has_ended)
{
	sm->config.forget_ms = MINUTE_MS;
	model_count(host1, 1, PM_SYMBOL_ERR, 500);
	sweeps(1);
	site_power_off(host1);
	sweeps(5);
	EXPECT("critical: symbol_err_cnt host1:1");
	sweeps(60);
	EXPECT_EVENTS(PM_EVENT_ALERT_CLEARED, 1);
	ck_assert_ptr_null(pm_db_find(sm->db, host1->guid));
}

START_TEST(a_switch_stays_lost_when_one_of_its_cables_is_forgotten)
{
	struct pm_error error;

	site_power_off(leaf2);
	sweeps(1);

	bool *chosen = pm_select_cables(sm->db, "leaf2:5", &error);

	pm_forget(sm->db, chosen, site.world->now, &sm->observer);
	free(chosen);
	sweeps(1);
	ck_assert_ptr_nonnull(strstr(verdict_of(sm), "critical: switch_lost leaf2:"));
}

static void set_up(void)
{
	site_build(&site, 0);
	sm = site.sm;
	leaf1 = site.leaf[0];
	leaf2 = site.leaf[1];
	host1 = site.host[0];
	sm->config.period_ms = MINUTE_MS;
	site_carry(&site, 1000000);
	manager_start(sm);
	sweeps(1);
}

static void tear_down(void)
{
	site_destroy(&site);
}

int main(void)
{
	TCase *tests = tcase_create("verdict");

	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, a_lost_switch_is_one_alert_that_lasts_until_it_returns);
	tcase_add_test(tests, switches_that_are_lost_together_are_one_alert);
	tcase_add_test(tests, what_is_lost_while_the_manager_is_stopped_alerts_at_its_start);
	tcase_add_test(tests, a_new_master_inherits_what_was_lost_before_it_started);
	tcase_add_test(tests, a_cable_between_switches_is_missed_until_it_is_forgotten);
	tcase_add_loop_test(tests, a_host_that_is_off_alerts_only_if_the_settings_say_so, 0, 2);
	tcase_add_test(tests, discards_on_a_link_that_is_up_alert);
	tcase_add_test(tests, counters_of_healthy_fabrics_set_neither_rank_nor_state);
	tcase_add_test(tests, a_cable_that_alerts_outranks_larger_counts_that_do_not);
	tcase_add_test(tests, reboots_are_events_and_a_flap_among_them_is_found);
	tcase_add_test(tests, a_reboot_does_not_excuse_a_storm_of_flaps_on_its_own_cable);
	tcase_add_test(tests, a_reset_with_no_down_is_no_reboot_and_excuses_no_later_flap);
	tcase_add_test(tests, a_cable_that_flaps_and_dies_alerts_once_no_boot_can_explain_it);
	tcase_add_test(tests,
		       a_flapping_cable_keeps_its_one_alert_when_it_is_down_or_its_switch_is_lost);
	tcase_add_loop_test(tests, a_full_counter_alerts_if_nobody_clears_it, 0, 4);
	tcase_add_loop_test(tests, three_flaps_are_unstable_only_within_a_day, 0, 2);
	tcase_add_test(tests, a_full_xmit_wait_has_no_rate);
	tcase_add_test(tests, a_port_that_never_had_a_peer_is_ranked);
	tcase_add_loop_test(tests, the_alerts_of_a_node_end_when_another_takes_its_place, 0, 8);
	tcase_add_test(tests, a_host_that_is_moved_off_a_lost_switch_does_not_end_its_alert);
	tcase_add_test(tests, nothing_is_recent_once_the_window_has_passed_with_no_sweep);
	tcase_add_test(tests, a_link_that_stays_in_init_is_a_warning);
	tcase_add_test(tests, a_reader_finds_the_losses_that_an_older_manager_has_no_alert_for);
	tcase_add_loop_test(tests, a_silent_node_keeps_its_one_alert_over_a_restart, 0, 2);
	tcase_add_loop_test(
		tests, a_flapping_cable_that_is_down_has_one_alert_whichever_end_saw_more, 0, 2);
	tcase_add_loop_test(tests, a_bad_cable_alerts_for_the_counter_and_end_that_is_furthest_over,
			    0, 4);
	tcase_add_loop_test(tests, silencing_one_lost_switch_does_not_hide_another, 0, 2);
	tcase_add_test(tests, a_node_is_not_forgotten_before_its_alert_has_ended);
	tcase_add_test(tests, a_switch_stays_lost_when_one_of_its_cables_is_forgotten);
	return run_tests(tests);
}
