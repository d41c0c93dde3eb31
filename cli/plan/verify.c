/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf verify": where the fabric differs from its plan, as a list to walk the floor with. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/health/verdict.h"

#include "../common/command.h"
#include "../terminal/table.h"
#include "compare.h"
#include "plan_file.h"

enum { AS_PLANNED = 0, HAS_FINDINGS = 2, NOT_COMPARED = 3 };

static const struct option_spec option_expect = { "expect", "RATE",
						  "the least width and speed, such as 4xHDR" };

static const char *const kind_names[FINDING_KINDS] = { "missing", "extra", "miswired", "slow" };

/* As words, names are never shortened: each must be found on a label. */
static const struct pm_column columns[] = {
	{ "FINDING", PM_WORDS },
	{ "PORT", PM_WORDS },
	{ "FOUND", PM_WORDS },
	{ "EXPECTED", PM_WORDS },
};

static void place_fields(struct pm_records *records, const char *prefix, const struct place *place)
{
	records->prefix = prefix;
	pm_field_text(records, "name", place->name && *place->name ? place->name : NULL);
	pm_field_guid(records, "guid", place->guid);
	pm_field_number(records, "port", place->port, place->port);
}

static void rate_fields(struct pm_records *records, const char *prefix, struct rate rate)
{
	records->prefix = prefix;
	pm_field_number(records, "width", rate.lanes, rate.lanes);
	pm_field_text(records, "speed", rate.speed ? pm_speed_name(rate.speed) : NULL);
}

static void finding_fields(struct pm_records *records, const void *item)
{
	const struct finding *finding = item ? item : &(struct finding){ 0 };

	pm_field_text(records, "finding", kind_names[finding->kind]);
	place_fields(records, NULL, &finding->at);
	place_fields(records, "peer_", &finding->found);
	place_fields(records, "expected_", &finding->expected);
	rate_fields(records, NULL, finding->found_rate);
	rate_fields(records, "expected_", finding->expected_rate);
	pm_field_boolean(records, "absent", finding->expected.port && !finding->expected.node);
}

static void write_records(const struct comparison *comparison, enum pm_syntax syntax)
{
	struct pm_records records;

	pm_records_begin(&records, stdout, syntax, finding_fields);
	for (uint32_t i = 0; i < comparison->count; i++)
		pm_records_add(&records, &comparison->findings[i]);
	pm_records_end(&records);
}

static const char *remark_on(const struct place *place)
{
	if (!place->node)
		return " (absent)";
	/* Of a host, only the ports that have had a cable are known. */
	return place->node->type == PM_NODE_SWITCH && place->port > place->node->last_number ?
		       " (no such port)" :
		       "";
}

static struct pm_short_text place_text(const struct pm_db *db, const struct place *place)
{
	if (!place->port)
		return pm_short_text("-");

	const struct pm_node *known = pm_db_find(db, place->guid);
	bool in_doubt =
		known ? known->flags & PM_NODE_NAME_SHARED || !*place->name : place->guid != 0;
	int size = pm_text_fit(place->name, 200);
	struct pm_short_text name = in_doubt ?
					    pm_short_text("%.*s%s0x%016" PRIx64, size, place->name,
							  *place->name ? " " : "", place->guid) :
					    pm_short_text("%.*s", size, place->name);

	return pm_short_text("%s:%u%s", name.text, place->port, remark_on(place));
}

static void add_row(struct table *table, const struct pm_db *db, const struct finding *finding)
{
	struct pm_short_text cells[PM_ARRAY_SIZE(columns)] = {
		pm_short_text("%s", kind_names[finding->kind]),
		place_text(db, &finding->at),
		place_text(db, &finding->found),
		place_text(db, &finding->expected),
	};

	if (finding->kind == FINDING_SLOW) {
		cells[2] = pm_short_text("%s at %s", cells[2].text,
					 rate_text(finding->found_rate).text);
		cells[3] = rate_text(finding->expected_rate);
	}
	table_add(table, cells, TONE_PLAIN);
}

