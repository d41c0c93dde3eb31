/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf cable": what a ticket needs, from both ends. */
#include <stdlib.h>

#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/signal/phy_table.h"

#include "ticket.h"

static const struct option_spec option_raw = { "raw", NULL, "also the bytes of each reply" };

/* The ends of a cable are next to each other. */
struct end_list {
	struct end *ends;
	uint32_t count;
};

static const char *or_null(const char *text)
{
	return *text ? text : NULL;
}

static void limit_fields(struct pm_records *records, const char *key, struct pm_limits limits)
{
	records->prefix = "min_";
	pm_field_signed(records, key, pm_figure_value(limits.low));
	records->prefix = "max_";
	pm_field_signed(records, key, pm_figure_value(limits.high));
	records->prefix = NULL;
}

static void light_field(struct pm_records *records, const char *key, const struct pm_light *light,
			uint32_t lanes)
{
	double dbm[PM_MODULE_LANES];

	for (uint32_t lane = 0; lane < PM_MODULE_LANES; lane++)
		dbm[lane] = pm_figure_value(light->lane[lane]);
	pm_field_signed_list(records, key, dbm, lanes);
}

/* Scripts rely on these keys: add at the end, and never rename. */
static void end_fields(struct pm_records *records, const void *item)
{
	const struct end *end = item ? item : &(struct end){ .view = pm_unknown_port };
	const struct pm_module *module = &end->module;

	pm_fields_of_ends(records, &end->view);
	pm_field_text(records, "cable_type", pm_module_type_name(module->type));
	pm_field_text(records, "cable_vendor", or_null(module->vendor));
	pm_field_text(records, "cable_part", or_null(module->part));
	pm_field_text(records, "cable_serial", or_null(module->serial));
	pm_field_ratio(records, "cable_length_m",
		       module->length_dm ? module->length_dm / 10.0 : -1);
	pm_field_signed(records, "temperature_c", pm_figure_value(module->heat.now));
	light_field(records, "rx_power_dbm", &module->rx, end->lanes);
	light_field(records, "tx_power_dbm", &module->tx, end->lanes);
	pm_field_text(records, "down_reason", or_null(pm_down_reason_text(end->down.reason).text));
	pm_field_text(records, "down_side", pm_side_name(end->down.side));
	pm_field_text(records, "advice", or_null(end->advice.text));
	pm_field_text(records, "firmware", or_null(end->device.firmware));
	pm_field_text(records, "model", or_null(end->device.model));
	pm_field_text(records, "psid", or_null(end->device.psid));
	limit_fields(records, "temperature_c", module->heat.limits);
	limit_fields(records, "rx_power_dbm", module->rx.limits);
	limit_fields(records, "tx_power_dbm", module->tx.limits);
	pm_field_text(records, "outcome", pm_outcome_names[end->page[PM_PAGE_MODULE].outcome]);
	pm_field_number(records, "age_ms",
			end->age_ms || end->page[PM_PAGE_MODULE].outcome == PM_ANSWERED,
			(uint64_t)end->age_ms);
}

static void raw_fields(struct pm_records *records, const void *item)
{
	const struct end *end = item;

	end_fields(records, item);
	records->prefix = "raw_";
	for (uint32_t page = 0; page < END_PAGES; page++) {
		char hex[2 * PM_REPLY_SIZE + 1] = "";

		for (size_t i = 0; end && has_bytes(&end->page[page]) && i < PM_REPLY_SIZE; i++)
			snprintf(hex + 2 * i, 3, "%02x", end->page[page].data[i]);
		pm_field_text(records, pm_page_names[page], or_null(hex));
	}
}

static bool each_end(const void *source, pm_row_fn *visit, void *context)
{
	const struct end_list *list = source;

	for (uint32_t i = 0; i < list->count; i++)
		visit(context, &list->ends[i]);
	return true;
}

