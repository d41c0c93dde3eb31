/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/silence_list.h"

#include <inttypes.h>
#include <stdlib.h>

#include "osmperfmgr/config/alert_kinds.h"
#include "osmperfmgr/fabric/name_order.h"
#include "osmperfmgr/health/silences.h"
#include "osmperfmgr/report/humanize.h"

struct row {
	struct pm_port_view view;
	struct pm_silence silence;
};

static void visit_node(const struct pm_db *db, const struct pm_node *node, pm_row_fn *visit,
		       void *context)
{
	struct row row;

	PM_FOR_EACH_SILENCE(record, db, node) {
		if (!pm_silence_holds(record, (int64_t)db->stat[PM_STAT_TAKEN_MS]))
			continue;
		pm_port_view(&row.view, db, node,
			     pm_node_port(db, node,
					  record->of_node ? node->first_number : record->number));
		pm_silence_load(&row.silence, record);
		visit(context, &row);
	}
}

/* By name, unless memory is short. */
static bool each_row(const void *source, pm_row_fn *visit, void *context)
{
	const struct pm_db *db = source;
	uint32_t *order = pm_nodes_by_name(db);

	for (uint32_t i = 0; i < db->node_count; i++)
		visit_node(db, &db->nodes[order ? order[i] : i], visit, context);
	free(order);
	return true;
}

static const char *alert_of(const struct pm_silence *silence)
{
	return silence->alert == PM_EVERY_ALERT ? NULL : pm_alert_name(silence->alert);
}

static void row_fields(struct pm_records *records, const void *item)
{
	const struct row blank = { .view = pm_unknown_port };
	const struct row *row = item ? item : &blank;
	const struct pm_silence *silence = &row->silence;
	const struct pm_port_view *view = &row->view;
	bool has_peer = !silence->of_node && view->peer_node;

	pm_field_text(records, "name", view->name);
	pm_field_guid(records, "guid", view->node->guid);
	pm_field_number(records, "port", !silence->of_node, view->number);
	pm_field_text(records, "peer_name", has_peer ? view->peer_name : NULL);
	pm_field_guid(records, "peer_guid", has_peer ? view->peer_node->guid : 0);
	pm_field_number(records, "peer_port", has_peer, view->peer_number);
	pm_field_text(records, "alert", alert_of(silence));
	pm_field_number(records, "until_ms", silence->until_ms, (uint64_t)silence->until_ms);
	pm_field_text(records, "reason", *silence->reason ? silence->reason : NULL);
}

static enum pm_tone row_cells(struct pm_short_text *cells, const void *item)
{
	const struct row *row = item;
	const struct pm_silence *silence = &row->silence;
	const char *alert = alert_of(silence);

	*cells++ = silence->of_node ? pm_short_text("%s", row->view.name) :
				      pm_human_port(row->view.name, row->view.number);
	*cells++ = pm_short_text("0x%016" PRIx64, row->view.node->guid);
	*cells++ = pm_short_text("%s", alert ? alert : "all");
	*cells++ = silence->until_ms ? pm_human_time((uint64_t)silence->until_ms) :
				       pm_short_text("ever");
	*cells = pm_short_text("%s", *silence->reason ? silence->reason : "-");
	return PM_TONE_PLAIN;
}

struct pm_rows pm_silence_rows(const struct pm_db *db)
{
	return (struct pm_rows){
		.source = db,
		.each = each_row,
		.fields = row_fields,
		.cells = row_cells,
		.columns = { { "SILENCED", PM_WORDS },
			     { "GUID", PM_WORDS },
			     { "ALERT", PM_WORDS },
			     { "UNTIL", PM_WORDS },
			     { "REASON", PM_WORDS } },
		.if_none = "No silences.",
	};
}

void pm_silences_write(FILE *out, const struct pm_db *db)
{
	struct pm_rows rows = pm_silence_rows(db);

	pm_table_write(out, &rows, (struct pm_screen){ 0 });
}
