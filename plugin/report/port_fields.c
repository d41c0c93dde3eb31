/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The fields of a port in JSON and CSV. Scripts rely on these keys: add, but never rename. */
#include "osmperfmgr/report/records.h"

#include "osmperfmgr/config/alert_kinds.h"
#include "osmperfmgr/db/last_clear.h"
#include "osmperfmgr/health/verdict.h"
#include "osmperfmgr/report/ber_text.h"
#include "osmperfmgr/report/port_list.h"
#include "osmperfmgr/signal/residual.h"

/* These counters have their columns in the middle of a record. Newer ones go at its end. */
#define EARLY_COUNTERS (PM_BIT(PM_XMIT_HEAD_OF_QUEUE + 1) - 1)

static const char *counter_name(uint32_t id)
{
	return pm_counters[id].name;
}

void pm_fields_of_ends(struct pm_records *records, const struct pm_port_view *view)
{
	const struct pm_node *peer = view->peer_node;

	pm_field_text(records, "name", view->name);
	pm_field_guid(records, "guid", view->node->guid);
	pm_field_number(records, "port", view->name, view->number);
	pm_field_text(records, "peer_name", peer ? view->peer_name : NULL);
	pm_field_guid(records, "peer_guid", peer ? peer->guid : 0);
	pm_field_number(records, "peer_port", peer, view->peer_number);
}

static void total_fields(struct pm_records *records, const struct pm_port_view *view,
			 pm_set counters)
{
	PM_FOR_EACH_BIT(id, counters & PM_TOTAL_SET)
		pm_field_number(records, counter_name(id), view->known & PM_BIT(id),
				view->total[id]);
}

void pm_fields_of_totals(struct pm_records *records, const struct pm_port_view *view)
{
	pm_field_boolean(records, "stale", view->stale);
	pm_field_names(records, "lower_bound", view->lower_bound, counter_name);
	total_fields(records, view, EARLY_COUNTERS);
}

static void link_fields(struct pm_records *records, const struct pm_port_view *view)
{
	const struct pm_link *link = &view->port->link;
	bool up = link->state > PM_LINK_DOWN;
	double rate = pm_link_data_rate(link);

	pm_field_text(records, "state", pm_link_state_name(link->state));
	pm_field_number(records, "width", up && link->lanes, link->lanes);
	pm_field_text(records, "speed", up && link->speed ? pm_speed_name(link->speed) : NULL);
	pm_field_real(records, "link_bytes_per_second", rate > 0 ? rate : -1, 0);
	pm_field_boolean(records, "degraded", view->degraded);
}

static void recent_fields(struct pm_records *records, const struct pm_port_view *view,
			  pm_set counters)
{
	PM_FOR_EACH_BIT(id, counters & PM_ERROR_SET)
		pm_field_number(records, pm_short_text("recent_%s", counter_name(id)).text,
				view->known & PM_BIT(id), view->recent[id]);
}

/* Details are read only where errors rose. If all are 0 they may never have been read: null. */
static void detail_fields(struct pm_records *records, const struct pm_port_view *view,
			  pm_set counters)
{
	bool read[PM_ATTRIBUTES] = { false };

	PM_FOR_EACH_BIT(id, PM_DETAIL_SET)
		read[pm_counters[id].attribute] |= view->total[id] != 0;
	PM_FOR_EACH_BIT(id, counters & PM_DETAIL_SET)
		pm_field_number(records, counter_name(id), read[pm_counters[id].attribute],
				view->total[id]);
}

static void stall_and_ber_fields(struct pm_records *records, const struct pm_port_view *view)
{
	struct pm_ber ber = pm_view_ber(view);

	pm_field_ratio(records, "stall", view->stall);
	pm_field_ratio(records, "raw_ber", ber.raw);
	pm_field_boolean(records, "raw_ber_lower_bound", ber.lower_bound);
	pm_field_number(records, "worst_lane", ber.worst_lane != PM_NO_LANE,
			(uint64_t)ber.worst_lane);
	pm_field_ratio(records, "median_raw_ber", ber.median);
	pm_field_ratio(records, "earlier_raw_ber", ber.earlier);
}

static void residual_fields(struct pm_records *records, const struct pm_port_view *view)
{
	pm_field_ratio(records, "effective_ber", pm_port_effective_ber(view->port));
	pm_field_ratio(records, "symbol_ber",
		       view->db ? pm_port_symbol_ber(view->db, view->port) : -1);
}