static void write_summary(const struct comparison *comparison)
{
	const uint32_t *of_kind = comparison->of_kind;
	const char *separator = ":";

	printf("%" PRIu32 " of %" PRIu32 " cables as planned",
	       comparison->planned - (comparison->count - of_kind[FINDING_EXTRA]),
	       comparison->planned);
	for (uint32_t kind = 0; kind < FINDING_KINDS; kind++) {
		if (!of_kind[kind])
			continue;
		printf("%s %" PRIu32 " %s", separator, of_kind[kind], kind_names[kind]);
		separator = ",";
	}
	puts(".");
	if (comparison->unrated)
		printf("The width and speed of %" PRIu32 " were not checked: see --expect.\n",
		       comparison->unrated);
}

static bool write_table(const struct pm_db *db, const struct comparison *comparison,
			struct pm_error *error)
{
	struct table table;

	table_begin(&table, columns, PM_ARRAY_SIZE(columns));
	for (uint32_t i = 0; i < comparison->count; i++)
		add_row(&table, db, &comparison->findings[i]);
	if (!table_end(&table, error))
		return false;
	write_summary(comparison);
	return true;
}

static bool parse_expect(const char *text, struct rate *expect, struct pm_error *error)
{
	return !text || (*text && rate_parse(expect, text)) ||
	       pm_fail(error, "--expect takes a width, a speed or both, such as 4xHDR, not \"%s\"",
		       text);
}

static bool load_plan(struct plan *plan, struct pm_error *error)
{
	if (!strcmp(plan->path, "-")) {
		plan->path = "standard input";
		return plan_read(plan, stdin, error);
	}

	FILE *in = fopen(plan->path, "re");

	if (!in)
		return pm_fail(error, "cannot open %s: %m", plan->path);

	bool done = plan_read(plan, in, error);

	fclose(in);
	return done;
}

/* Old cabling could pass a fabric that has changed since, and none would fail every cable. */
static bool knows_cabling(const struct source *source, const struct pm_db *db,
			  struct pm_error *error)
{
	const char *why = source->file ? NULL : pm_why_not_sweeping(db);

	if (why)
		return pm_fail(error, "%s, so its cabling may be out of date", why);
	return db->node_count || pm_fail(error, "the manager has not seen the fabric");
}

static int compare(const struct request *request, struct plan *plan, struct rate expect,
		   struct pm_error *error)
{
	struct pm_db *db = source_load(&request->source, error);
	struct comparison comparison = { 0 };
	bool done = db && knows_cabling(&request->source, db, error) &&
		    plan_compare(&comparison, plan, db, expect, error);

	if (done && request->output == OUTPUT_TABLE) {
		pm_db_mark_shared_names(db);
		done = write_table(db, &comparison, error);
	} else if (done) {
		write_records(&comparison, request_syntax(request));
	}
	free(comparison.findings);
	pm_db_destroy(db);
	if (!done)
		return NOT_COMPARED;
	return comparison.count ? HAS_FINDINGS : AS_PLANNED;
}

static int run_verify(const struct request *request, struct pm_error *error)
{
	struct plan plan = { .path = request->operand[0], .messages = stderr };
	struct rate expect = { 0 };
	int status = NOT_COMPARED;

	if (parse_expect(request_option(request, &option_expect), &expect, error) &&
	    load_plan(&plan, error))
		status = compare(request, &plan, expect, error);
	plan_free(&plan);
	return status;
}

const struct command verify_command = {
	.name = "verify",
	.operands = "PLAN",
	.summary = "list the cables that are missing, extra, miswired or slow",
	.more = "PLAN is a CSV file with the columns name, port, peer_name and peer_port, and\n"
		"optionally width and speed; the output of ibnetdiscover, also with -p; or a\n"
		"snapshot. \"-\" is standard input.\n"
		"Exits 0 if all is as planned, 2 with findings and 3 on an error.\n",
	.run = run_verify,
	.options = OPTIONS(&option_expect, ANY_SOURCE),
	.outputs = RECORDS,
	.monitors = true,
	.least_operands = 1,
	.most_operands = 1,
};
