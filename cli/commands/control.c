/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The commands that steer the manager, or ask about it. */
#include "commands.h"

#include <stdlib.h>
#include <unistd.h>

#include "osmperfmgr/db/snapshot.h"
#include "osmperfmgr/report/status_text.h"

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

static int run_disable(const struct request *request, struct pm_error *error)
{
	return run(&request->source, "disable", error);
}

static int run_reload(const struct request *request, struct pm_error *error)
{
	return run(&request->source, "reload", error);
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
		else if (pm_stats[id].type == PM_AS_ROLE)
			pm_field_text(records, key, pm_role_name(value));
		else
			pm_field_number(records, key, value || pm_stats[id].type != PM_AS_TIME,
					value);
	}
}

static int run_status(const struct request *request, struct pm_error *error)
{
	struct pm_records records;
	struct pm_db *db;

	if (request->output == OUTPUT_TABLE && !request->source.file)
		return run(&request->source, "status", error);
	db = source_load_status(&request->source, error);
	if (!db)
		return EXIT_FAILURE;
	if (request->output == OUTPUT_TABLE) {
		pm_status_line(stdout, "saved", "%s",
			       pm_human_time(db->stat[PM_STAT_TAKEN_MS]).text);
		pm_status_line(stdout, "state", "%s",
			       db->stat[PM_STAT_ENABLED] ? "Enabled" : "Disabled");
		pm_status_line(stdout, "sweep time", "%s",
			       pm_duration_text(db->stat[PM_STAT_PERIOD_MS]).text);
		pm_status_write(stdout, db->stat);
	} else {
		pm_records_begin(&records, stdout, request_syntax(request), status_fields);
		pm_records_add(&records, db->stat);
		pm_records_end(&records);
	}
	pm_db_destroy(db);
	return EXIT_SUCCESS;
}

static int run_snapshot(const struct request *request, struct pm_error *error)
{
	struct pm_db *db;
	bool written;

	if (isatty(STDOUT_FILENO)) {
		pm_fail(error, "a snapshot is binary: redirect it to a file");
		return EXIT_USAGE;
	}
	db = source_load(&request->source, error);
	warn_if_idle(&request->source, db);
	if (!db)
		return EXIT_FAILURE;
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
	.run = run_status,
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
	.run = run_disable,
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
	.run = run_reload,
	.options = OPTIONS(LIVE),
};
