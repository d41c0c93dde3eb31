/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A record for each root. Scripts rely on these keys: add, but never rename. */
#include <stdlib.h>

#include "formats.h"
#include "summary.h"

/* Each has room for the largest tree. */
struct lists {
	const char **texts;
	uint64_t *numbers;
};

struct record {
	struct summary summary;
	struct lists lists;
};

static void host_fields(struct pm_records *records, const struct record *record)
{
	const struct summary *summary = &record->summary;
	uint32_t unsure = 0;

	for (uint32_t i = 0; i < summary->host_count; i++) {
		record->lists.texts[i] = summary->hosts[i].name;
		record->lists.numbers[i] = (uint64_t)summary->hosts[i].bytes;
	}
	pm_field_texts(records, "sources", record->lists.texts, summary->host_count);
	pm_field_numbers(records, "source_bytes_per_second", record->lists.numbers,
			 summary->host_count);
	for (uint32_t i = 0; i < summary->host_count; i++)
		record->lists.texts[i] = summary->hosts[i].guid;
	pm_field_texts(records, "source_guids", record->lists.texts, summary->host_count);
	for (uint32_t i = 0; i < summary->host_count; i++)
		if (summary->hosts[i].unsure)
			record->lists.texts[unsure++] = summary->hosts[i].name;
	pm_field_texts(records, "unsure_sources", record->lists.texts, unsure);
}

/* Fills the lists with the name and number of each port of the tree, or of its loop. */
static uint32_t list_ports(const struct record *record, bool only_loop)
{
	const struct forest *forest = record->summary.forest;
	uint32_t count = 0;

	if (!forest)
		return 0;
	FOR_EACH_BRANCH(branch, forest, record->summary.tree) {
		const struct pm_db *db = forest->db;
		const struct pm_node *node = &db->nodes[forest->senders[branch->port].node];

		if (only_loop && !branch->in_loop)
			continue;
		record->lists.texts[count] = pm_node_name(db, node);
		record->lists.numbers[count++] = pm_port_number(db, node, &db->ports[branch->port]);
	}
	return count;
}

static void tree_fields(struct pm_records *records, const struct record *record)
{
	const struct summary *summary = &record->summary;
	const struct lists *lists = &record->lists;
	uint32_t count = list_ports(record, false);

	pm_field_texts(records, "tree_names", lists->texts, count);
	pm_field_numbers(records, "tree_ports", lists->numbers, count);
	for (uint32_t i = 0; i < count; i++)
		lists->numbers[i] = summary->forest->branches[summary->tree->root + i].parent -
				    summary->tree->root;
	pm_field_numbers(records, "tree_parents", lists->numbers, count);
	count = list_ports(record, true);
	pm_field_texts(records, "loop_names", lists->texts, count);
	pm_field_numbers(records, "loop_ports", lists->numbers, count);
}

static void root_fields(struct pm_records *records, const void *item)
{
	static const struct tree no_tree;
	const struct record blank = { .summary = { .tree = &no_tree, .root = pm_unknown_port } };
	const struct record *record = item ? item : &blank;
	const struct summary *summary = &record->summary;

	pm_fields_of_ends(records, &summary->root);
	pm_field_text(records, "likely_cause", cause_name(summary->tree->cause));
	pm_field_real(records, "stall", summary->root.stall, 4);
	pm_field_real(records, "utilisation", summary->utilisation, 4);
	pm_field_real(records, "xmit_bytes_per_second", summary->bytes, 0);
	pm_field_real(records, "xmit_wait_per_second", summary->root.wait_ticks, 2);
	pm_field_boolean(records, "degraded", summary->root.degraded);
	pm_field_real(records, "worst_stall", summary->worst_stall, 4);
	pm_field_number(records, "waiting_ports", true, summary->tree->waiting);
	host_fields(records, record);
	tree_fields(records, record);
}

bool congestion_records(const struct showing *showing, enum pm_syntax syntax,
			struct pm_error *error)
{
	const struct forest *forest = showing->forest;
	struct lists lists = { calloc(forest->db->port_count + 1, sizeof(*lists.texts)),
			       calloc(forest->db->port_count + 1, sizeof(*lists.numbers)) };
	bool good = (lists.texts && lists.numbers) || pm_fail(error, "out of memory");
	struct record record = { .lists = lists };
	struct pm_records records;

	pm_records_begin(&records, stdout, syntax, root_fields);
	for (uint32_t i = 0; good && i < showing->count; i++) {
		good = summarise(&record.summary, forest, &forest->trees[i], error);
		if (good)
			pm_records_add(&records, &record);
		free(record.summary.hosts);
	}
	if (good)
		pm_records_end(&records);
	free(lists.texts);
	free(lists.numbers);
	return good;
}
