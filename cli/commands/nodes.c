/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf nodes": each switch and adapter, its place in the cluster, and its cables by port. */
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/fabric/cluster.h"
#include "osmperfmgr/fabric/name_order.h"
#include "osmperfmgr/fabric/panel.h"
#include "osmperfmgr/fabric/selection.h"

#include "../history/span.h"

static const struct option_spec option_switches = { "switches", NULL, "leave out the adapters" },
				option_node_limit = { "limit", "N",
						      "only the first N nodes; 0 for all" };

struct node_list {
	const struct pm_db *db;
	uint32_t *order;
	uint32_t count;
};

/* Each list has an entry for every port from 1, and each figure is that of a cable's worse end. */
struct row {
	const struct pm_db *db;
	const struct pm_node *node;
	const char *name, *rail;
	struct pm_short_text host;
	uint32_t tier, ports, cables, bad;
	enum pm_condition worst;
	const char *conditions[UINT8_MAX];
	double utilisations[UINT8_MAX], stalls[UINT8_MAX], raw_bers[UINT8_MAX];
};

static void add_port(struct row *row, uint8_t number)
{
	const struct pm_port *port = pm_node_port(row->db, row->node, number);
	uint32_t at = number - 1U;
	struct pm_cable cable;

	row->conditions[at] = "none";
	row->utilisations[at] = row->stalls[at] = row->raw_bers[at] = -1;
	if (!port || !pm_port_far_end(row->db, port) ||
	    pm_link_to_internal_node(row->db, row->node, port))
		return;
	pm_cable_at(&cable, row->db, row->node, port);
	row->cables++;
	row->bad += cable.condition != PM_CABLE_OK;
	row->worst = PM_MAX(row->worst, cable.condition);
	row->conditions[at] = pm_condition_name(cable.condition);
	row->utilisations[at] = cable.utilisation;
	row->stalls[at] = PM_MAX(cable.end[0].stall, cable.end[1].stall);
	row->raw_bers[at] = pm_cable_noisier_end(&cable)->raw_ber;
}

static void describe(struct row *row, const struct pm_db *db, const struct pm_node *node)
{
	struct pm_place place = pm_place(db, node);
	const char *name = pm_node_name(db, node), *word = name + strspn(name, " ");

	*row = (struct row){
		.db = db, .node = node, .name = name, .tier = place.tier, .ports = node->last_number
	};
	if (node->type == PM_NODE_SWITCH && place.rail != PM_NO_NODE)
		row->rail = pm_device_name(pm_node_name(db, &db->nodes[place.rail]));
	if (place.named)
		row->host = pm_short_text("%.*s", (int)strcspn(word, " "), word);
	for (uint32_t number = 1; number <= row->ports; number++)
		add_port(row, (uint8_t)number);
}

static bool each_node(const void *source, pm_row_fn *visit, void *context)
{
	const struct node_list *list = source;
	struct row row;

	for (uint32_t i = 0; i < list->count; i++) {
		describe(&row, list->db, &list->db->nodes[list->order[i]]);
		visit(context, &row);
	}
	return true;
}

static void label_field(struct pm_records *records, const struct row *row)
{
	struct pm_label_text labels[UINT8_MAX];
	const char *texts[UINT8_MAX];
	uint32_t count = 0;

	for (; count < row->ports; count++) {
		labels[count] = pm_port_label(row->node, (uint8_t)(count + 1));
		texts[count] = labels[count].text;
		if (!*texts[count])
			break;
	}
	pm_field_texts(records, "labels", texts, count);
}