static const struct pm_port *other_end(const struct pm_db *db, const struct pm_port *port)
{
	const struct pm_port *far = pm_port_far_end(db, port);

	return far == port ? NULL : far;
}

/* The end that was named comes first. While the list has no array, this only counts. */
static void list_ends(struct end_list *list, const struct pm_db *db, const uint8_t *chosen)
{
	list->count = 0;
	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			const struct pm_port *far = other_end(db, port);

			if (!pm_is_chosen_end(db, node, port, chosen) ||
			    (far && chosen[far - db->ports] & ~PM_CHOSEN_FAR_END &&
			     (!(chosen[port - db->ports] & ~PM_CHOSEN_FAR_END) ||
			      !pm_port_leads_cable(db, node, port))))
				continue;
			if (list->ends)
				end_init(&list->ends[list->count], db, node, port);
			if (list->ends && far)
				end_init(&list->ends[list->count + 1], db, &db->nodes[port->peer],
					 far);
			list->count += far ? 2 : 1;
		}
	}
}

/* For the ends that could not be asked now. True if "vendor_queries always" has read any. */
static bool recall(const struct end_list *list, const struct pm_db *db)
{
	bool any = false;

	for (struct end *end = list->ends; end != list->ends + list->count; end++) {
		const struct pm_phy *phy = pm_port_phy(db, end->view.node, end->view.port);
		uint8_t outcome = end->page[PM_PAGE_MODULE].outcome;

		if (!phy || !phy->row.when_s || !phy->module.type ||
		    (outcome != PM_NOT_ASKED && outcome != PM_UNREACHABLE))
			continue;
		end->module = phy->module;
		end->down = phy->down;
		end->age_ms = PM_MAX(
			(int64_t)db->stat[PM_STAT_TAKEN_MS] - phy->row.when_s * INT64_C(1000), 1);
		any = true;
	}
	return any;
}

static bool query_cable(const struct request *request, struct result *result)
{
	const char *pattern = request->operand[0];
	const struct pm_db *db = result_load(result);
	uint8_t *chosen =
		db ? result_keep(result, pm_choose(db, pattern, &result->error), free) : NULL;
	struct end_list *list = chosen ? result_allocate(result, 1, sizeof(*list)) : NULL;
	bool raw = request_option(request, &option_raw);

	if (!list)
		return false;
	list_ends(list, db, chosen);
	if (!list->count)
		return pm_fail(&result->error, "no cable is known there; name a port as NODE:PORT");
	list->ends = result_allocate(result, list->count, sizeof(*list->ends));
	if (!list->ends)
		return false;
	list_ends(list, db, chosen);

	struct pm_error cause;
	bool asked = ends_read(list->ends, list->count, request->source, pattern, &cause);

	if (!recall(list, db) && !asked)
		return pm_fail(&result->error, "%s", cause.text);
	if (!asked && !request->source.file)
		result_note(result, "no device was asked: %s", cause.text);
	if (request->output != OUTPUT_TABLE) {
		result->rows = (struct pm_rows){ .source = list,
						 .each = each_end,
						 .fields = raw ? raw_fields : end_fields };
		return true;
	}
	for (uint32_t i = 0, count; i < list->count; i += count) {
		count = other_end(db, list->ends[i].view.port) ? 2 : 1;
		fputs(i ? "\n" : "", result->above.stream);
		ticket_write(result->above.stream, &list->ends[i], count, raw);
	}
	return true;
}

const struct command cable_command = {
	.name = "cable",
	.operands = "PATTERN[:PORT]",
	.summary = "show a cable's own data, and why it went down, for a ticket",
	.more = "The manager asks NVIDIA's devices at both ends, and changes nothing there.\n"
		"This agrees with NVIDIA's mstlink on a model, and has not met firmware.\n",
	.query = query_cable,
	.options = OPTIONS(&option_raw, ANY_SOURCE),
	.outputs = RECORDS,
};
