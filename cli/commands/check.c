/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf check": a monitoring plugin's verdict, then one line for each active alert. */
#include "commands.h"

#include <time.h>

#include "osmperfmgr/health/alert_text.h"

/* A state file may be this much older, since it is saved only every state_interval. */
#define SAVE_ALLOWANCE_MS 300000
#define FRESH_PERIODS 3

static const char *const verdict_names[] = { "OK", "WARNING", "CRITICAL", "UNKNOWN" };

struct alert {
	const struct pm_db *db;
	struct pm_port_view view;
	uint32_t id;
};

struct tally {
	uint32_t critical, warnings;
	uint32_t fresh, stale; /* of the cabled ports that are polled */
};

typedef void alert_fn(void *context, const struct alert *alert);

static enum verdict severity(uint32_t id)
{
	return id == PM_ALERT_DEGRADED ? CHECK_WARNING : CHECK_CRITICAL;
}

static void for_each_alert(const struct pm_db *db, alert_fn *visit, void *context)
{
	struct alert alert = { .db = db };

	PM_FOR_EACH_NODE(node, db) {
		const struct pm_port *silent =
			node->flags & PM_NODE_ALERT ? pm_alert_port_of(db, node) : NULL;

		PM_FOR_EACH_PORT(port, db, node) {
			pm_set active = port == silent ? PM_BIT(PM_ALERT_SILENT) : 0;

			pm_port_view(&alert.view, db, node, port);
			active |= pm_port_listed(port) ? alert.view.alerts : 0;
			PM_FOR_EACH_BIT(id, active) {
				alert.id = id;
				visit(context, &alert);
			}
		}
	}
}

static void count_alert(void *context, const struct alert *alert)
{
	struct tally *tally = context;

	tally->critical += severity(alert->id) == CHECK_CRITICAL;
	tally->warnings += severity(alert->id) == CHECK_WARNING;
}

static struct tally take_tally(const struct pm_db *db)
{
	struct tally tally = { 0 };
	struct pm_port_view view;

	for_each_alert(db, count_alert, &tally);
	PM_FOR_EACH_NODE(node, db) {
		if (node->flags & (PM_NODE_ABSENT | PM_NODE_IGNORED))
			continue;
		PM_FOR_EACH_PORT(port, db, node) {
			if (!(port->flags & PM_PORT_LINKED))
				continue;
			pm_port_view(&view, db, node, port);
			tally.stale += view.stale;
			tally.fresh += !view.stale && view.age_ms >= 0;
		}
	}
	return tally;
}

/* Why the verdict cannot be OK even with no alert, or NULL. */
static const char *why_unknown(const struct source *source, const struct pm_db *db,
			       const struct tally *tally)
{
	uint64_t expiry_ms = db->stat[PM_STAT_TAKEN_MS] + SAVE_ALLOWANCE_MS +
			     FRESH_PERIODS * db->stat[PM_STAT_PERIOD_MS];

	if (source->file && (uint64_t)time(NULL) * 1000 > expiry_ms)
		return "the saved state is old";
	if (!db->stat[PM_STAT_ENABLED])
		return "the manager is disabled";
	if (!db->stat[PM_STAT_BOUND])
		return "the manager is not bound to its port";
	if (!db->stat[PM_STAT_SWEEPS])
		return "the manager has not finished a sweep";
	return tally->fresh ? NULL : "no port has fresh counters";
}

static enum verdict verdict_of(const struct tally *tally, bool unknown)
{
	if (tally->critical)
		return CHECK_CRITICAL;
	if (unknown)
		return CHECK_UNKNOWN;
	return tally->warnings || tally->stale ? CHECK_WARNING : CHECK_OK;
}

/* A monitoring system reads whatever follows a "|" as figures. */
static void print_plain(const char *text)
{
	for (; *text; text++)
		putchar(*text == '|' ? '/' : *text);
}

static void print_alert(void *context, const struct alert *alert)
{
	const enum verdict *wanted = context;
	char text[PM_LOG_LINE_SIZE];

	if (severity(alert->id) != *wanted)
		return;
	pm_alert_describe(text, alert->db, &alert->view, alert->id);
	printf("%s: ", verdict_names[*wanted]);
	print_plain(text);
	putchar('\n');
}

static void print_report(const struct pm_db *db, const struct tally *tally, const char *unknown)
{
	uint32_t alerts = tally->critical + tally->warnings;

	printf("%s - ", verdict_names[verdict_of(tally, unknown)]);
	if (unknown)
		printf("%s; ", unknown);
	printf("%u alert%s, %u of %u ports stale | alerts=%u stale_ports=%u\n", alerts,
	       alerts == 1 ? "" : "s", tally->stale, tally->stale + tally->fresh, alerts,
	       tally->stale);
	for (enum verdict wanted = CHECK_CRITICAL; alerts && wanted != CHECK_OK; wanted--)
		for_each_alert(db, print_alert, &wanted);
}

static void alert_fields(struct pm_records *records, const void *item)
{
	const struct alert blank = { .view = pm_unknown_port };
	const struct alert *alert = item ? item : &blank;
	char text[PM_LOG_LINE_SIZE] = "";

	if (item)
		pm_alert_describe(text, alert->db, &alert->view, alert->id);
	pm_field_text(records, "alert", pm_alert_name(alert->id));
	pm_field_text(records, "severity",
		      severity(alert->id) == CHECK_WARNING ? "warning" : "critical");
	pm_fields_of_ends(records, &alert->view);
	pm_field_text(records, "description", text);
}

static void add_alert(void *records, const struct alert *alert)
{
	pm_records_add(records, alert);
}

int command_check(const struct request *request, struct pm_error *error)
{
	struct pm_db *db = source_load(&request->source, error);
	struct pm_records records;
	struct tally tally;
	const char *unknown;

	if (!db) {
		if (request->output == OUTPUT_TABLE) {
			printf("%s - ", verdict_names[CHECK_UNKNOWN]);
			print_plain(error->text);
			putchar('\n');
			*error->text = '\0';
		}
		return CHECK_UNKNOWN;
	}
	tally = take_tally(db);
	unknown = why_unknown(&request->source, db, &tally);
	if (request->output == OUTPUT_TABLE) {
		print_report(db, &tally, unknown);
	} else {
		pm_records_begin(&records, stdout, request_syntax(request), alert_fields);
		for_each_alert(db, add_alert, &records);
		pm_records_end(&records);
		if (unknown)
			pm_fail(error, "%s", unknown);
		else if (tally.stale)
			pm_fail(error, "stale ports: %u", tally.stale);
	}
	pm_db_destroy(db);
	return (int)verdict_of(&tally, unknown);
}
