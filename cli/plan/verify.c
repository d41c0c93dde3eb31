/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf verify": where the fabric differs from its plan, as a list to walk the floor with. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/health/verdict.h"

#include "../common/command.h"
#include "compare.h"
#include "plan_file.h"

#define EXIT_MISMATCH 2

static const struct option_spec option_expect = { "expect", "RATE",
						  "the least width and speed, such as 4xHDR" };

static const char *const kind_names[MISMATCH_KINDS] = { "missing", "extra", "miswired", "slow" };

struct verification {
	const struct pm_db *db;
	struct plan plan;
	struct comparison comparison;
};

struct row {
	const struct pm_db *db;
	const struct mismatch *mismatch;
};

static bool each_mismatch(const void *source, pm_row_fn *visit, void *context)
{
	const struct verification *verification = source;
	const struct comparison *comparison = &verification->comparison;

	for (uint32_t i = 0; i < comparison->count; i++)
		visit(context, &(struct row){ verification->db, &comparison->mismatches[i] });
	return true;
}

static void place_fields(struct pm_records *records, const char *prefix, const struct place *place)
{
	records->prefix = prefix;
	pm_field_text(records, "name", place->name && *place->name ? place->name : NULL);
	pm_field_guid(records, "guid", place->guid);
	pm_field_number(records, "port", place->port, place->port);
}

/* The fabric may remember a switch that is absent. */
static struct pm_label_text label_of(const struct pm_db *db, const struct place *place)
{
	const struct pm_node *node =
		place->guid && place->port ? pm_db_find(db, place->guid) : NULL;

	return node ? pm_port_label(node, place->port) : pm_label_text(place->planned_label);
}

static void label_field(struct pm_records *records, const char *prefix, const struct pm_db *db,
			const struct place *place)
{
	struct pm_label_text label = label_of(db, place);

	records->prefix = prefix;
	pm_field_text(records, "label", *label.text ? label.text : NULL);
}

static void rate_fields(struct pm_records *records, const char *prefix, struct rate rate)
{
	records->prefix = prefix;
	pm_field_number(records, "width", rate.lanes, rate.lanes);
	pm_field_text(records, "speed", rate.speed ? pm_speed_name(rate.speed) : NULL);
}

static void mismatch_fields(struct pm_records *records, const void *item)
{
	const struct row *row = item ? item : &(struct row){ NULL, &(struct mismatch){ 0 } };
	const struct mismatch *mismatch = row->mismatch;

	pm_field_text(records, "finding", kind_names[mismatch->kind]);
	place_fields(records, NULL, &mismatch->at);
	place_fields(records, "peer_", &mismatch->found);
	place_fields(records, "expected_", &mismatch->expected);
	rate_fields(records, NULL, mismatch->found_rate);
	rate_fields(records, "expected_", mismatch->expected_rate);
	pm_field_boolean(records, "absent", mismatch->expected.name && !mismatch->expected.node);
	label_field(records, NULL, row->db, &mismatch->at);
	label_field(records, "peer_", row->db, &mismatch->found);
	label_field(records, "expected_", row->db, &mismatch->expected);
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
	if (!place->name)
		return pm_short_text("-");

	const struct pm_node *known = pm_db_find(db, place->guid);
	bool needs_guid =
		known ? known->flags & PM_NODE_NAME_SHARED || !*place->name : place->guid != 0;
	int size = pm_text_fit(place->name, 200);
	struct pm_short_text name = needs_guid ?
					    pm_short_text("%.*s%s0x%016" PRIx64, size, place->name,
							  *place->name ? " " : "", place->guid) :
					    pm_short_text("%.*s", size, place->name);
	struct pm_label_text label = label_of(db, place);

	if (!place->port)
		return pm_short_text("%s:%s%s", name.text, label.text, remark_on(place));
	if (*label.text)
		return pm_short_text("%s:%u (panel %s)%s", name.text, place->port, label.text,
				     remark_on(place));
	return pm_short_text("%s:%u%s", name.text, place->port, remark_on(place));
}

static enum pm_tone mismatch_cells(struct pm_short_text *cells, const void *item)
{
	const struct row *row = item;
	const struct mismatch *mismatch = row->mismatch;

