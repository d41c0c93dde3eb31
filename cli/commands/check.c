/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf check": a monitoring plugin's verdict, then one line for each alert. */
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/health/alert_text.h"
#include "osmperfmgr/health/silences.h"
#include "osmperfmgr/health/verdict.h"

#include "../common/command.h"

/* With the first line and the last, a screenful. Monitoring systems cut longer output. */
#define GLANCE_LIMIT 20

static const char *const headings[] = { "OK", "WARNING", "CRITICAL", "UNKNOWN" };

struct report {
	const struct pm_db *db;
	struct pm_judgement verdict;
	char *status;	/* the manager's text, which has the causes of its problems; or NULL */
	uint32_t shown; /* of the alerts */
};

struct alert {
	const struct pm_active_alert *is;
	struct pm_port_view view;
	struct pm_silence silence;
	char description[PM_LOG_LINE_SIZE];
};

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

static bool each_alert(const void *source, pm_row_fn *visit, void *context)
{
	const struct report *report = source;
	struct alert alert;

	for (uint32_t i = 0; i < report->shown; i++) {
		look_up(&alert, report, i);
		visit(context, &alert);
	}
	return true;
}

/* A monitoring system reads whatever follows a "|" as figures. */
static void write_without_bars(FILE *out, const char *text)
{
	for (; *text; text++)
		fputc(*text == '|' ? '/' : *text, out);
}

static void write_verdict(FILE *out, const struct pm_judgement *verdict)
{
	fprintf(out, "%s - ", headings[verdict->severity]);
	if (verdict->unknown)
		fprintf(out, "%s; ", verdict->unknown);
	fprintf(out, "%u alert%s, ", verdict->active, verdict->active == 1 ? "" : "s");
	if (verdict->silenced)
		fprintf(out, "%u silenced, ", verdict->silenced);
	fprintf(out, "%u of %u ports stale", verdict->stale, verdict->polled);
	if (verdict->inactive)
		fprintf(out, ", %u not active", verdict->inactive);
	if (verdict->down) {
		fprintf(out, ", %u cable%s down at ", verdict->down, verdict->down == 1 ? "" : "s");
		write_without_bars(out, verdict->down_hosts);
	}
	fprintf(out, " | alerts=%u stale_ports=%u\n", verdict->active, verdict->stale);
}

static void alert_line(struct pm_footnote *note, const void *row)
{
	const struct alert *alert = row;
	const struct pm_silence *silence = &alert->silence;
	FILE *out = note->out;

	fprintf(out, "%s: ",
		alert->is->silenced ? "SILENCED" : headings[pm_severity_of(PM_BIT(alert->is->id))]);
	write_without_bars(out, alert->description);
	if (alert->is->silenced)
		fprintf(out, " : %s", pm_human_until(silence->until_ms).text);
	if (*silence->reason) {
		fputs(" : ", out);
		write_without_bars(out, silence->reason);
	}
	fputc('\n', out);
}

static void count_the_rest(FILE *out, const struct pm_judgement *verdict, uint32_t shown)
{
	uint32_t rest = verdict->active + verdict->silenced - shown, of_kind[PM_ALERTS] = { 0 };
	const char *separator = ": ";

	if (!rest)
		return;
	fprintf(out, "... and %u more", rest);
	for (uint32_t i = shown; i < verdict->active; i++)
		of_kind[verdict->alerts[i].id]++;
	for (uint32_t id = 0; id < PM_ALERTS; id++) {
		if (!of_kind[id])
			continue;
		fprintf(out, "%s%u %s", separator, of_kind[id], pm_alert_name(id));
		separator = ", ";
	}
	if (verdict->silenced)
		fprintf(out, "%s%u silenced", separator, PM_MIN(verdict->silenced, rest));
	fputs(". \"--limit 0\" lists them all.\n", out);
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
	if (PM_BIT(is->id) & PM_BER_ALERTS)
		pm_field_ratio(records, "value", pm_alert_rate(view->db, view->port, is->id));
	else
		pm_field_number(records, "value", true, is->value);
	pm_field_text(records, "node_type", pm_node_type_name(view->node->type));
	pm_field_boolean(records, "silenced", is->silenced);
}

/* JSON and CSV have only alerts, so any other reason for the exit status is given as the error. */
static void explain_status(const struct pm_judgement *verdict, struct pm_error *error)
{
	if (verdict->unknown)
		pm_fail(error, "%s", verdict->unknown);
	else if (verdict->down)
		pm_fail(error, "cables are down at %s", verdict->down_hosts);
	else if (verdict->stale)
		pm_fail(error, "stale ports: %u", verdict->stale);
	else if (verdict->inactive)
		pm_fail(error, "ports that are up but not active: %u", verdict->inactive);
}

static bool judge(struct report *report, const struct request *request, struct result *result)
{
	const struct pm_db *db = report->db = result_load(result);
	const char *pattern = request->operand[0];
	char unmatched[PM_NAME_MAX + 1] = "";
	uint8_t *chosen =
		db && pattern ? pm_choose_and_check(db, pattern, unmatched, &result->error) : NULL;

	result_keep(result, chosen, free);
	if (!db || (pattern && !chosen))
		return false;
	if (!pm_judge(&report->verdict, db, chosen, source_why_too_old(&request->source, db)))
		return pm_fail(&result->error, "out of memory");
	result_keep(result, report->verdict.alerts, free);
	/* The verdict covers only what matched, so a mistyped host must not seem to be healthy. */
	if (*unmatched)
		result_note(result, "nothing matches \"%s\"", unmatched);
	return true;
}

static bool query_check(const struct request *request, struct result *result)
{
	struct report *report = result_allocate(result, 1, sizeof(*report));
	bool table = request->output == OUTPUT_TABLE;
	FILE *above = result->above.stream;

	if (!report || !judge(report, request, result)) {
		/* A monitoring system shows only the output. */
		if (table) {
			fprintf(above, "%s - ", headings[PM_UNKNOWN]);
			write_without_bars(above, result->error.text);
			fputc('\n', above);
			*result->error.text = '\0';
		}
		return false;
	}

	const struct pm_judgement *verdict = &report->verdict;
	uint32_t count = verdict->active + verdict->silenced;
	uint32_t limit = request->has_limit || !table ? request->limit : GLANCE_LIMIT;

	report->shown = limit ? PM_MIN(limit, count) : count;
	if (!request->operand[0] && pm_problem_subjects(report->db))
		report->status = result_keep(result, read_status(&request->source), free);
	write_verdict(above, verdict);
	count_the_rest(result->below.stream, verdict, report->shown);
	if (!table)
		explain_status(verdict, &result->error);
	result->status = (int)verdict->severity;
	result->rows = (struct pm_rows){
		.source = report, .each = each_alert, .fields = alert_fields, .notes = alert_line
	};
	return true;
}

const struct command check_command = {
	.name = "check",
	.operands = "[PATTERN[:PORT]]",
	.summary = "list the active alerts, as a monitoring plugin",
	.more = "Exits 0 (OK), 1 (WARNING), 2 (CRITICAL) or 3 (UNKNOWN).\n"
		"The text stops at 20 alerts, and counts the rest, unless --limit is given.\n",
	.query = query_check,
	.options = OPTIONS(&option_limit, ANY_SOURCE),
	.outputs = RECORDS,
	.monitors = true,
};
