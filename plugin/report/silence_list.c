/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/silence_list.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/config/alert_kinds.h"
#include "osmperfmgr/db/name_order.h"
#include "osmperfmgr/db/silence_cells.h"
#include "osmperfmgr/report/humanize.h"

struct row {
	struct pm_port_view view;
	struct pm_silence silence;
};

typedef void visit_fn(void *context, const struct row *row);

static void visit_node(const struct pm_db *db, const struct pm_node *node, visit_fn *visit,
		       void *context)
{
	struct row row;

	PM_FOR_EACH_PORT(port, db, node) {
		for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
			const struct pm_cell *cell = &port->cells->cell[i];

			if (!pm_silence_holds(cell, (int64_t)db->stat[PM_STAT_TAKEN_MS]))
				continue;
			pm_port_view(&row.view, db, node, port);
			pm_silence_load(&row.silence, port, cell);
			visit(context, &row);
		}
	}
}

/* By name, unless memory is short. */
static void each_row(const struct pm_db *db, visit_fn *visit, void *context)
{
	uint32_t *order = pm_nodes_by_name(db);

	for (uint32_t i = 0; i < db->node_count; i++)
		visit_node(db, &db->nodes[order ? order[i] : i], visit, context);
	free(order);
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

static void add_record(void *records, const struct row *row)
{
	pm_records_add(records, row);
}

void pm_silences_write_records(FILE *out, const struct pm_db *db, enum pm_syntax syntax)
{
	struct pm_records records;

	pm_records_begin(&records, out, syntax, row_fields);
	each_row(db, add_record, &records);
	pm_records_end(&records);
}

struct page {
	FILE *out;
	int name_width, alert_width;
	uint32_t rows;
};

static struct pm_short_text subject_of(const struct row *row)
{
	return row->silence.of_node ? pm_short_text("%s", row->view.name) :
				      pm_human_port(row->view.name, row->view.number);
}

static void measure_row(void *context, const struct row *row)
{
	struct page *page = context;
	const char *alert = alert_of(&row->silence);

	page->name_width = PM_MAX(page->name_width, (int)strlen(subject_of(row).text));
	page->alert_width = PM_MAX(page->alert_width, alert ? (int)strlen(alert) : 0);
	page->rows++;
}

static void put_line(const struct page *page, const char *name, const char *guid, const char *alert,
		     const char *until, const char *reason)
{
	fprintf(page->out, "%-*s  %-18s  %-*s  %-19s  %s\n", page->name_width, name, guid,
		page->alert_width, alert, until, reason);
}

static void put_row(void *page, const struct row *row)
{
	const struct pm_silence *silence = &row->silence;
	const char *alert = alert_of(silence);

	put_line(page, subject_of(row).text,
		 pm_short_text("0x%016" PRIx64, row->view.node->guid).text, alert ? alert : "all",
		 silence->until_ms ? pm_human_time((uint64_t)silence->until_ms).text : "ever",
		 *silence->reason ? silence->reason : "-");
}

void pm_silences_write(FILE *out, const struct pm_db *db)
{
	struct page page = { out, sizeof("SILENCED") - 1, sizeof("ALERT") - 1, 0 };

	each_row(db, measure_row, &page);
	if (page.rows)
		put_line(&page, "SILENCED", "GUID", "ALERT", "UNTIL", "REASON");
	else
		fputs("No silences.\n", out);
	each_row(db, put_row, &page);
}
