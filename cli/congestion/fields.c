/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A record for each root. Scripts rely on these keys: add, but never rename. */
#include "formats.h"

static void host_fields(struct pm_records *records, const struct root_row *row)
{
	const struct summary *summary = &row->summary;
	uint32_t unsure = 0;

	for (uint32_t i = 0; i < summary->host_count; i++) {
		row->list->texts[i] = summary->hosts[i].name;
		row->list->numbers[i] = (uint64_t)summary->hosts[i].bytes;
	}
	pm_field_texts(records, "sources", row->list->texts, summary->host_count);
	pm_field_numbers(records, "source_bytes_per_second", row->list->numbers,
			 summary->host_count);
	for (uint32_t i = 0; i < summary->host_count; i++)
		row->list->texts[i] = summary->hosts[i].guid;
	pm_field_texts(records, "source_guids", row->list->texts, summary->host_count);
	for (uint32_t i = 0; i < summary->host_count; i++)
		if (summary->hosts[i].unsure)
			row->list->texts[unsure++] = summary->hosts[i].name;
	pm_field_texts(records, "unsure_sources", row->list->texts, unsure);
}

/* Fills the lists with the name and number of each port of the tree, or of its loop. */
static uint32_t list_ports(const struct root_row *row, bool only_loop)
{
	const struct forest *forest = row->summary.forest;
	uint32_t count = 0;

	if (!forest)
		return 0;
	FOR_EACH_BRANCH(branch, forest, row->summary.tree) {
		const struct pm_db *db = forest->db;
		const struct pm_node *node = &db->nodes[forest->senders[branch->port].node];

		if (only_loop && !branch->in_loop)
			continue;
		row->list->texts[count] = pm_node_name(db, node);
		row->list->numbers[count++] = pm_port_number(db, node, &db->ports[branch->port]);
	}
	return count;
}

static void tree_fields(struct pm_records *records, const struct root_row *row)
{
	const struct summary *summary = &row->summary;
	const struct root_list *list = row->list;
	uint32_t count = list_ports(row, false);

	pm_field_texts(records, "tree_names", list->texts, count);
	pm_field_numbers(records, "tree_ports", list->numbers, count);
	for (uint32_t i = 0; i < count; i++)
		list->numbers[i] = summary->forest->branches[summary->tree->root + i].parent -
				   summary->tree->root;
	pm_field_numbers(records, "tree_parents", list->numbers, count);
	count = list_ports(row, true);
	pm_field_texts(records, "loop_names", list->texts, count);
	pm_field_numbers(records, "loop_ports", list->numbers, count);
}

void root_fields(struct pm_records *records, const void *item)
{
	static const struct tree no_tree;
	static const struct root_list no_list;
	const struct root_row blank = { .list = &no_list,
					.summary = { .tree = &no_tree, .root = pm_unknown_port } };
	const struct root_row *row = item ? item : &blank;
	const struct summary *summary = &row->summary;

	pm_fields_of_ends(records, &summary->root);
	pm_field_text(records, "likely_cause", cause_name(summary->tree->cause));
	pm_field_real(records, "stall", summary->root.stall, 4);
	pm_field_real(records, "utilisation", summary->utilisation, 4);
	pm_field_real(records, "xmit_bytes_per_second", summary->bytes, 0);
	pm_field_real(records, "xmit_wait_per_second", summary->root.wait_ticks, 2);
	pm_field_boolean(records, "degraded", summary->root.degraded);
	pm_field_real(records, "worst_stall", summary->worst_stall, 4);
	pm_field_number(records, "waiting_ports", true, summary->tree->waiting);
	host_fields(records, row);
	tree_fields(records, row);
	pm_field_text(records, "confidence", summary->tree->likely ? "likely" : "possible");
}
