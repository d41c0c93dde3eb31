/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Follows the rows that "new-rows" adds from the wire to every output. It knows them by name. */
#include <endian.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/fabric/apply_topology.h"
#include "osmperfmgr/health/event_log.h"
#include "osmperfmgr/report/formats.h"
#include "osmperfmgr/state/inherit.h"
#include "osmperfmgr/state/snapshot.h"
#include "osmperfmgr/sweep/sweep.h"

#define EPOCH_MS INT64_C(1700000000000)
#define FLOW_CONTROL 0x18
#define SET 2

/* One port of a device with no capabilities. */
static struct {
	uint32_t flow[2];
	uint16_t new_errors;
	uint32_t flow_gets, sets;
} device;

static char log_line[PM_LOG_LINE_SIZE];

static void expect(bool holds, const char *what)
{
	if (!holds)
		errx(EXIT_FAILURE, "it is not true that %s", what);
}

static void answer(uint8_t *mad)
{
	uint8_t *data = mad + 64;

	if (mad[17] == FLOW_CONTROL && mad[3] == SET) {
		device.sets++;
		for (uint32_t i = 0; i < 2; i++)
			device.flow[i] = data[3] & PM_BIT(i) ? 0 : device.flow[i];
	} else if (mad[17] == FLOW_CONTROL) {
		device.flow_gets++;
		memcpy(data + 4, (uint32_t[]){ htobe32(device.flow[0]), htobe32(device.flow[1]) },
		       8);
	} else if (mad[17] != PM_CLASS_PORT_INFO) {
		memcpy(data + 44, &(uint16_t){ htobe16(device.new_errors) }, 2);
	}
	mad[3] = 0x81;
}

static void keep_line(void *context, const char *line)
{
	(void)context;
	snprintf(log_line, sizeof(log_line), "%s", line);
}

static void sweep_times(struct pm_sweep *sweep, uint32_t count)
{
	static int64_t seconds;
	struct pm_request request;

	while (count--) {
		struct pm_time now = { ++seconds * 1000000, 0 };

		now.wall_ms = EPOCH_MS + seconds * 1000;
		expect(pm_sweep_begin(sweep, now), "a sweep begins");
		while (pm_sweep_next(sweep, now, &request)) {
			answer(request.mad);
			pm_sweep_on_reply(sweep, now, request.mad, PM_MAD_SIZE);
		}
	}
}

static struct pm_db *one_port(void)
{
	struct pm_topology topology = { 0 };
	struct pm_db *db = pm_db_create();

	pm_topology_add_node(&topology, 1, PM_NODE_SWITCH, "leaf");
	pm_topology_add_port(&topology, &(struct pm_topology_port){ .guid = 1,
								    .peer_guid = 1,
								    .link.state = PM_LINK_ACTIVE,
								    .lid = 1,
								    .number = 1,
								    .peer_number = 1 });
	expect(db && pm_db_apply(db, &topology, false, EPOCH_MS), "the topology is taken");
	pm_topology_free(&topology);
	return db;
}

static struct pm_db *restarted(const struct pm_db *db)
{
	struct pm_db *next = pm_db_create();
	struct pm_error error;
	FILE *file = tmpfile();

	expect(file && pm_snapshot_write(file, db) && !fseek(file, 0, SEEK_SET),
	       "the state is saved");

	struct pm_db *saved = pm_snapshot_read(file, &error);

	expect(next && saved && pm_inherit(next, saved, EPOCH_MS, false), "the state is read");
	fclose(file);
	return next;
}

static void expect_in(const struct pm_db *db, const char *format, const char *text)
{
	struct pm_error error;
	char *dump = NULL;
	size_t size;
	FILE *out = open_memstream(&dump, &size);

	pm_format_find(format, &error)->write(out, db);
	fclose(out);
	if (!strstr(dump, text))
		errx(EXIT_FAILURE, "%s lacks %s:\n%s", format, text, dump);
	free(dump);
}

static void expect_outputs(const struct pm_db *db)
{
	expect_in(db, "json",
		  "\"xmit_flow\":4294967300,\"rcv_flow\":9,\"new_err\":12,\"recent_new_err\":12}");
	expect_in(db, "json", "\"lower_bound\":[\"xmit_flow\"]");
	/* Only the counter whose class says so is an error, and none has become an alert. */
	expect_in(db, "json", "\"alerts\":[],\"recent_flaps\":0,\"recent_errors\":12,");
	expect_in(db, "csv", ",xmit_flow,rcv_flow,new_err,recent_new_err\n");
	expect_in(db, "prometheus",
		  "_port_receive_flow_total{guid=\"0x0000000000000001\",port=\"1\"} 9\n");
	expect_in(db, "mach", "\tmulticast_rcv_pkts\n");
}

int main(void)
{
	struct pm_config config;
	struct pm_event_log log = { .config = &config, .write = keep_line };
	struct pm_observer observer = { pm_event_log_read, &log };
	struct pm_db *db = one_port();

	pm_config_defaults(&config);

	struct pm_sweep *sweep = pm_sweep_create(db, &config, &observer, 1);

	pm_sweep_set_policy(sweep, PM_CLEAR_AT_ONCE);
	sweep_times(sweep, 1);
	device.flow_gets = 0;
	sweep_times(sweep, 10);
	expect(device.flow_gets == 5, "the attribute is read at every other sweep");

	device.flow[0] = UINT32_MAX;
	device.flow[1] = 9;
	device.new_errors = 12;
	sweep_times(sweep, 2);
	expect(device.sets == 1 && !device.flow[0] && device.flow[1],
	       "only the full counter is cleared");
	expect(strstr(log_line, "ERR 543E: new_err : 12 :"), "the new error is logged");
	device.flow[0] = 5;
	sweep_times(sweep, 2);
	db->stat[PM_STAT_BOUND] = db->stat[PM_STAT_ENABLED] = true;
	expect_outputs(db);

	struct pm_db *next = restarted(db);

	next->stat[PM_STAT_BOUND] = next->stat[PM_STAT_ENABLED] = next->stat[PM_STAT_SWEEPS] = 1;
	expect_outputs(next);
	pm_sweep_destroy(sweep);
	pm_db_destroy(db);
	pm_db_destroy(next);
	return EXIT_SUCCESS;
}