	cells[0] = pm_short_text("%s", kind_names[mismatch->kind]);
	cells[1] = place_text(row->db, &mismatch->at);
	cells[2] = place_text(row->db, &mismatch->found);
	cells[3] = place_text(row->db, &mismatch->expected);
	if (mismatch->kind == MISMATCH_SLOW) {
		cells[2] = pm_short_text("%s at %s", cells[2].text,
					 rate_text(mismatch->found_rate).text);
		cells[3] = rate_text(mismatch->expected_rate);
	}
	return PM_TONE_PLAIN;
}

static const struct pm_rows mismatch_rows = {
	.each = each_mismatch,
	.fields = mismatch_fields,
	.cells = mismatch_cells,
	/* PM_WORDS never shortens a name, which someone must find in the machine room. */
	.columns = { { "FINDING", PM_WORDS },
		     { "PORT", PM_WORDS },
		     { "FOUND", PM_WORDS },
		     { "EXPECTED", PM_WORDS } },
};

static void write_summary(FILE *out, const struct comparison *comparison)
{
	const uint32_t *of_kind = comparison->of_kind;
	const char *separator = ":";

	fprintf(out, "%" PRIu32 " of %" PRIu32 " cables as planned", comparison->as_planned,
		comparison->planned);
	for (uint32_t kind = 0; kind < MISMATCH_KINDS; kind++) {
		if (!of_kind[kind])
			continue;
		fprintf(out, "%s %" PRIu32 " %s", separator, of_kind[kind], kind_names[kind]);
		separator = ",";
	}
	fputs(".\n", out);
	if (comparison->unrated)
		fprintf(out, "The width and speed of %" PRIu32 " were not checked: see --expect.\n",
			comparison->unrated);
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

/* Old cabling could hide a change, and with no cabling at all every cable would be missing. */
static bool knows_cabling(const struct source *source, const struct pm_db *db,
			  struct pm_error *error)
{
	const char *why = source->file ? NULL : pm_why_not_sweeping(db);

	if (why)
		return pm_fail(error, "%s, so its cabling may be out of date", why);
	return db->node_count || pm_fail(error, "the manager has not seen the fabric");
}

static void release(void *thing)
{
	struct verification *verification = thing;

	free(verification->comparison.mismatches);
	plan_free(&verification->plan);
}

static bool query_verify(const struct request *request, struct result *result)
{
	struct verification *verification = result_allocate(result, 1, sizeof(*verification));
	struct pm_error *error = &result->error;
	struct rate expect = { 0 };

	if (!verification)
		return false;
	result_keep(result, verification, release);
	verification->plan =
		(struct plan){ .path = request->operand[0], .messages = result->notes.stream };
	if (!parse_expect(request_option(request, &option_expect), &expect, error) ||
	    !load_plan(&verification->plan, error))
		return false;

	const struct pm_db *db = verification->db = result_load(result);

	if (!db || !knows_cabling(&request->source, db, error) ||
	    !plan_compare(&verification->comparison, &verification->plan, db, expect,
			  request->operand[1], error))
		return false;
	result->rows = mismatch_rows;
	result->rows.source = verification;
	write_summary(result->below.stream, &verification->comparison);
	result->status = verification->comparison.count ? EXIT_MISMATCH : EXIT_SUCCESS;
	return true;
}

const struct command verify_command = {
	.name = "verify",
	.operands = "PLAN [PATTERN[:PORT]]",
	.summary = "list the cables that are missing, extra, miswired or slow",
	.more = "PLAN is a CSV file with the columns name, port, peer_name and peer_port, and\n"
		"optionally width and speed, or with headings that mean the same; a topology file\n"
		"of ibdm; the output of ibnetdiscover or iblinkinfo; or a snapshot. \"-\" is\n"
		"standard input. With a pattern, only those nodes' cables are compared.\n"
		"Exits 0 if all is as planned, 2 with mismatches and 3 on an error.\n",
	.query = query_verify,
	.options = OPTIONS(&option_expect, ANY_SOURCE),
	.outputs = RECORDS,
	.monitors = true,
};
