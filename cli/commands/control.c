/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The commands that steer the manager, or ask about it. */
#include <stdlib.h>

#include "osmperfmgr/report/status_text.h"
#include "osmperfmgr/state/snapshot.h"

#include "../common/command.h"

#define SWEEP_WAIT_TIMEOUT_MS 600000

static const struct option_spec option_wait = { "wait", NULL, "return when the sweep has ended" };

static int run(const struct source *source, const char *line, struct pm_error *error)
{
	return source_run(source, line, stdout, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_enable(const struct request *request, struct pm_error *error)
{
	int status = run(&request->source, "enable", error);

	if (status == EXIT_SUCCESS)
		puts("Enabled until opensm restarts (or osmperfd does). \"perfmgr TRUE\" makes it last.");
	return status;
}

static int run_by_name(const struct request *request, struct pm_error *error)
{
	return run(&request->source, request->command->name, error);
}

static int run_sweep(const struct request *request, struct pm_error *error)
{
	struct source source = request->source;
	bool wait = request_option(request, &option_wait);

	if (wait && !source.timeout_ms)
		source.timeout_ms = SWEEP_WAIT_TIMEOUT_MS;
	return run(&source, wait ? "sweep wait" : "sweep", error);
}

static void status_fields(struct pm_records *records, const void *item)
{
	const uint64_t *stat = item;

	for (uint32_t id = 0; id < PM_STATS; id++) {
		const char *key = pm_stats[id].name;
		uint64_t value = stat ? stat[id] : 0;

		if (!key)
			continue;
		if (pm_stats[id].type == PM_AS_BOOLEAN)
			pm_field_boolean(records, key, value);
		else if (pm_stats[id].type == PM_AS_GUID)
			pm_field_guid(records, key, value);
		else if (pm_stats[id].type == PM_AS_VERSION)
			pm_field_text(records, key, value ? pm_version_text(value).text : NULL);
		else if (pm_stats[id].type == PM_AS_ROLE)
			pm_field_text(records, key, pm_role_name(value));
		else
			pm_field_number(records, key, value || pm_stats[id].type != PM_AS_TIME,
					value);
	}
}

static void write_saved_status(FILE *out, const uint64_t *stat)
{
	pm_status_line(out, "saved", "%s", pm_human_time(stat[PM_STAT_TAKEN_MS]).text);
	pm_status_line(out, "state", "%s", stat[PM_STAT_ENABLED] ? "Enabled" : "Disabled");
	pm_status_line(out, "sweep time", "%s", pm_duration_text(stat[PM_STAT_PERIOD_MS]).text);
	pm_status_write(out, stat);
}

static bool query_status(const struct request *request, struct result *result)
{
	const struct pm_db *db = request->db;

	if (request->output == OUTPUT_TABLE && !request->source.file)
		return source_run(&request->source, "status", result->above.stream, &result->error);
	if (!db)
		db = result_keep_db(result, source_load_status(&request->source, &result->error));
	if (!db)
		return false;
	if (request->output == OUTPUT_TABLE) {
		write_saved_status(result->above.stream, db->stat);
		pm_status_write_sms(result->above.stream, db);
	}
	result->rows = (struct pm_rows){ .source = db->stat,
					 .each = pm_only_row,
					 .fields = status_fields };
	return true;
}

static int run_snapshot(const struct request *request, struct pm_error *error)
{
	struct pm_db *db;
	bool written;

	if (request->on_terminal) {
		pm_fail(error, "a snapshot is binary: redirect it to a file");
		return EXIT_USAGE;
	}
	db = source_load(&request->source, error);
	if (!db)
		return EXIT_FAILURE;
	if (source_warning(&request->source, db))
		fprintf(stderr, "osmperf: %s\n", source_warning(&request->source, db));
	written = pm_snapshot_write(stdout, db) || pm_fail(error, "cannot write the output: %m");
	pm_db_destroy(db);
	return written ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command snapshot_command = {
	.name = "snapshot",
	.summary = "write the present state to stdout, for --file and diff",
	.run = run_snapshot,
	.options = OPTIONS(LIVE),
};

const struct command status_command = {
	.name = "status",
	.summary = "show the manager's state and figures",
	.query = query_status,
	.options = OPTIONS(ANY_SOURCE),
	.outputs = RECORDS,
};

const struct command enable_command = {
	.name = "enable",
	.summary = "start sweeping, until opensm restarts",
	.run = run_enable,
	.options = OPTIONS(LIVE),
};

const struct command disable_command = {
	.name = "disable",
	.summary = "stop sweeping, and keep the totals",
	.run = run_by_name,
	.options = OPTIONS(LIVE),
};

const struct command sweep_command = {
	.name = "sweep",
	.summary = "read the counters now",
	.more = "With --wait, the default timeout is 10m; the manager gives up after 5m.\n",
	.run = run_sweep,
	.options = OPTIONS(&option_wait, LIVE),
};

const struct command reload_command = {
	.name = "reload",
	.summary = "read the settings file again, and say what changed",
	.run = run_by_name,
	.options = OPTIONS(LIVE),
};
