/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/report/prometheus.h"

#include "../../../support/busy_fabric.h"
#include "suites.h"

#define SWITCH_1 "{guid=\"0x00000000000000a0\",port=\"1\""
#define HCA_1 "{guid=\"0x00000000000000b1\""

static struct pm_db *db;

/* A switch with a two-port HCA and a one-port HCA, whose port GUIDs the test chooses. */
static void make_db(const char *name, uint64_t second_guid, uint64_t other_guid)
{
	struct pm_topology topology = { 0 };

	pm_topology_add_node(&topology, 0xa0, PM_NODE_SWITCH, name);
	fabric_add_port(&topology, 0xa0, 1, 0xb0, 1);
	fabric_add_port(&topology, 0xa0, 2, 0xb0, 2);
	fabric_add_port(&topology, 0xa0, 3, 0xc0, 1);
	pm_topology_add_node(&topology, 0xb0, PM_NODE_CA, name);
	fabric_add_port(&topology, 0xb1, 1, 0xa0, 1);
	fabric_add_port(&topology, second_guid, 2, 0xa0, 2);
	pm_topology_add_node(&topology, 0xc0, PM_NODE_CA, "other");
	fabric_add_port(&topology, other_guid, 1, 0xa0, 3);
	pm_db_destroy(db);
	db = fabric_db(&topology);
}

static void set_up(void)
{
	make_db("node", 0xb2, 0xc1);
}

static void tear_down(void)
{
	pm_db_destroy(db);
	db = NULL;
}

static uint32_t lines_starting(const char *start)
{
	char *text = fabric_text(db);
	uint32_t count = 0;

	for (const char *line = text; *line; line = strchr(line, '\n') + 1)
		count += strncmp(line, start, strlen(start)) == 0;
	free(text);
	return count;
}

#define assert_once(start) ck_assert_msg(lines_starting(start) == 1, "not once: %s", start)
#define assert_never(start) ck_assert_msg(lines_starting(start) == 0, "found: %s", start)

/* Spelled out, because these names are a promise to existing dashboards. */
static const char *const counter_names[] = {
	[PM_SYMBOL_ERR] = "symbol_error",
	[PM_LINK_RECOVER] = "link_error_recovery",
	[PM_LINK_DOWNED] = "link_downed",
	[PM_RCV_ERR] = "receive_errors",
	[PM_RCV_REMOTE_ERR] = "receive_remote_physical_errors",
	[PM_RCV_RELAY_ERR] = "receive_switch_relay_errors",
	[PM_XMIT_DISCARDS] = "transmit_discards",
	[PM_XMIT_CONSTRAINT] = "transmit_constraint_errors",
	[PM_RCV_CONSTRAINT] = "receive_constraint_errors",
	[PM_LINK_INTEGRITY] = "local_link_integrity_errors",
	[PM_BUFFER_OVERRUN] = "excessive_buffer_overrun_errors",
	[PM_VL15_DROPPED] = "vl15_dropped",
	[PM_XMIT_WAIT] = "transmit_wait",
	[PM_XMIT_DATA] = "transmit_data_bytes",
	[PM_RCV_DATA] = "receive_data_bytes",
	[PM_XMIT_PKTS] = "transmit_packets",
	[PM_RCV_PKTS] = "receive_packets",
	[PM_UNICAST_XMIT] = "unicast_transmit_packets",
	[PM_UNICAST_RCV] = "unicast_receive_packets",
	[PM_MULTICAST_XMIT] = "multicast_transmit_packets",
	[PM_MULTICAST_RCV] = "multicast_receive_packets",
	[PM_QP1_DROPPED] = "qp1_dropped",
};

START_TEST(each_counter_has_its_name_and_unit)
{
	char line[256];

	fabric_read(&db->ports[0], _i, UINT64_C(25000000000));
	snprintf(line, sizeof(line), "infiniband_switch_port_%s_total" SWITCH_1 "} %s\n",
		 counter_names[_i],
		 _i == PM_XMIT_DATA || _i == PM_RCV_DATA ? "100000000000" : "25000000000");
	assert_once(line);
	snprintf(line, sizeof(line), "# TYPE infiniband_hca_port_%s_total counter\n",
		 counter_names[_i]);
	assert_once(line);
}

START_TEST(large_totals_do_not_wrap)
{
	fabric_read(&db->ports[0], PM_XMIT_DATA, UINT64_C(1) << 63);
	fabric_read(&db->ports[0], PM_XMIT_PKTS, UINT64_MAX - 1);
	assert_once("infiniband_switch_port_transmit_data_bytes_total" SWITCH_1
		    "} 36893488147419103232\n");
	assert_once("infiniband_switch_port_transmit_packets_total" SWITCH_1
		    "} 18446744073709551614\n");
}

START_TEST(counters_that_a_device_lacks_are_left_out)
{
	db->nodes[0].capabilities &= ~PM_CAP_XMIT_WAIT;
	assert_never("infiniband_switch_port_transmit_wait_total");
	assert_never("# TYPE infiniband_switch_port_transmit_wait_total");
	assert_once("infiniband_hca_port_transmit_wait_total" HCA_1);
}

