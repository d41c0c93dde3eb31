/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Rates and stalls in tables, records and metrics, as a client sees them in a snapshot. */
#include "suite.h"

#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/report/cable_table.h"
#include "osmperfmgr/report/formats.h"
#include "osmperfmgr/state/snapshot.h"

static struct pm_db *snapshot(void)
{
	struct pm_error error;
	FILE *file = tmpfile();

	manager_figure(sm, PM_STAT_PORTS);
	ck_assert(file && pm_snapshot_write(file, sm->db) && !fseek(file, 0, SEEK_SET));

	struct pm_db *db = pm_snapshot_read(file, &error);

	ck_assert_msg(db, "%s", error.text);
	fclose(file);
	db->stat[PM_STAT_BOUND] = db->stat[PM_STAT_ENABLED] = true;
	return db;
}

/* "view" is a dump's format, or else what to sort the table of cables by. */
static void expect_in(const char *view, const char *text, bool there)
{
	struct pm_error error;
	const struct pm_format *format = pm_format_find(view, &error);
	struct pm_db *db = snapshot();
	char *output = NULL;
	size_t size;
	FILE *out = open_memstream(&output, &size);

	if (format)
		format->write(out, db);
	else
		ck_assert(pm_cables_write(out, db, view, 1, &error));
	fclose(out);
	if ((strstr(output, text) != NULL) != there)
		ck_abort_msg("%s %s in:\n%.3000s", text, there ? "is not" : "is", output);
	free(output);
	pm_db_destroy(db);
}

/* With no chance in them, so that the text can be exact. */
static void give_rates(struct pm_ber ber)
{
	sweeps(2);
	for (uint32_t i = 0; i < sm->db->port_count; i++)
		ck_assert(pm_port_set_ber(sm->db, &sm->db->ports[i],
					  (struct pm_ber){ .raw = 0x1p-28, .earlier = 0x1p-28 }));
	ck_assert(pm_port_set_ber(sm->db, seen().port, ber));
}

static const struct pm_ber risen = { .raw = 0x1p-20, .earlier = 0x1p-27, .worst_lane = 2 };

START_TEST(a_rate_is_compared_with_the_fabric_and_with_its_own_past)
{
	give_rates(risen);
	expect_in("ber", "leaf:1 host:1", true);
	expect_in("ber", "raw BER 9.5e-07, worst lane 2, 256x the NDR median of 3.7e-09", true);
	expect_in("ber", "128x its earlier level of 7.5e-09", true);
}

START_TEST(a_lower_bound_says_so_everywhere)
{
	give_rates((struct pm_ber){ .raw = 0x1p-14, .earlier = 0x1p-14, .lower_bound = true });
	expect_in("ber", "raw BER >=6.1e-05", true);
	expect_in("ber", ">=16384x the NDR median", true);
	expect_in("ber", "earlier", false);
	expect_in("json", "\"raw_ber\":6.104e-05,\"raw_ber_lower_bound\":true", true);
	expect_in("prometheus", "port=\"1\",counter=\"raw_ber\"} 1\n", true);
}

START_TEST(records_and_metrics_have_the_rates)
{
	give_rates(risen);
	expect_in(
		"json",
		"\"stall\":null,\"raw_ber\":9.537e-07,\"raw_ber_lower_bound\":false,\"worst_lane\":2,"
		"\"median_raw_ber\":3.725e-09,\"earlier_raw_ber\":7.451e-09,\"fec_corrected_blocks\":",
		true);
	expect_in("csv", ",,9.537e-07,false,2,3.725e-09,7.451e-09,", true);
	expect_in("prometheus", "port_raw_ber{guid=\"0x0002c9030000a700\",port=\"1\"} 9.537e-07\n",
		  true);
	expect_in("prometheus",
		  "earlier_raw_ber{guid=\"0x0002c9030000a700\",port=\"1\"} 7.451e-09\n", true);
	expect_in("prometheus", "worst_lane{guid=\"0x0002c9030000a700\",port=\"1\"} 2\n", true);
	expect_in("prometheus", "infiniband_hca_port_fec_uncorrectable_blocks_total{", true);
}

