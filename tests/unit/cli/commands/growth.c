/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/state/clear_counters.h"
#include "suite.h"

#include "osmperfmgr/health/forget.h"
#include "osmperfmgr/report/humanize.h"

#include "../../../../cli/commands/growth.h"

#define HOST2_GUID 0x3000002

static struct pm_db *before;

static struct pm_port *host2(void)
{
	return fixture_port(fabric, "host2", 1);
}

static void advance(bool with_host2)
{
	struct tree tree = SMALL_TREE;

	tree.missing_host = with_host2 ? 0 : 2;
	fixture_advance(fabric, tree);
}

static void take_before(void)
{
	before = pm_db_copy(fabric);
}

/* Host2's change and symbol errors, such as "grew 5". */
static void expect(const char *expected)
{
	const pm_set bit = PM_BIT(PM_SYMBOL_ERR);
	struct growth growth;

	growth_measure(&growth, before, fabric, HOST2_GUID, 1);
	ck_assert_str_eq(
		pm_short_text("%s %s", change_name(growth.change),
			      pm_human_count(growth.view.total[PM_SYMBOL_ERR],
					     growth.view.known & bit, growth.view.lower_bound & bit)
				      .text)
			.text,
		expected);
}

static void start_at(uint64_t errors)
{
	fixture_add(host2(), PM_SYMBOL_ERR, errors);
	take_before();
	advance(true);
}

static void clear(void)
{
	fabric->stat[PM_STAT_CLEARED_MS] = fabric->stat[PM_STAT_TAKEN_MS];
	ck_assert(pm_db_reset(fabric, (int64_t)fabric->stat[PM_STAT_TAKEN_MS]));
}

START_TEST(growth_is_the_difference)
{
	start_at(100);
	expect("none 0");
	fixture_add(host2(), PM_SYMBOL_ERR, 5);
	expect("grew 5");
}
END_TEST

START_TEST(a_clear_is_seen_even_when_the_total_has_overtaken_it)
{
	start_at(100);
	clear();
	expect("cleared >=0");
	fixture_add(host2(), PM_SYMBOL_ERR, 130);
	expect("cleared >=130");
}
END_TEST

START_TEST(an_earlier_clear_does_not_matter)
{
	clear();
	start_at(100);
	fixture_add(host2(), PM_SYMBOL_ERR, 5);
	expect("grew 5");
}
END_TEST

START_TEST(a_forgotten_node_starts_from_an_unknown_time)
{
	start_at(100);
	advance(false);
	expect("gone >=0");
	if (_i)
		clear();
	ck_assert_uint_eq(pm_forget_expired(fabric, INT64_MAX, (struct pm_time){ 0 }, NULL), 1);
	expect("gone -");
	advance(true);
	fixture_add(host2(), PM_SYMBOL_ERR, 130);
	expect("restarted -");
}
END_TEST

START_TEST(a_total_that_fell_is_not_subtracted)
{
	take_before();
	fixture_add(fixture_port(before, "host2", 1), PM_SYMBOL_ERR, 1);
	expect("restarted -");
}
END_TEST

START_TEST(a_new_node_brings_no_growth)
{
	advance(false);
	pm_forget_expired(fabric, INT64_MAX, (struct pm_time){ 0 }, NULL);
	take_before();
	advance(true);
	fixture_add(host2(), PM_SYMBOL_ERR, 40000);
	expect("new -");
}
END_TEST

START_TEST(a_node_that_returns_goes_on)
{
	fixture_add(host2(), PM_SYMBOL_ERR, 100);
	advance(false);
	take_before();
	advance(false);
	expect("none >=0");
	advance(true);
	fixture_add(host2(), PM_SYMBOL_ERR, 5);
	expect("back 5");
}
END_TEST

START_TEST(an_unread_port_is_not_called_quiet)
{
	start_at(100);
	host2()->flags |= PM_PORT_MISSED;
	expect("unsure >=0");
}
END_TEST

static const char *change_at(const char *name, uint8_t number)
{
	struct growth growth = { 0 };

	PM_FOR_EACH_NODE(node, fabric)
		if (!strcmp(pm_node_name(fabric, node), name))
			growth_measure(&growth, before, fabric, node->guid, number);
	return change_name(growth.change);
}

START_TEST(a_link_that_died_or_came_back_is_told)
{
	take_before();
	advance(false);
	ck_assert_str_eq(change_at("leaf1", 2), "down");
	pm_db_destroy(before);
	take_before();
	advance(true);
	ck_assert_str_eq(change_at("leaf1", 2), "up");
}
END_TEST

START_TEST(a_link_at_another_rate_is_told)
{
	take_before();
	fixture_set_link(fabric, host2(), 1, PM_EDR);
	expect("retrained 0");
}
END_TEST

START_TEST(a_clear_of_one_cable_is_seen_there_alone)
{
	uint8_t *chosen = calloc(fabric->port_count, 1);

	start_at(100);
	chosen[host2() - fabric->ports] = 1;
	ck_assert(pm_db_reset_ports(fabric, chosen, (int64_t)fabric->stat[PM_STAT_TAKEN_MS]));
	fixture_add(host2(), PM_SYMBOL_ERR, 130);
	expect("cleared >=130");
	ck_assert_str_eq(change_at("host1", 1), "none");
	free(chosen);
}
END_TEST

static void drop_before(void)
{
	pm_db_destroy(before);
	before = NULL;
}

void add_growth_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, NULL, drop_before);
	tcase_add_test(tests, growth_is_the_difference);
	tcase_add_test(tests, a_clear_is_seen_even_when_the_total_has_overtaken_it);
	tcase_add_test(tests, an_earlier_clear_does_not_matter);
	tcase_add_loop_test(tests, a_forgotten_node_starts_from_an_unknown_time, 0, 2);
	tcase_add_test(tests, a_total_that_fell_is_not_subtracted);
	tcase_add_test(tests, a_new_node_brings_no_growth);
	tcase_add_test(tests, a_node_that_returns_goes_on);
	tcase_add_test(tests, an_unread_port_is_not_called_quiet);
	tcase_add_test(tests, a_link_that_died_or_came_back_is_told);
	tcase_add_test(tests, a_link_at_another_rate_is_told);
	tcase_add_test(tests, a_clear_of_one_cable_is_seen_there_alone);
}
