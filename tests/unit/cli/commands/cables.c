/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "suite.h"

#include <locale.h>

#include "osmperfmgr/health/alerts.h"
#include "osmperfmgr/report/cable_table.h"

static const char *table(const char *sort, uint32_t limit)
{
	struct pm_error error;

	ck_assert(pm_cables_write(capture(), fabric, sort, limit, &error));
	return captured();
}

START_TEST(fresh_errors_rank_above_old_ones_and_degraded_links_between)
{
	fixture_add(fixture_port(fabric, "leaf1", 1), PM_SYMBOL_ERR, 40000);
	fixture_add_recent(fabric, fixture_port(fabric, "host4", 1), PM_SYMBOL_ERR, 120);
	fixture_set_link(fabric, fixture_port(fabric, "leaf2", 1), 1, PM_FDR);
	ck_assert_str_eq(
		table(NULL, 3),
		"PORT    PEER    LINK   LOAD WAIT RECENT TOTAL STATE\n"
		"leaf2:2 host4:1 4x EDR   0%    0    120   120 errors\n"
		"  host4:1 (lid 7): symbol_err_cnt 120 (120 recent)\n"
		"leaf2:1 host3:1 1x FDR   0%    0      0     0 degraded\n"
		"  degraded: both ends support 4x EDR\n"
		"leaf1:1 host1:1 4x EDR   0%    0      0 40000 ok\n"
		"  leaf1:1 (lid 2): symbol_err_cnt 40000\n"
		"3 of 6 cables. RECENT is the errors in the 1h up to 2023-11-14 22:13:20.\n");
}
END_TEST

START_TEST(congestion_and_load_take_the_worse_end)
{
	fixture_port(fabric, "host2", 1)->rate[PM_RATE_WAIT] = 5000;
	fixture_port(fabric, "leaf1", 1)->rate[PM_RATE_WAIT] = 3000;
	fixture_port(fabric, "host1", 1)->rate[PM_RATE_WAIT] = 3000;
	fixture_port(fabric, "host3", 1)->rate[PM_RATE_XMIT] = 12.5e9f / 2 / PM_WORD_BYTES;
	assert_has(table("congestion", 1), "leaf1:2 host2:1 4x EDR   0% peer 5.00k/s");
	assert_has(table("load", 1), "leaf2:1 host3:1 4x EDR  50%");
}
END_TEST

START_TEST(a_flap_counts_once_whoever_saw_it)
{
	struct pm_port *port = fixture_port(fabric, "leaf2", 2);

	pm_recent_add(port, PM_SEEN_DOWN, 3, FIXTURE_NOW_MS, fabric->stat[PM_STAT_ALERT_WINDOW_MS]);
	assert_has(table("", 1), " 3     0 flapping\n  went down 3 times in the last 1h\n");
	fixture_add_recent(fabric, port, PM_LINK_DOWNED, 3);
	assert_has(table("", 1), " 3     3 flapping\n  went down 3 times in the last 1h\n");
}
END_TEST

START_TEST(down_stale_and_lower_bound_are_shown)
{
	struct tree tree = SMALL_TREE;
	struct pm_port *port;
	const char *text;

	tree.missing_host = 2;
	fixture_advance(fabric, tree);
	port = fixture_port(fabric, "host3", 1);
	port->flags |= PM_PORT_MISSED;
	port->read_ms -= 600000;
	port = fixture_port(fabric, "host4", 1);
	fixture_add(port, PM_SYMBOL_ERR, 65535);
	ck_assert(pm_cells_set(&port->cells, PM_CELL_LOWER_BOUND, 0, PM_BIT(PM_SYMBOL_ERR)));
	text = table("errors", 3);
	assert_has(text, " down\n");
	assert_has(text, "  host2:1 (0x0000000003000002): has left the fabric\n");
	assert_has(text, " stale\n  host3:1 (lid 5): stale: last read 10m ago\n");
	assert_has(text, " >=65535 ok\n  host4:1 (lid 6): symbol_err_cnt >=65535\n");
}
END_TEST

START_TEST(recent_errors_are_marked_only_if_they_filled_the_counter)
{
	struct pm_port *port = fixture_port(fabric, "host4", 1);

	fixture_add(port, PM_SYMBOL_ERR, 65535);
	ck_assert(pm_cells_set(&port->cells, PM_CELL_LOWER_BOUND, 0, PM_BIT(PM_SYMBOL_ERR)));
	fixture_add_recent(fabric, port, PM_SYMBOL_ERR, 5);
	assert_has(table("errors", 1), "  5 >=655");
	assert_has(table("errors", 1), " (5 recent)");
	fixture_add_recent(fabric, port, PM_SYMBOL_ERR, 65530);
	assert_has(table("errors", 1), " >=65535 >=");
	assert_has(table("errors", 1), " (>=65535 recent)");
}
END_TEST

START_TEST(load_is_marked_while_it_fills_a_32_bit_counter)
{
	struct pm_port *port = fixture_port(fabric, "host4", 1);

	port->flags ^= PM_PORT_WIDE_DATA | PM_PORT_NARROW_DATA;
	ck_assert(pm_cells_set(&port->cells, PM_CELL_LOWER_BOUND, 0, PM_BIT(PM_XMIT_DATA)));
	port->rate[PM_RATE_XMIT] = (float)UINT32_MAX / 60;
	assert_has(table("load", 1), " >=2% ");
	port->rate[PM_RATE_XMIT] /= 4;
	assert_has(table("load", 1), " <1% ");
}
END_TEST