/* Scripts rely on these keys: add at the end, and never rename. */
static void node_fields(struct pm_records *records, const void *item)
{
	static const struct pm_node no_node;
	static const struct row blank = { .node = &no_node };
	const struct row *row = item ? item : &blank;

	pm_field_text(records, "name", row->name);
	pm_field_guid(records, "guid", row->node->guid);
	pm_field_text(records, "node_type", pm_node_type_name(row->node->type));
	pm_field_boolean(records, "absent", row->node->flags & PM_NODE_ABSENT);
	pm_field_number(records, "tier", true, row->tier);
	pm_field_text(records, "rail", row->rail);
	pm_field_text(records, "host", *row->host.text ? row->host.text : NULL);
	pm_field_number(records, "cables", true, row->cables);
	pm_field_number(records, "bad_cables", true, row->bad);
	pm_field_text(records, "condition", pm_condition_name(row->worst));
	label_field(records, row);
	pm_field_texts(records, "conditions", row->conditions, row->ports);
	pm_field_ratios(records, "utilisations", row->utilisations, row->ports);
	pm_field_ratios(records, "stalls", row->stalls, row->ports);
	pm_field_ratios(records, "raw_bers", row->raw_bers, row->ports);
}

static enum pm_tone node_cells(struct pm_short_text *cells, const void *item)
{
	const struct row *row = item;

	*cells++ = pm_short_text("%s", row->name);
	*cells++ = pm_short_text("%s", pm_node_type_name(row->node->type));
	*cells++ = pm_short_text("%u", row->tier);
	*cells++ = pm_short_text("%s", row->rail ? row->rail : "-");
	*cells++ = pm_short_text("%u", row->cables);
	*cells++ = pm_short_text("%u", row->bad);
	*cells = pm_short_text("%s", pm_condition_name(row->worst));
	return row->bad ? PM_TONE_WARNING : PM_TONE_PLAIN;
}

static const struct pm_rows node_rows = {
	.each = each_node,
	.fields = node_fields,
	.cells = node_cells,
	.columns = { { "NODE", PM_NAMES },
		     { "TYPE", PM_WORDS },
		     { "TIER", PM_FIGURES },
		     { "RAIL", PM_NAMES },
		     { "CABLES", PM_FIGURES },
		     { "BAD", PM_FIGURES },
		     { "WORST", PM_WORDS } },
};

/* A node that has left counts for as long as a cable of its own is expected. */
static bool is_shown(const struct pm_db *db, const struct pm_node *node, const uint8_t *chosen)
{
	bool named = !chosen, expected = !(node->flags & PM_NODE_ABSENT);

	PM_FOR_EACH_PORT(port, db, node) {
		named = named || chosen[port - db->ports] & ~PM_CHOSEN_FAR_END;
		expected = expected || pm_port_far_end(db, port);
	}
	return named && expected && !pm_node_is_internal(db, node);
}

static bool query_nodes(const struct request *request, struct result *result)
{
	const char *pattern = request->operand[0];
	struct node_list *list = result_allocate(result, 1, sizeof(*list));
	const struct pm_db *db = list ? span_load(request, result) : NULL;
	uint8_t *chosen = db && pattern ? pm_choose(db, pattern, &result->error) : NULL;
	bool only_switches = request_option(request, &option_switches);

	result_keep(result, chosen, free);
	if (!db || (pattern && !chosen))
		return false;
	list->db = db;
	list->order = result_keep(result, pm_nodes_by_name(db), free);
	if (!list->order)
		return pm_fail(&result->error, "out of memory");
	for (uint32_t i = 0;
	     i < db->node_count && (!request->limit || list->count < request->limit); i++) {
		const struct pm_node *node = &db->nodes[list->order[i]];

		if ((!only_switches || node->type == PM_NODE_SWITCH) && is_shown(db, node, chosen))
			list->order[list->count++] = list->order[i];
	}
	result->rows = node_rows;
	result->rows.source = list;
	return true;
}

const struct command nodes_command = {
	.name = "nodes",
	.operands = "[PATTERN]",
	.summary = "list the switches and adapters, with their tiers and rails",
	.more = "JSON and CSV also have the state, load, stall and BER of the cable at each port.\n",
	.query = query_nodes,
	.options = OPTIONS(&option_switches, &option_node_limit, SPAN, ANY_SOURCE),
	.outputs = RECORDS,
};
