/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Records, figures in words, and fitted names. */
#include "suite.h"

#include "osmperfmgr/report/fit.h"
#include "osmperfmgr/report/footnotes.h"
#include "osmperfmgr/report/port_list.h"

static void one_text(struct pm_records *records, const void *item)
{
	pm_field_text(records, "k", item);
}

static const char *record_of(const char *text, enum pm_syntax syntax)
{
	struct pm_records records;

	pm_records_begin(&records, capture(), syntax, one_text, NULL);
	pm_records_add(&records, text);
	pm_records_end(&records);
	return captured();
}

static const struct {
	const char *text, *json, *csv;
} escapes[] = {
	{ "plain \u00e9", "plain \u00e9", "plain \u00e9" },
	{ "", "", "" },
	{ "a\"b\\c", "a\\\"b\\\\c", "\"a\"\"b\\c\"" },
	{ "a,b", "a,b", "\"a,b\"" },
	{ "a;=1", "a;=1", "\"a;=1\"" },
	{ "=1+1", "=1+1", "'=1+1" },
	{ "  +1", "  +1", "'  +1" },
	{ "-1,2", "-1,2", "\"'-1,2\"" },
	{ "@x", "@x", "'@x" },
	{ "\t1\n", "\\u00091\\u000a", "\"'\t1\n\"" },
};

START_TEST(text_stays_text)
{
	ck_assert_str_eq(record_of(escapes[_i].text, PM_JSON),
			 pm_short_text("[\n{\"k\":\"%s\"}\n]\n", escapes[_i].json).text);
	ck_assert_str_eq(record_of(escapes[_i].text, PM_CSV),
			 pm_short_text("k\n%s\n", escapes[_i].csv).text);
}
END_TEST

static const char *dump(void (*write)(FILE *, const struct pm_db *))
{
	write(capture(), fabric);
	return captured();
}

START_TEST(no_ports_is_an_empty_array_or_a_heading)
{
	const char *csv;

	pm_db_destroy(fabric);
	fabric = pm_db_create();
	ck_assert_str_eq(dump(pm_format_json), "[]\n");
	csv = dump(pm_format_csv);
	ck_assert_ptr_eq(strstr(csv, "name,guid,port,peer_name,peer_guid,peer_port,"), csv);
	ck_assert_str_eq(strchr(csv, '\n'), "\n");
}
END_TEST

START_TEST(totals_are_exact_and_marked)
{
	struct pm_port *port = fixture_port(fabric, "host1", 1);

	fixture_add(port, PM_XMIT_DATA, UINT64_MAX - 1);
	ck_assert(pm_cells_set(&port->cells, PM_CELL_LOWER_BOUND, 0,
			       PM_BIT(PM_SYMBOL_ERR) | PM_BIT(PM_XMIT_DATA)));
	assert_has(dump(pm_format_json), "\"xmit_data\":18446744073709551614,");
	assert_has(dump(pm_format_json), "\"lower_bound\":[\"symbol_err_cnt\",\"xmit_data\"],");
	assert_has(dump(pm_format_csv), ",18446744073709551614,");
	assert_has(dump(pm_format_csv), ",false,symbol_err_cnt xmit_data,0,");
}
END_TEST

START_TEST(what_is_lacking_or_unread_is_null)
{
	struct pm_port *port = fixture_port(fabric, "host1", 1);

	assert_has(dump(pm_format_json), "\"qp1_dropped\":null");
	assert_lacks(dump(pm_format_json), "\"qp1_dropped\":0");
	assert_lacks(dump(pm_format_json), "\"symbol_err_cnt\":null");
	port->flags = PM_PORT_LINKED;
	port->read_ms = 0;
	assert_has(dump(pm_format_json), "\"age_ms\":null,\"stale\":true,\"lower_bound\":[],"
					 "\"symbol_err_cnt\":null,");
	assert_has(dump(pm_format_json), "\"utilisation\":null");
	assert_has(dump(pm_format_csv), ",false,,true,,,,,");
}
END_TEST

START_TEST(details_show_only_where_they_were_found)
{
	const char *json = dump(pm_format_json);

	assert_lacks(json, pm_short_text("\"%s\":0", pm_counters[PM_RCV_MALFORMED].name).text);
	ck_assert(pm_cells_set(&fixture_port(fabric, "host1", 1)->cells, PM_CELL_DETAIL, 0, 9));
	json = dump(pm_format_json);
	assert_has(json,
		   pm_short_text("\"%s\":9,\"%s\":0,", pm_counters[PM_RCV_LOCAL_PHYSICAL].name,
				 pm_counters[PM_RCV_MALFORMED].name)
			   .text);
}
END_TEST