START_TEST(old_errors_hide_no_cable_that_is_not_ok)
{
	struct pm_port *port = fixture_port(fabric, "leaf2", 2);

	fixture_add(fixture_port(fabric, "leaf1", 1), PM_LINK_DOWNED, 2);
	port->flags |= PM_PORT_MISSED;
	assert_has(table("errors", 1), " stale\n");
	port->link.state = PM_LINK_INIT;
	assert_has(table("errors", 1), " inactive\n");
	port->flags &= ~PM_PORT_LINKED;
	assert_has(table("errors", 1), " down\n");
}
END_TEST

START_TEST(sums_do_not_wrap)
{
	fixture_add_recent(fabric, fixture_port(fabric, "leaf2", 2), PM_RCV_ERR, UINT64_MAX);
	fixture_add_recent(fabric, fixture_port(fabric, "host4", 1), PM_RCV_ERR, 1);
	assert_has(table("errors", 1), "18.4E 18.4E errors");
}
END_TEST

START_TEST(a_bad_sort_writes_nothing)
{
	struct pm_error error;

	ck_assert(!pm_cables_write(capture(), fabric, "speed", 1, &error));
	ck_assert_str_eq(captured(), "");
	ck_assert_str_eq(error.text,
			 "cannot sort by \"speed\": use errors, congestion, load or ber");
}
END_TEST

START_TEST(an_empty_db_has_no_cables)
{
	pm_db_destroy(fabric);
	fabric = pm_db_create();
	ck_assert_int_eq(strncmp(table("errors", 10), "0 of 0 cables.", 14), 0);
}
END_TEST

static void assert_is_head(struct pm_ranking head, const struct pm_ranking *all, uint32_t limit)
{
	ck_assert_uint_eq(head.count, limit ? PM_MIN(limit, all->count) : all->count);
	ck_assert(head.cables == all->count && head.bad == all->bad);
	for (uint32_t i = 0; i < head.count; i++)
		if (head.worst[i].port != all->worst[i].port)
			ck_abort_msg("limit %u differs at %u", limit, i);
	free(head.worst);
}

START_TEST(every_limit_gives_the_head_of_the_whole_ranking)
{
	struct pm_db *db = fixture_create((struct tree){ .leaves = 8, .spines = 4, .hosts = 6 });
	struct pm_cable_query query = { .sort = _i % PM_CABLE_SORTS };
	unsigned int seed = (unsigned int)_i;
	struct pm_ranking all, head;
	struct pm_error error;

	for (uint32_t i = 0; i < db->port_count; i++) {
		fixture_add(&db->ports[i], PM_RCV_ERR, (uint64_t)rand_r(&seed) % 3);
		if (rand_r(&seed) % 4 == 0)
			fixture_add_recent(db, &db->ports[i], PM_SYMBOL_ERR,
					   (uint64_t)rand_r(&seed) % 5 + 1);
		for (uint32_t rate = 0; rate < PM_RATES; rate++)
			db->ports[i].rate[rate] = (float)(rand_r(&seed) % 10);
	}
	ck_assert(pm_cables_find(&all, db, &query, &error));
	ck_assert_uint_eq(all.count, 80);
	for (uint32_t i = 1; i < all.count; i++)
		ck_assert(all.worst[i - 1].figure >= all.worst[i].figure);
	for (; query.limit <= db->port_count + 1; query.limit++) {
		ck_assert(pm_cables_find(&head, db, &query, &error));
		assert_is_head(head, &all, query.limit);
	}
	free(all.worst);
	pm_db_destroy(db);
}
END_TEST

/* opensm sets no locale. */
START_TEST(the_console_keeps_a_foreign_name_whole_and_in_line)
{
	struct tree tree = SMALL_TREE;

	tree.host1_name = "h\u00f4te-\u00e9";
	fixture_advance(fabric, tree);
	setlocale(LC_CTYPE, "C");
	assert_has(table(NULL, 0), " h\u00f4te-\u00e9:1 4x EDR");
	assert_has(table(NULL, 0), " host2:1  4x EDR");
	setlocale(LC_CTYPE, "C.UTF-8");
}
END_TEST

void add_cable_tests(TCase *tests)
{
	tcase_add_test(tests, fresh_errors_rank_above_old_ones_and_degraded_links_between);
	tcase_add_test(tests, congestion_and_load_take_the_worse_end);
	tcase_add_test(tests, a_flap_counts_once_whoever_saw_it);
	tcase_add_test(tests, down_stale_and_lower_bound_are_shown);
	tcase_add_test(tests, recent_errors_are_marked_only_if_they_filled_the_counter);
	tcase_add_test(tests, load_is_marked_while_it_fills_a_32_bit_counter);
	tcase_add_test(tests, old_errors_hide_no_cable_that_is_not_ok);
	tcase_add_test(tests, sums_do_not_wrap);
	tcase_add_test(tests, a_bad_sort_writes_nothing);
	tcase_add_test(tests, an_empty_db_has_no_cables);
	tcase_add_loop_test(tests, every_limit_gives_the_head_of_the_whole_ranking, 0, 6);
	tcase_add_test(tests, the_console_keeps_a_foreign_name_whole_and_in_line);
}
