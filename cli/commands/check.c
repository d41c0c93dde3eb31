/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf check": a monitoring plugin's verdict, then one line for each alert. */
#include "commands.h"

#include <stdlib.h>
#include <time.h>

#include "osmperfmgr/db/selection.h"
#include "osmperfmgr/health/alert_text.h"
#include "osmperfmgr/health/silences.h"
#include "osmperfmgr/health/verdict.h"

#include "../common/heap.h"

/* A state file may be this much older, since it is saved only every state_interval. */
#define SAVE_ALLOWANCE_MS 300000
#define FRESH_PERIODS 3

/* With the first line and the last, a screenful. Monitoring systems cut longer output. */
#define GLANCE_LIMIT 20

static const char *const headings[] = { "OK", "WARNING", "CRITICAL", "UNKNOWN" };

struct report {
	const struct pm_db *db;
	struct pm_judgement verdict;
	char *status; /* the manager's text, which has the causes of its problems; or NULL */
	char unmatched[PM_NAME_MAX + 1];
};

struct alert {
	const struct pm_active_alert *is;
	struct pm_port_view view;
	struct pm_silence silence;
	char description[PM_LOG_LINE_SIZE];
};

static const char *why_doubted(const struct source *source, const struct pm_db *db)
{
	uint64_t expiry_ms = db->stat[PM_STAT_TAKEN_MS] + SAVE_ALLOWANCE_MS +
			     FRESH_PERIODS * db->stat[PM_STAT_PERIOD_MS];

	return source->file && (uint64_t)time(NULL) * 1000 > expiry_ms ? "the saved state is old" :
									 NULL;
}

static char *read_status(const struct source *source)
{
	struct pm_error unused;
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	source_run(source, "status", out, &unused);
	fclose(out);
	return text;
}

static void describe_problem(struct alert *alert, const char *status)
{
	const char *subject = pm_subject_name(alert->is->subject);
	struct pm_short_text lead = pm_short_text(" : %s: ", subject);
	const char *problems = status ? strstr(status, "\nproblem ") : NULL;
	const char *found = problems ? strstr(problems, lead.text) : NULL;
	const char *cause = found ? found + strlen(lead.text) : "the manager's log has the cause";

	snprintf(alert->description, sizeof(alert->description), "%s : %s : %.*s",
		 pm_alert_name(alert->is->id), subject, (int)strcspn(cause, "\n"), cause);
}

static void look_up(struct alert *alert, const struct report *report, uint32_t index)
{
	const struct pm_active_alert *is = alert->is = &report->verdict.alerts[index];

	alert->view = pm_unknown_port;
	alert->silence = (struct pm_silence){ 0 };
	if (!is->node) {
		describe_problem(alert, report->status);
		return;
	}
	pm_port_view(&alert->view, report->db, is->node, is->port);
	pm_alert_describe(alert->description, report->db, &alert->view, is->id);
	if (is->silenced)
		pm_silence_find(&alert->silence, report->db, is->node,
				PM_BIT(is->id) & PM_NODE_ALERTS ? NULL : is->port, is->id);
}

/* A monitoring system reads whatever follows a "|" as figures. */
static void print_plain(const char *text)
{
	for (; *text; text++)
		putchar(*text == '|' ? '/' : *text);
}

static void print_heading(const struct pm_judgement *verdict)
{
	printf("%s - ", headings[verdict->severity]);
	if (verdict->unknown)
		printf("%s; ", verdict->unknown);
	printf("%u alert%s, ", verdict->active, verdict->active == 1 ? "" : "s");
	if (verdict->silenced)
		printf("%u silenced, ", verdict->silenced);
	printf("%u of %u ports stale", verdict->stale, verdict->polled);
	if (verdict->inactive)
		printf(", %u not active", verdict->inactive);
	printf(" | alerts=%u stale_ports=%u\n", verdict->active, verdict->stale);
}

static void print_alert(const struct alert *alert)
{
	const struct pm_silence *silence = &alert->silence;

	printf("%s: ",
	       alert->is->silenced ? "SILENCED" : headings[pm_severity_of(PM_BIT(alert->is->id))]);
	print_plain(alert->description);
	if (alert->is->silenced)
		printf(" : %s", pm_human_until(silence->until_ms).text);
	if (*silence->reason) {
		fputs(" : ", stdout);
		print_plain(silence->reason);
	}
	putchar('\n');
}

static void print_rest(const struct pm_judgement *verdict, uint32_t shown)
{
	uint32_t left[PM_ALERTS] = { 0 }, silenced = verdict->silenced;
	const char *separator = ": ";

	printf("... and %u more", verdict->active + silenced - shown);
	for (uint32_t i = shown; i < verdict->active; i++)
		left[verdict->alerts[i].id]++;
	for (uint32_t id = 0; id < PM_ALERTS; id++) {
		if (!left[id])
			continue;
		printf("%s%u %s", separator, left[id], pm_alert_name(id));
		separator = ", ";
	}
	if (silenced)
		printf("%s%u silenced", separator,
		       PM_MIN(silenced, verdict->active + silenced - shown));
	puts(". \"--limit 0\" lists them all.");
}

