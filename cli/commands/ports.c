/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf ports": the totals, rates and state of the selected ports. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/fabric/name_order.h"
#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/report/ber_text.h"
#include "osmperfmgr/report/port_list.h"
#include "osmperfmgr/report/wait_text.h"

#include "../history/span.h"

static const struct option_spec option_details = { "details", NULL,
						   "list every counter under each port" };

static enum pm_tone tone_of_port(const struct pm_port_view *view)
{
	PM_FOR_EACH_BIT(id, PM_PHYSICAL_SET)
		if (view->recent[id])
			return PM_TONE_BAD;
	if (view->alerts || view->flaps)
		return PM_TONE_BAD;
	return view->stale || view->degraded ? PM_TONE_WARNING : PM_TONE_PLAIN;
}

static enum pm_tone port_cells(struct pm_short_text *cells, const void *row)
{
	const struct pm_port_view *view = row;

	*cells++ = pm_human_end(view);
	*cells++ = pm_human_peer(view);
	*cells++ = pm_short_text("%s", pm_link_state_name(view->port->link.state));
	*cells++ = pm_human_link(&view->port->link);
	*cells++ = pm_human_scaled(view->xmit_bytes, "B");
	*cells++ = pm_human_scaled(view->rcv_bytes, "B");
	*cells++ = pm_human_share(view->utilisation, view->data_filled);
	*cells++ = pm_human_count(pm_port_errors(view), view->known & PM_ERROR_SET,
				  view->lower_bound & PM_ERROR_SET);
	*cells++ = pm_human_age(view->age_ms);
	*cells++ = pm_human_ber(view);
	*cells = pm_human_worst_lane(view);
	return tone_of_port(view);
}

static void note_bytes(struct pm_footnote *note, const struct pm_port_view *view, uint32_t id,
		       const char *verb)
{
	if (view->known & PM_BIT(id))
		pm_footnote_add(note, "%s %s%s", verb,
				pm_bound_mark(view->lower_bound & PM_BIT(id)),
				pm_human_scaled((double)view->total[id] * PM_WORD_BYTES, "B").text);
}

static void note_faults(struct pm_footnote *note, const struct pm_port_view *view, bool details)
{
	pm_footnote_degraded(note, view->db, view);
	pm_footnote_flaps(note, view->db, view->flaps);
	if (details || pm_ber_notable(view))
		pm_footnote_ber(note, view);
	pm_footnote_port(note, view, details ? PM_TOTAL_SET : pm_notable_counters(view));
}

static void brief_notes(struct pm_footnote *note, const void *row)
{
	note->subject = row;
	note_faults(note, row, false);
}

static void detailed_notes(struct pm_footnote *note, const void *row)
{
	const struct pm_port_view *view = note->subject = row;
	double rate = pm_link_data_rate(&view->port->link);

	pm_footnote_add(note, "guid 0x%016" PRIx64, view->node->guid);
	if (view->peer_node)
		pm_footnote_add(note, "peer guid 0x%016" PRIx64, view->peer_node->guid);
	if (rate > 0)
		pm_footnote_add(note, "capacity %s", pm_human_scaled(rate, "B/s").text);
	note_bytes(note, view, PM_XMIT_DATA, "sent");
	note_bytes(note, view, PM_RCV_DATA, "received");
	pm_footnote_wait(note, view);
	pm_footnote_end(note);
	note->subject = NULL;
	note_faults(note, view, true);
}

static void add_columns(struct pm_rows *rows, const struct pm_db *db, bool details)
{
	enum pm_column_kind with_fec = db->fec_count ? PM_FIGURES : PM_HIDDEN;
	const struct pm_column columns[PM_MAX_COLUMNS] = {
		{ "PORT", PM_NAMES },	{ "PEER", PM_NAMES },	  { "STATE", PM_WORDS },
		{ "LINK", PM_WORDS },	{ "TX/s", PM_FIGURES },	  { "RX/s", PM_FIGURES },
		{ "LOAD", PM_FIGURES }, { "ERRORS", PM_FIGURES }, { "AGE", PM_FIGURES },
		{ "BER", with_fec },	{ "LANE", with_fec },
	};

	memcpy(rows->columns, columns, sizeof(columns));
	rows->cells = port_cells;
	rows->notes = details ? detailed_notes : brief_notes;
}

static bool is_one_port(const struct pm_db *db, const bool *chosen)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < db->port_count; i++)
		count += chosen[i] && pm_port_listed(&db->ports[i]);
	return count == 1;
}

static void explain_span(FILE *out, const struct pm_db *db)
{
	uint64_t end_ms = db->stat[PM_STAT_TAKEN_MS];

	fprintf(out,
		"Rates are means, and ERRORS is the total at the end.\n"
		"The recent errors are those from %s to %s.\n",
		pm_human_time(end_ms - db->stat[PM_STAT_ALERT_WINDOW_MS]).text,
		pm_human_time(end_ms).text);
}

/* A node that is not listed here may still be known to "links", so the error says that. */
static bool *select_ports(const struct pm_db *db, const char *pattern, struct pm_error *error)
{
	struct pm_error ignored;
	bool *chosen = pm_select(db, pattern, error);
	bool *hidden = chosen ? NULL : pm_select_cables(db, pattern, &ignored);

	if (hidden)
		pm_fail(error,
			"that has left the fabric, or is not read; \"osmperf links\" shows its cables");
	free(hidden);
	return chosen;
}

static bool write_dump(FILE *out, const struct result *result)
{
	const struct pm_port_list *list = result->rows.source;

	if (result->request->operand[0])
		pm_format_text_ports(out, list->db, list->chosen, false);
	else
		result->request->dump->write(out, list->db);
	return true;
}

static bool choose_dump(const struct request *request, const struct pm_db *db,
			struct result *result)
{
	if (db->of_span)
		return pm_fail(&result->error,
			       "the history has no totals of traffic: use table, json or csv");
	if (request->operand[0] && request->dump->id != PM_FORMAT_TEXT)
		return pm_fail(&result->error,
			       "--format %s covers the whole fabric: give no pattern",
			       pm_format_names[request->dump->id]);
	result->write = write_dump;
	return true;
}

static bool query_ports(const struct request *request, struct result *result)
{
	struct pm_port_list *list = result_allocate(result, 1, sizeof(*list));
	const struct pm_db *db = list ? span_load(request, result) : NULL;
	bool *chosen = db ? select_ports(db, request->operand[0], &result->error) : NULL;

	if (!chosen)
		return false;
	*list = (struct pm_port_list){ .db = db, .chosen = result_keep(result, chosen, free) };
	result->rows = pm_port_rows(list);
	if (request->output == OUTPUT_DUMP)
		return choose_dump(request, db, result);
	if (request->output != OUTPUT_TABLE)
		return true;
	add_columns(&result->rows, db,
		    request_option(request, &option_details) || is_one_port(db, chosen));
	if (db->of_span)
		explain_span(result->below.stream, db);
	list->order = result_keep(result, pm_nodes_by_name(db), free);
	return list->order || pm_fail(&result->error, "out of memory");
}

const struct command ports_command = {
	.name = "ports",
	.operands = "[PATTERN[:PORT]]",
	.summary = "show the totals, rates and state of ports",
	.more = "PATTERN is a node's name or short name, a hostlist, a glob, a GUID or a LID.\n"
		"One port implies --details.\n"
		"--format also takes the dump formats: text, mach and prometheus.\n",
	.query = query_ports,
	.options = OPTIONS(&option_details, SPAN, ANY_SOURCE),
	.outputs = RECORDS | PM_BIT(OUTPUT_DUMP),
};