START_TEST(rates_are_per_port)
{
	db->ports[1].link.speed = PM_QDR;
	assert_once("infiniband_switch_port_rate_bytes_per_second" SWITCH_1 "} 12500000000\n");
	assert_once("infiniband_switch_port_rate_bytes_per_second{guid=\"0x00000000000000a0\","
		    "port=\"2\"} 4000000000\n");
	assert_once("infiniband_hca_raw_rate_bytes_per_second" HCA_1 "} 12890625000\n");
}

START_TEST(names_stay_text)
{
	make_db("a\"} 1\nb\\\033[0m\xff", 0xb2, 0xc1);
	assert_once("infiniband_hca_info" HCA_1 ",lid=\"2\",hca=\"a\\\"} 1 b\\\\ [0m \"} 1\n");
}

START_TEST(times_are_in_seconds)
{
	db->stat[PM_STAT_SWEEP_US] = 1500;
	db->stat[PM_STAT_SWEEP_END_MS] = UINT64_C(1700000000250);
	db->ports[0].read_ms -= 61005;
	assert_once("osmperfmgr_sweep_duration_seconds 0.001500\n");
	assert_once("osmperfmgr_last_sweep_timestamp_seconds 1700000000.250\n");
	assert_once("infiniband_switch_port_data_age_seconds" SWITCH_1 "} 61.005\n");
}

START_TEST(details_appear_where_they_were_seen)
{
	ck_assert(pm_cells_set(&db->ports[0].cells, PM_CELL_DETAIL, 3, 17));
	assert_once("infiniband_switch_port_dli_mapping_errors_total");
	assert_once("infiniband_switch_port_dli_mapping_errors_total" SWITCH_1 "} 17\n");
}

START_TEST(silent_node_has_one_alert)
{
	db->nodes[0].flags |= PM_NODE_ALERT;
	assert_once("infiniband_switch_port_alert");
	assert_once("infiniband_switch_port_alert" SWITCH_1 ",alert=\"silent_node\"} 1\n");
}

START_TEST(ports_of_one_node_may_share_a_guid)
{
	make_db("node", 0xb1, 0xc1);
	assert_once("infiniband_hca_info" HCA_1);
	assert_once("infiniband_hca_up" HCA_1);
	assert_once("infiniband_hca_rate_bytes_per_second" HCA_1);
	ck_assert_uint_eq(lines_starting("infiniband_hca_port_state" HCA_1), 2);
}

START_TEST(a_reused_guid_goes_to_the_node_that_is_present)
{
	make_db("node", 0xb2, 0xb1);
	db->nodes[1].flags |= PM_NODE_ABSENT;
	assert_once("infiniband_hca_port_state" HCA_1);
	assert_once("infiniband_hca_info" HCA_1);
	assert_once("infiniband_hca_info" HCA_1 ",lid=\"3\",hca=\"other\"}");
}

START_TEST(ignored_nodes_are_only_peers)
{
	db->nodes[1].flags |= PM_NODE_IGNORED;
	assert_never("infiniband_hca_info" HCA_1);
	assert_once("infiniband_switch_uplink_info" SWITCH_1
		    ",switch=\"node\",uplink=\"node\",uplink_guid=\"0x00000000000000b1\","
		    "uplink_lid=\"2\",uplink_port=\"1\",uplink_type=\"CA\"} 1\n");
}

static const enum pm_stat_id signs_of_life[] = { PM_STAT_ENABLED, PM_STAT_BOUND, PM_STAT_SWEEPS };

START_TEST(a_manager_that_is_down_has_no_counters)
{
	assert_once("osmperfmgr_up 1\n");
	db->stat[signs_of_life[_i]] = 0;
	assert_once("osmperfmgr_up 0\n");
	assert_once("osmperfmgr_mads_total ");
	assert_never("infiniband_");
}

TCase *text_tests(void)
{
	TCase *tests = tcase_create("text");

	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_loop_test(tests, each_counter_has_its_name_and_unit, 0,
			    PM_ARRAY_SIZE(counter_names));
	tcase_add_test(tests, large_totals_do_not_wrap);
	tcase_add_test(tests, counters_that_a_device_lacks_are_left_out);
	tcase_add_test(tests, rates_are_per_port);
	tcase_add_test(tests, names_stay_text);
	tcase_add_test(tests, times_are_in_seconds);
	tcase_add_test(tests, details_appear_where_they_were_seen);
	tcase_add_test(tests, silent_node_has_one_alert);
	tcase_add_test(tests, ports_of_one_node_may_share_a_guid);
	tcase_add_test(tests, a_reused_guid_goes_to_the_node_that_is_present);
	tcase_add_test(tests, ignored_nodes_are_only_peers);
	tcase_add_loop_test(tests, a_manager_that_is_down_has_no_counters, 0,
			    PM_ARRAY_SIZE(signs_of_life));
	return tests;
}