static void print_report(const struct report *report, uint32_t shown)
{
	const struct pm_judgement *verdict = &report->verdict;
	struct alert alert;

	print_heading(verdict);
	for (uint32_t i = 0; i < shown; i++) {
		look_up(&alert, report, i);
		print_alert(&alert);
	}
	if (shown < verdict->active + verdict->silenced)
		print_rest(verdict, shown);
}

static void alert_fields(struct pm_records *records, const void *item)
{
	const struct pm_active_alert none = { 0 };
	const struct alert *alert = item;
	const struct pm_active_alert *is = alert ? alert->is : &none;
	const struct pm_port_view *view = alert ? &alert->view : &pm_unknown_port;

	pm_field_text(records, "alert", pm_alert_name(is->id));
	pm_field_text(records, "severity", pm_severity_name(pm_severity_of(PM_BIT(is->id))));
	pm_fields_of_ends(records, view);
	pm_field_text(records, "description", alert ? alert->description : NULL);
	pm_field_number(records, "since_ms", is->since_ms, (uint64_t)is->since_ms);
	if (is->id == PM_ALERT_RAW_BER)
		pm_field_real(records, "value", view->raw_ber, 12);
	else
		pm_field_number(records, "value", true, is->value);
	pm_field_text(records, "node_type", pm_node_type_name(view->node->type));
	pm_field_boolean(records, "silenced", is->silenced);
}

static void write_records(const struct report *report, uint32_t shown, enum pm_syntax syntax,
			  struct pm_error *error)
{
	const struct pm_judgement *verdict = &report->verdict;
	struct pm_records records;
	struct alert alert;

	pm_records_begin(&records, stdout, syntax, alert_fields);
	for (uint32_t i = 0; i < shown; i++) {
		look_up(&alert, report, i);
		pm_records_add(&records, &alert);
	}
	pm_records_end(&records);
	if (verdict->unknown)
		pm_fail(error, "%s", verdict->unknown);
	else if (verdict->stale)
		pm_fail(error, "stale ports: %u", verdict->stale);
	else if (verdict->inactive)
		pm_fail(error, "ports that are up but not active: %u", verdict->inactive);
}

static bool judge(struct report *report, const struct request *request, struct pm_error *error)
{
	const char *pattern = request->operand[0];
	bool *chosen =
		pattern ? pm_select_and_check(report->db, pattern, report->unmatched, error) : NULL;

	if (pattern && !chosen)
		return false;

	bool done = pm_judge(&report->verdict, report->db, chosen,
			     why_doubted(&request->source, report->db));

	free(chosen);
	return done || pm_fail(error, "out of memory");
}

static void write_report(struct report *report, const struct request *request,
			 struct pm_error *error)
{
	bool table = request->output == OUTPUT_TABLE;
	uint32_t count = report->verdict.active + report->verdict.silenced;
	uint32_t limit = request->has_limit || !table ? request->limit : GLANCE_LIMIT;
	uint32_t shown = limit ? PM_MIN(limit, count) : count;

	if (pm_problem_subjects(report->db))
		report->status = read_status(&request->source);
	if (table)
		print_report(report, shown);
	else
		write_records(report, shown, request_syntax(request), error);
	/* The verdict is of the rest, and a slip of the hand must not pass for a healthy host. */
	if (*report->unmatched)
		fprintf(stderr, "osmperf: nothing matches \"%s\"\n", report->unmatched);
	free(report->status);
}

static int run_check(const struct request *request, struct pm_error *error)
{
	heap_prefer_huge_pages();

	struct pm_db *db = source_load_ports(&request->source, error);
	struct report report = { .db = db };
	int status = CHECK_UNKNOWN;

	if (db && judge(&report, request, error)) {
		write_report(&report, request, error);
		free(report.verdict.alerts);
		status = (int)report.verdict.severity;
	} else if (request->output == OUTPUT_TABLE) {
		printf("%s - ", headings[PM_UNKNOWN]);
		print_plain(error->text);
		putchar('\n');
		*error->text = '\0';
	}
	heap_keep_to_the_end(db);
	return status;
}

const struct command check_command = {
	.name = "check",
	.operands = "[PATTERN[:PORT]]",
	.summary = "list the active alerts, as a monitoring plugin",
	.more = "Exits 0 (OK), 1 (WARNING), 2 (CRITICAL) or 3 (UNKNOWN).\n"
		"The text stops at 20 alerts, and counts the rest, unless --limit is given.\n",
	.run = run_check,
	.options = OPTIONS(&option_limit, ANY_SOURCE),
	.outputs = RECORDS,
	.monitors = true,
	.most_operands = 1,
};