void pm_fields_of_later_counters(struct pm_records *records, const struct pm_port_view *view,
				 const struct pm_port_view *peer, bool with_figures)
{
	for (uint32_t end = 0; with_figures && end < (peer ? 2 : 1); end++) {
		records->prefix = end ? "peer_" : NULL;
		stall_and_ber_fields(records, end ? peer : view);
	}
	/* Counter by counter, so that a new counter only adds columns at the end. */
	PM_FOR_EACH_BIT(id, (PM_TOTAL_SET | PM_DETAIL_SET) & ~EARLY_COUNTERS) {
		for (uint32_t end = 0; end < (peer ? 2 : 1); end++) {
			const struct pm_port_view *port = end ? peer : view;

			records->prefix = end ? "peer_" : NULL;
			total_fields(records, port, PM_BIT(id));
			recent_fields(records, port, with_figures ? PM_BIT(id) : 0);
			detail_fields(records, port, with_figures ? PM_BIT(id) : 0);
		}
		for (uint32_t end = 0; with_figures && id == PM_FEC_SYMBOLS && end < (peer ? 2 : 1);
		     end++) {
			records->prefix = end ? "peer_" : NULL;
			residual_fields(records, end ? peer : view);
		}
	}
}

void pm_fields_of_figures(struct pm_records *records, const struct pm_port_view *view)
{
	pm_field_text(records, "node_type", pm_node_type_name(view->node->type));
	pm_field_guid(records, "port_guid", pm_port_guid(view->node, view->port));
	pm_field_number(records, "lid", view->port->lid, view->port->lid);
	pm_field_boolean(records, "absent", view->node->flags & PM_NODE_ABSENT);
	link_fields(records, view);
	pm_field_number(records, "age_ms", view->age_ms >= 0, (uint64_t)view->age_ms);
	pm_fields_of_totals(records, view);
	pm_field_real(records, "xmit_bytes_per_second", view->xmit_bytes, 0);
	pm_field_real(records, "rcv_bytes_per_second", view->rcv_bytes, 0);
	pm_field_real(records, "xmit_wait_per_second", view->wait_ticks, 2);
	pm_field_real(records, "utilisation", view->utilisation, 4);
	pm_field_names(records, "alerts", view->alerts, pm_alert_name);
	pm_field_number(records, "recent_flaps", true, view->flaps);
	pm_field_number(records, "recent_errors", view->known & PM_ERROR_SET, view->recent_errors);
	recent_fields(records, view, EARLY_COUNTERS);
	detail_fields(records, view, EARLY_COUNTERS);
}

static void port_fields(struct pm_records *records, const void *item)
{
	const struct pm_port_view *view = item ? item : &pm_unknown_port;

	pm_fields_of_ends(records, view);
	pm_fields_of_figures(records, view);
	pm_field_names(records, "silenced_alerts",
		       item ? pm_judge_port(view->db, view->node, view->port).silenced : 0,
		       pm_alert_name);
	pm_field_number(records, "since_ms", item,
			(uint64_t)pm_port_since_ms(view->node, view->port));
	pm_fields_of_later_counters(records, view, NULL, true);
}

static bool each_port(const void *source, pm_row_fn *visit, void *context)
{
	const struct pm_port_list *list = source;
	const struct pm_db *db = list->db;
	struct pm_port_view view;

	for (uint32_t i = 0; i < db->node_count; i++) {
		const struct pm_node *node = &db->nodes[list->order ? list->order[i] : i];

		PM_FOR_EACH_PORT(port, db, node) {
			if (!pm_node_listed(db, node) || !pm_port_listed(port) ||
			    (list->chosen && !list->chosen[port - db->ports]))
				continue;
			pm_port_view(&view, db, node, port);
			visit(context, &view);
		}
	}
	return true;
}

struct pm_rows pm_port_rows(const struct pm_port_list *list)
{
	return (struct pm_rows){ .source = list, .each = each_port, .fields = port_fields };
}

static void write_ports(FILE *out, const struct pm_db *db, enum pm_syntax syntax)
{
	const struct pm_port_list list = { .db = db };
	const struct pm_rows rows = pm_port_rows(&list);

	pm_rows_write(out, &rows, syntax, NULL);
}

void pm_format_json(FILE *out, const struct pm_db *db)
{
	write_ports(out, db, PM_JSON);
}

void pm_format_csv(FILE *out, const struct pm_db *db)
{
	write_ports(out, db, PM_CSV);
}