START_TEST(what_is_unknown_is_null_and_has_no_series)
{
	sm->config.fec_interval_ms = 0;
	sweeps(2);
	expect_in(
		"json",
		"\"stall\":null,\"raw_ber\":null,\"raw_ber_lower_bound\":false,\"worst_lane\":null",
		true);
	expect_in("json", "\"fec_corrected_symbols\":null", true);
	expect_in("prometheus", "raw_ber", false);
	expect_in("prometheus", "fec_", false);
	expect_in("prometheus", "stall", false);
}

START_TEST(a_cable_that_alerts_ranks_above_one_with_old_errors)
{
	model_count(spine, 1, PM_SYMBOL_ERR, 5000);
	host->ports[1].fec.ber = 2e-5;
	sweeps(2);
	expect_in("errors", "leaf:1 host:1", true);
	expect_in("errors", "host:1 (lid 4): raw BER 2.0e-05", true);
}

START_TEST(the_table_says_which_end_waits)
{
	leaf->tick = PM_TICK_QUANTUM;
	sweeps(1);
	model_count(leaf, 1, PM_XMIT_WAIT, _i ? 0 : UINT64_C(180) * 2125000000);
	model_count(host, 1, PM_XMIT_WAIT, UINT64_C(180) * 12500000);
	sweeps(1);
	expect_in("congestion", _i ? " peer 12.5M/s " : " port 34% ", true);
}

START_TEST(a_wait_that_filled_its_32_bits_shows_as_a_lower_bound)
{
	leaf->capabilities = MODEL_LEGACY;
	leaf->tick = _i ? PM_TICK_SWITCH_IB : 0;
	set_link(4, PM_EDR);
	sweeps(1);
	model_count(leaf, 1, PM_XMIT_WAIT, UINT64_C(180) * 90000000);
	sweeps(1);
	expect_in("congestion", _i ? " port >=24% " : " port >=23.9M/s ", true);
	model_count(leaf, 1, PM_XMIT_WAIT, UINT64_C(180) * 5000000);
	sweeps(1);
	expect_in("congestion", _i ? " port 5% " : " port 5.00M/s ", true);
}

START_TEST(seconds_stalled_begin_a_new_series_when_the_link_changes)
{
	leaf->tick = PM_TICK_QUANTUM;
	model_count(leaf, 1, PM_XMIT_WAIT, 10000000000);
	sweeps(1);
	expect_in("prometheus",
		  "# TYPE infiniband_switch_port_transmit_stall_seconds_total counter", true);
	expect_in("prometheus", "port=\"1\",link=\"4xNDR\"} 1.6", true);
	set_link(2, PM_NDR);
	sweeps(1);
	expect_in("prometheus", "port=\"1\",link=\"2xNDR\"} 3.2", true);
	expect_in("prometheus", "hca_port_transmit_stall", false);
}

void add_output_tests(TCase *tests)
{
	tcase_add_test(tests, a_rate_is_compared_with_the_fabric_and_with_its_own_past);
	tcase_add_test(tests, a_lower_bound_says_so_everywhere);
	tcase_add_test(tests, records_and_metrics_have_the_rates);
	tcase_add_test(tests, what_is_unknown_is_null_and_has_no_series);
	tcase_add_test(tests, a_cable_that_alerts_ranks_above_one_with_old_errors);
	tcase_add_loop_test(tests, the_table_says_which_end_waits, 0, 2);
	tcase_add_loop_test(tests, a_wait_that_filled_its_32_bits_shows_as_a_lower_bound, 0, 2);
	tcase_add_test(tests, seconds_stalled_begin_a_new_series_when_the_link_changes);
}
