/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf diff": what each port counted between two saved states. */
#include "commands.h"

#include <stdlib.h>

#include "osmperfmgr/db/selection.h"
#include "osmperfmgr/report/footnotes.h"

#include "../terminal/table.h"
#include "growth.h"

static const struct pm_column columns[] = {
	{ "PORT", PM_NAMES },	{ "PEER", PM_NAMES },	    { "ERRORS", PM_FIGURES },
	{ "SENT", PM_FIGURES }, { "RECEIVED", PM_FIGURES }, { "WAIT", PM_FIGURES },
	{ "CHANGE", PM_WORDS },
};

struct row {
	uint64_t errors, words, guid;
	uint8_t number;
	bool notable; /* its change is something other than plain growth */
};

struct diff {
	struct pm_db *before, *after;
	bool *chosen_before, *chosen_after; /* per port; NULL where the pattern matches nothing */
	struct row *rows;
	uint32_t count;
};

static int most_growth_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->errors != b->errors)
		return a->errors > b->errors ? -1 : 1;
	if (a->notable != b->notable)
		return a->notable ? -1 : 1;
	if (a->words != b->words)
		return a->words > b->words ? -1 : 1;
	if (a->guid != b->guid)
		return a->guid < b->guid ? -1 : 1;
	return a->number - b->number;
}

static bool is_chosen(const struct pm_db *db, const bool *chosen, uint64_t guid, uint8_t number)
{
	const struct pm_node *node = chosen ? pm_db_find(db, guid) : NULL;
	const struct pm_port *port = node ? pm_node_port(db, node, number) : NULL;

	return port && chosen[port - db->ports];
}

static void consider(struct diff *diff, uint64_t guid, uint8_t number)
{
	const uint64_t *total;
	struct growth growth;

	if ((diff->chosen_before || diff->chosen_after) &&
	    !is_chosen(diff->before, diff->chosen_before, guid, number) &&
	    !is_chosen(diff->after, diff->chosen_after, guid, number))
		return;
	growth_measure(&growth, diff->before, diff->after, guid, number);
	total = growth.view.total;
	if (growth.change != CHANGE_NONE)
		diff->rows[diff->count++] = (struct row){
			.errors = pm_port_errors(&growth.view),
			.words = pm_capped_sum(total[PM_XMIT_DATA], total[PM_RCV_DATA]),
			.guid = guid,
			.number = number,
			.notable = growth.change != CHANGE_GREW,
		};
}

/* Makes rows for the ports of "db". Ports that are also in "done" have been handled already. */
static void gather(struct diff *diff, const struct pm_db *db, const struct pm_db *done)
{
	PM_FOR_EACH_NODE(node, db) {
		const struct pm_node *twin = done ? pm_db_find(done, node->guid) : NULL;

		for (uint32_t number = node->first_number; number <= node->last_number; number++)
			if (!twin || !pm_node_port(done, twin, number))
				consider(diff, node->guid, (uint8_t)number);
	}
}

static void measure_row(struct growth *growth, const struct diff *diff, uint32_t index)
{
	growth_measure(growth, diff->before, diff->after, diff->rows[index].guid,
		       diff->rows[index].number);
}

static void growth_fields(struct pm_records *records, const void *item)
{
	const struct growth blank = { .view = pm_unknown_port, .old = pm_unknown_port };
	const struct growth *growth = item ? item : &blank;
	const struct pm_port_view *old = &growth->old;

	pm_fields_of_ends(records, &growth->view);
	pm_field_text(records, "change", change_name(growth->change));
	pm_field_number(records, "interval_ms", growth->interval_ms >= 0,
			(uint64_t)growth->interval_ms);
	pm_fields_of_totals(records, &growth->view);
	pm_field_text(records, "previous_peer_name", old->peer_name);
	pm_field_guid(records, "previous_peer_guid", old->peer_node ? old->peer_node->guid : 0);
	pm_field_number(records, "previous_peer_port", old->peer_node, old->peer_number);
	pm_fields_of_later_counters(records, &growth->view, NULL, false);
}

static void write_records(const struct diff *diff, enum pm_syntax syntax)
{
	struct pm_records records;
	struct growth growth;

	pm_records_begin(&records, stdout, syntax, growth_fields);
	for (uint32_t i = 0; i < diff->count; i++) {
		measure_row(&growth, diff, i);
		pm_records_add(&records, &growth);
	}
	pm_records_end(&records);
}

static struct pm_short_text amount(const struct pm_port_view *view, uint32_t id)
{
	bool words = pm_counters[id].unit == PM_UNIT_WORDS;
	double value = (double)view->total[id] * (words ? PM_WORD_BYTES : 1);

	return pm_short_text(
		"%s%s", view->lower_bound & PM_BIT(id) ? ">=" : "",
		pm_human_scaled(view->known & PM_BIT(id) ? value : -1, words ? "B" : "").text);
}