START_TEST(figures_keep_their_size)
{
	ck_assert_str_eq(pm_human_scaled(12.5e9, "B").text, "12.5GB");
	ck_assert_str_eq(pm_human_scaled(6.818e9, "B").text, "6.82GB");
	ck_assert_str_eq(pm_human_scaled(999.6, "B").text, "1.00kB");
	ck_assert_str_eq(pm_human_scaled(99960, "").text, "100k");
	ck_assert_str_eq(pm_human_scaled(0.2, "").text, "<1");
	ck_assert_str_eq(pm_human_scaled(-1, "B").text, "-");
	ck_assert_str_eq(pm_human_count(99999, true, true).text, ">=99999");
	ck_assert_str_eq(pm_human_count(100000, true, false).text, "100k");
	ck_assert_str_eq(pm_human_count(0, false, false).text, "-");
	ck_assert_str_eq(pm_human_share(0.001, false).text, "<1%");
	ck_assert_str_eq(pm_human_age(99999).text, "99s");
	ck_assert_str_eq(pm_human_age(INT64_C(49) * 3600000).text, "2d");
}
END_TEST

START_TEST(a_cut_name_keeps_its_end_and_its_port)
{
	ck_assert_str_eq(pm_fit_name("MF0;sw1:MQM8700/U1:17", 21).text, "MF0;sw1:MQM8700/U1:17");
	ck_assert_str_eq(pm_fit_name("MF0;sw1:MQM8700/U1:17", 12).text, "MF~700/U1:17");
	ck_assert_str_eq(pm_fit_name("\u65e5\u672c\u8a9e\u65e5\u672c:1", 8).text,
			 "~\u65e5\u672c:1");
	ck_assert_str_eq(pm_fit_name("hpc-prod-gpu-r12-n002 mlx5_1:1", 19).text,
			 "hpc-p~n002 mlx5_1:1");
	ck_assert_str_eq(pm_fit_name("a\xffz:1", 8).text, "a?z:1");
}
END_TEST

static const struct {
	uint32_t width;
	const char *text;
} wrapped[] = {
	{ 30, "  host1:1 (lid 9): one, three\n  four, five\n" },
	{ 29, "  host1:1 (lid 9): one,\n      three\n  four, five\n" },
	{ 22, "  host1:1 (lid 9):\n      one, three\n  four, five\n" },
	{ 18, "  host1:1\n      (lid 9):\n      one, three\n  four, five\n" },
	{ 1, "  host1:1\n      (lid 9):\n      one,\n      three\n  four,\n      five\n" },
};

START_TEST(a_note_wraps_between_its_items)
{
	struct pm_port *port = fixture_port(fabric, "host1", 1);
	struct pm_port_view view;
	struct pm_footnote note = { .out = capture(),
				    .width = wrapped[_i].width,
				    .subject = &view };

	port->lid = 9;
	pm_port_view(&view, fabric, &fabric->nodes[pm_port_peer(fabric, port)->peer], port);
	pm_footnote_add(&note, "one");
	pm_footnote_add(&note, "three");
	pm_footnote_end(&note);
	pm_footnote_end(&note);
	note.subject = NULL;
	pm_footnote_add(&note, "four");
	pm_footnote_add(&note, "five");
	pm_footnote_end(&note);
	ck_assert_str_eq(captured(), wrapped[_i].text);
}
END_TEST

void add_text_tests(TCase *tests)
{
	tcase_add_loop_test(tests, text_stays_text, 0, PM_ARRAY_SIZE(escapes));
	tcase_add_test(tests, no_ports_is_an_empty_array_or_a_heading);
	tcase_add_test(tests, totals_are_exact_and_marked);
	tcase_add_test(tests, what_is_lacking_or_unread_is_null);
	tcase_add_test(tests, details_show_only_where_they_were_found);
	tcase_add_loop_test(tests, a_note_wraps_between_its_items, 0, PM_ARRAY_SIZE(wrapped));
	tcase_add_test(tests, figures_keep_their_size);
	tcase_add_test(tests, a_cut_name_keeps_its_end_and_its_port);
}
