/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf diff": what each port counted between two saved states. */
#include <stdlib.h>

#include "osmperfmgr/fabric/selection.h"

#include "../common/command.h"
#include "growth.h"

/* A port that changed, and the keys that it is sorted by. */
struct entry {
	uint64_t errors, words, guid;
	uint8_t number;
	bool notable; /* its change is something other than plain growth */
};

struct diff {
	const struct pm_db *before, *after;
	bool *chosen_before, *chosen_after; /* per port; NULL where the pattern matches nothing */
	struct entry *entries;
	uint32_t count;
};

static int most_growth_first(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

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

static void add_if_changed(struct diff *diff, uint64_t guid, uint8_t number)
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
		diff->entries[diff->count++] = (struct entry){
			.errors = pm_port_errors(&growth.view),
			.words = pm_capped_sum(total[PM_XMIT_DATA], total[PM_RCV_DATA]),
			.guid = guid,
			.number = number,
			.notable = growth.change != CHANGE_GREW,
		};
}

/* Makes entries for the ports of "db". Ports that are also in "done" have been handled already. */
static void gather(struct diff *diff, const struct pm_db *db, const struct pm_db *done)
{
	PM_FOR_EACH_NODE(node, db) {
		const struct pm_node *twin = done ? pm_db_find(done, node->guid) : NULL;

		for (uint32_t number = node->first_number; number <= node->last_number; number++)
			if (!twin || !pm_node_port(done, twin, number))
				add_if_changed(diff, node->guid, (uint8_t)number);
	}
}

static bool each_growth(const void *source, pm_row_fn *visit, void *context)
{
	const struct diff *diff = source;
	struct growth growth;

	for (uint32_t i = 0; i < diff->count; i++) {
		growth_measure(&growth, diff->before, diff->after, diff->entries[i].guid,
			       diff->entries[i].number);
		visit(context, &growth);
	}
	return true;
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

static struct pm_short_text amount(const struct pm_port_view *view, uint32_t id)
{
	bool words = pm_counters[id].unit == PM_UNIT_WORDS;
	double value = (double)view->total[id] * (words ? PM_WORD_BYTES : 1);

	return pm_short_text(
		"%s%s", pm_bound_mark(view->lower_bound & PM_BIT(id)),
		pm_human_scaled(view->known & PM_BIT(id) ? value : -1, words ? "B" : "").text);
}

static enum pm_tone growth_cells(struct pm_short_text *cells, const void *row)
{
	const struct growth *growth = row;
	const struct pm_port_view *view = &growth->view;
	uint64_t errors = pm_port_errors(view);

	*cells++ = pm_human_end(view);
	*cells++ = pm_human_peer(view);
	*cells++ = pm_human_count(errors, view->known & PM_ERROR_SET,
				  view->lower_bound & PM_ERROR_SET);
	*cells++ = amount(view, PM_XMIT_DATA);
	*cells++ = amount(view, PM_RCV_DATA);
	*cells++ = amount(view, PM_XMIT_WAIT);
	*cells = pm_short_text("%s", change_name(growth->change));
	if (errors)
		return PM_TONE_BAD;
	return growth->change == CHANGE_GREW ? PM_TONE_PLAIN : PM_TONE_WARNING;
}

static void growth_notes(struct pm_footnote *note, const void *row)
{
	const struct growth *growth = row;
	const struct pm_port_view *view = note->subject = &growth->view;

	if (growth->change == CHANGE_RECABLED)
		pm_footnote_add(note, "was cabled to %s", pm_human_peer(&growth->old).text);
	if (growth->change == CHANGE_RETRAINED)
		pm_footnote_add(note, "was %s, is %s", pm_human_link(&growth->old.port->link).text,
				pm_human_link(&view->port->link).text);
	if (view->stale && view->known && growth->change != CHANGE_GONE)
		pm_footnote_add(note, "a reading is stale");
	PM_FOR_EACH_BIT(id, PM_ERROR_SET)
		if (view->total[id])
			pm_footnote_totals(note, view, PM_BIT(id));
}

static const struct pm_rows growth_rows = {
	.each = each_growth,
	.fields = growth_fields,
	.cells = growth_cells,
	.notes = growth_notes,
	.columns = { { "PORT", PM_NAMES },
		     { "PEER", PM_NAMES },
		     { "ERRORS", PM_FIGURES },
		     { "SENT", PM_FIGURES },
		     { "RECEIVED", PM_FIGURES },
		     { "WAIT", PM_FIGURES },
		     { "CHANGE", PM_WORDS } },
};

static void write_footer(FILE *out, const struct diff *diff)
{
	uint64_t from_ms = diff->before->stat[PM_STAT_TAKEN_MS];
	uint64_t cleared_ms = diff->after->stat[PM_STAT_CLEARED_MS];

	fprintf(out, "%u port%s changed between %s and %s.\n", diff->count,
		diff->count == 1 ? "" : "s", pm_human_time(from_ms).text,
		pm_human_time(diff->after->stat[PM_STAT_TAKEN_MS]).text);
	if (cleared_ms >= from_ms && cleared_ms != diff->before->stat[PM_STAT_CLEARED_MS])
		fprintf(out, "The totals were cleared at %s; growth before that is lost.\n",
			pm_human_time(cleared_ms).text);
}

/* A node may be in only one of the two. */
static bool choose(struct diff *diff, const char *pattern, struct result *result)
{
	struct pm_error cause;

	if (!pattern)
		return true;
	diff->chosen_before =
		result_keep(result, pm_select_cables(diff->before, pattern, &cause), free);
	diff->chosen_after =
		result_keep(result, pm_select_cables(diff->after, pattern, &cause), free);
	return diff->chosen_before || diff->chosen_after ||
	       pm_fail(&result->error, "%s", cause.text);
}

static bool load(const struct pm_db **db, const char *path, struct result *result)
{
	*db = result_keep_db(result, source_load(&(struct source){ .file = path }, &result->error));
	return *db;
}

static bool query_diff(const struct request *request, struct result *result)
{
	struct diff *diff = result_allocate(result, 1, sizeof(*diff));

	if (!diff || !load(&diff->before, request->operand[0], result) ||
	    !load(&diff->after, request->operand[1], result))
		return false;
	if (diff->before->stat[PM_STAT_TAKEN_MS] > diff->after->stat[PM_STAT_TAKEN_MS])
		return pm_fail(&result->error, "%s is newer than %s: give the older state first",
			       request->operand[0], request->operand[1]);
	diff->entries = result_allocate(result, diff->before->port_count + diff->after->port_count,
					sizeof(*diff->entries));
	if (!diff->entries || !choose(diff, request->operand[2], result))
		return false;
	gather(diff, diff->after, NULL);
	gather(diff, diff->before, diff->after);
	qsort(diff->entries, diff->count, sizeof(*diff->entries), most_growth_first);
	result->rows = growth_rows;
	result->rows.source = diff;
	write_footer(result->below.stream, diff);
	return true;
}

const struct command diff_command = {
	.name = "diff",
	.operands = "BEFORE AFTER [PATTERN]",
	.summary = "show what grew or changed between two saved states",
	.more = "Each is a state file, or the output of \"osmperf snapshot\".\n",
	.query = query_diff,
	.outputs = RECORDS,
};
