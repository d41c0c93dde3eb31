/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf ports": the totals, rates and state of the selected ports. */
#include "commands.h"

#include <inttypes.h>
#include <stdlib.h>

#include "osmperfmgr/db/name_order.h"
#include "osmperfmgr/db/selection.h"
#include "osmperfmgr/report/ber_text.h"
#include "osmperfmgr/report/wait_text.h"

#include "../history/span.h"
#include "../terminal/table.h"

static const struct pm_column columns[] = {
	{ "PORT", PM_NAMES },	{ "PEER", PM_NAMES },	  { "STATE", PM_WORDS },
	{ "LINK", PM_WORDS },	{ "TX/s", PM_FIGURES },	  { "RX/s", PM_FIGURES },
	{ "LOAD", PM_FIGURES }, { "ERRORS", PM_FIGURES }, { "AGE", PM_FIGURES },
	{ "BER", PM_FIGURES },	{ "LANE", PM_FIGURES },
};

/* The last ones, which only a fabric with error correction has. */
#define FEC_COLUMNS 2

static enum tone tone_of_port(const struct pm_port_view *view)
{
	PM_FOR_EACH_BIT(id, PM_PHYSICAL_SET)
		if (view->recent[id])
			return TONE_BAD;
	if (view->alerts || view->flaps)
		return TONE_BAD;
	return view->stale || view->degraded ? TONE_WARNING : TONE_PLAIN;
}

static void add_row(struct table *table, const struct pm_port_view *view)
{
	const struct pm_short_text cells[PM_ARRAY_SIZE(columns)] = {
		pm_human_end(view),
		pm_human_peer(view),
		pm_short_text("%s", pm_link_state_name(view->port->link.state)),
		pm_human_link(&view->port->link),
		pm_human_scaled(view->xmit_bytes, "B"),
		pm_human_scaled(view->rcv_bytes, "B"),
		pm_human_share(view->utilisation, view->data_filled),
		pm_human_count(pm_port_errors(view), view->known & PM_ERROR_SET,
			       view->lower_bound & PM_ERROR_SET),
		pm_human_age(view->age_ms),
		pm_human_ber(view),
		pm_human_worst_lane(view),
	};

	table_add(table, cells, tone_of_port(view));
}

static void note_bytes(struct pm_footnote *note, const struct pm_port_view *view, uint32_t id,
		       const char *verb)
{
	if (view->known & PM_BIT(id))
		pm_footnote_add(note, "%s %s%s", verb, view->lower_bound & PM_BIT(id) ? ">=" : "",
				pm_human_scaled((double)view->total[id] * PM_WORD_BYTES, "B").text);
}

static void note_details(struct pm_footnote *note, const struct pm_port_view *view)
{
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
}

static void add_notes(struct table *table, const struct pm_db *db, const struct pm_port_view *view,
		      bool details)
{
	struct pm_footnote note = { .out = &table->text, .width = table->width, .subject = view };

	if (details)
		note_details(&note, view);
	pm_footnote_degraded(&note, db, view);
	pm_footnote_flaps(&note, db, view->flaps);
	if (details || pm_ber_notable(view))
		pm_footnote_ber(&note, view);
	pm_footnote_port(&note, view, details ? PM_TOTAL_SET : pm_notable_counters(view));
	pm_footnote_end(&note);
}

static bool is_one_port(const struct pm_db *db, const bool *chosen)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < db->port_count; i++)
		count += chosen[i] && pm_port_listed(&db->ports[i]);
	return count == 1;
}

static void add_node(struct table *table, const struct pm_db *db, const struct pm_node *node,
		     const bool *chosen, bool details)
{
	struct pm_port_view view;

	PM_FOR_EACH_PORT(port, db, node) {
		if (!chosen[port - db->ports] || !pm_port_listed(port))
			continue;
		pm_port_view(&view, db, node, port);
		add_row(table, &view);
		add_notes(table, db, &view, details);
	}
}

static void put_span(const struct pm_db *db)
{
	uint64_t end_ms = db->stat[PM_STAT_TAKEN_MS];

	printf("Rates are means, and ERRORS is the total at the end.\n"
	       "The recent errors are those from %s to %s.\n",
	       pm_human_time(end_ms - db->stat[PM_STAT_ALERT_WINDOW_MS]).text,
	       pm_human_time(end_ms).text);
}

static bool write_table(const struct pm_db *db, const bool *chosen, bool details,
			struct pm_error *error)
{
	struct table table;
	uint32_t *order;

	table_begin(&table, columns, PM_ARRAY_SIZE(columns) - (db->fec_count ? 0 : FEC_COLUMNS));
	order = pm_nodes_by_name(db);
	table.text.failed = !order;
	for (uint32_t i = 0; order && i < db->node_count; i++)
		if (pm_node_listed(db, &db->nodes[order[i]]))
			add_node(&table, db, &db->nodes[order[i]], chosen, details);
	free(order);
	if (!table_end(&table, error))
		return false;
	if (db->of_span)
		put_span(db);
	return true;
}

/* "Not found" would be wrong of a node that "links" and "check" know. */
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

static bool write_ports(const struct request *request, const struct pm_db *db,
			struct pm_error *error)
{
	bool *chosen = select_ports(db, request->operand[0], error);
	bool written = true;

	if (!chosen)
		return false;
	if (request->output == OUTPUT_TABLE)
		written =
			write_table(db, chosen, request->details || is_one_port(db, chosen), error);
	else if (request->output != OUTPUT_DUMP)
		pm_format_port_records(stdout, db, chosen, request_syntax(request));
	else if (db->of_span)
		written = pm_fail(error,
				  "the history has no totals of traffic: use table, json or csv");
	else if (!request->operand[0])
		request->dump->write(stdout, db);
	else if (request->dump->write == pm_format_text)
		pm_format_text_ports(stdout, db, chosen, false);
	else
		written = pm_fail(error, "--format %s covers the whole fabric: give no pattern",
				  pm_format_names[request->dump->id]);
	free(chosen);
	return written;
}

static int run_ports(const struct request *request, struct pm_error *error)
{
	struct pm_db *db = span_load(request, error);
	bool written = db && write_ports(request, db, error);

	pm_db_destroy(db);
	return written ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command ports_command = {
	.name = "ports",
	.operands = "[PATTERN[:PORT]]",
	.summary = "show the totals, rates and state of ports",
	.more = "PATTERN is a node's name or short name, a hostlist, a glob, a GUID or a LID.\n"
		"One port implies --details.\n"
		"--format also takes the dump formats: text, mach and prometheus.\n",
	.run = run_ports,
	.options = OPTIONS(&option_details, SPAN, ANY_SOURCE),
	.outputs = RECORDS | PM_BIT(OUTPUT_DUMP),
	.most_operands = 1,
};