static void add_row(struct table *table, const struct growth *growth)
{
	const struct pm_port_view *view = &growth->view;
	struct pm_footnote note = { .out = &table->text, .width = table->width, .subject = view };
	uint64_t errors = pm_port_errors(view);
	const struct pm_short_text cells[PM_ARRAY_SIZE(columns)] = {
		pm_human_end(view),
		pm_human_peer(view),
		pm_human_count(errors, view->known & PM_ERROR_SET,
			       view->lower_bound & PM_ERROR_SET),
		amount(view, PM_XMIT_DATA),
		amount(view, PM_RCV_DATA),
		amount(view, PM_XMIT_WAIT),
		pm_short_text("%s", change_name(growth->change)),
	};

	table_add(table, cells,
		  errors			? TONE_BAD :
		  growth->change == CHANGE_GREW ? TONE_PLAIN :
						  TONE_WARNING);
	if (growth->change == CHANGE_RECABLED)
		pm_footnote_add(&note, "was cabled to %s", pm_human_peer(&growth->old).text);
	if (growth->change == CHANGE_RETRAINED)
		pm_footnote_add(&note, "was %s, is %s", pm_human_link(&growth->old.port->link).text,
				pm_human_link(&view->port->link).text);
	if (view->stale && view->known && growth->change != CHANGE_GONE)
		pm_footnote_add(&note, "a reading is stale");
	PM_FOR_EACH_BIT(id, PM_ERROR_SET)
		if (view->total[id])
			pm_footnote_totals(&note, view, PM_BIT(id));
	pm_footnote_end(&note);
}

static bool write_table(const struct diff *diff, struct pm_error *error)
{
	uint64_t from_ms = diff->before->stat[PM_STAT_TAKEN_MS];
	uint64_t cleared_ms = diff->after->stat[PM_STAT_CLEARED_MS];
	struct growth growth;
	struct table table;

	table_begin(&table, columns, PM_ARRAY_SIZE(columns));
	for (uint32_t i = 0; i < diff->count; i++) {
		measure_row(&growth, diff, i);
		add_row(&table, &growth);
	}
	if (!table_end(&table, error))
		return false;
	printf("%u port%s changed between %s and %s.\n", diff->count, diff->count == 1 ? "" : "s",
	       pm_human_time(from_ms).text,
	       pm_human_time(diff->after->stat[PM_STAT_TAKEN_MS]).text);
	if (cleared_ms >= from_ms && cleared_ms != diff->before->stat[PM_STAT_CLEARED_MS])
		printf("The totals were cleared at %s; growth before that is lost.\n",
		       pm_human_time(cleared_ms).text);
	return true;
}

/* A node may be in only one of the two. */
static bool choose(struct diff *diff, const char *pattern, struct pm_error *error)
{
	struct pm_error cause;

	if (!pattern)
		return true;
	diff->chosen_before = pm_select_cables(diff->before, pattern, &cause);
	diff->chosen_after = pm_select_cables(diff->after, pattern, &cause);
	return diff->chosen_before || diff->chosen_after || pm_fail(error, "%s", cause.text);
}

static bool write_diff(struct diff *diff, const struct request *request, struct pm_error *error)
{
	if (diff->before->stat[PM_STAT_TAKEN_MS] > diff->after->stat[PM_STAT_TAKEN_MS])
		return pm_fail(error, "%s is newer than %s: give the older state first",
			       request->operand[0], request->operand[1]);
	if (!choose(diff, request->operand[2], error))
		return false;
	diff->rows =
		calloc(diff->before->port_count + diff->after->port_count + 1, sizeof(*diff->rows));
	if (!diff->rows)
		return pm_fail(error, "out of memory");
	gather(diff, diff->after, NULL);
	gather(diff, diff->before, diff->after);
	qsort(diff->rows, diff->count, sizeof(*diff->rows), most_growth_first);
	if (request->output == OUTPUT_TABLE)
		return write_table(diff, error);
	write_records(diff, request_syntax(request));
	return true;
}

static int run_diff(const struct request *request, struct pm_error *error)
{
	struct diff diff = { 0 };
	bool written;

	diff.before = source_load(&(struct source){ .file = request->operand[0] }, error);
	if (diff.before)
		diff.after = source_load(&(struct source){ .file = request->operand[1] }, error);
	written = diff.after && write_diff(&diff, request, error);
	free(diff.rows);
	free(diff.chosen_before);
	free(diff.chosen_after);
	pm_db_destroy(diff.before);
	pm_db_destroy(diff.after);
	return written ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command diff_command = {
	.name = "diff",
	.operands = "BEFORE AFTER [PATTERN]",
	.summary = "show what grew or changed between two saved states",
	.more = "Each is a state file, or the output of \"osmperf snapshot\".\n",
	.run = run_diff,
	.outputs = RECORDS,
	.least_operands = 2,
	.most_operands = 3,
};
