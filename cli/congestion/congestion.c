/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf congestion": where the waiting in the fabric comes from. */
#include <stdlib.h>

#include "osmperfmgr/fabric/selection.h"

#include "../common/command.h"
#include "../history/span.h"
#include "formats.h"

static const struct option_spec option_root_limit = { "limit", "N",
						      "only the first N roots; 0 for all" },
				option_whole_trees = {
					"details", NULL,
					"show possible roots, and all of a large tree"
				};

static bool each_root(const void *source, pm_row_fn *visit, void *context)
{
	struct root_row row = { .list = source };
	const struct forest *forest = &row.list->forest;
	struct pm_error no_memory;
	bool good = true;

	for (uint32_t i = 0; good && i < row.list->count; i++) {
		good = summarise(&row.summary, forest, &forest->trees[i], &no_memory);
		if (good)
			visit(context, &row);
		free(row.summary.hosts);
	}
	return good;
}

static const struct pm_rows root_rows = {
	.each = each_root,
	.fields = root_fields,
	.cells = root_cells,
	.notes = root_notes,
	.columns = { { "ROOT", PM_NAMES },
		     { "SENDS TO", PM_NAMES },
		     { "LINK", PM_WORDS },
		     { "LOAD", PM_FIGURES },
		     { "STALL", PM_FIGURES },
		     { "HOSTS", PM_FIGURES },
		     { "LIKELY CAUSE", PM_WORDS } },
};

static void release_forest(void *forest)
{
	forest_free(forest);
}

static bool query_congestion(const struct request *request, struct result *result)
{
	struct root_list *list = result_allocate(result, 1, sizeof(*list));
	const struct pm_db *db = list ? span_load(request, result) : NULL;
	bool *chosen = db ? pm_select_cables(db, request->operand[0], &result->error) : NULL;
	uint32_t limit = request_row_limit(request);

	if (!chosen)
		return false;
	result_keep(result, chosen, free);

	struct forest *forest = result_keep(result, &list->forest, release_forest);

	list->texts = result_allocate(result, db->port_count, sizeof(*list->texts));
	list->numbers = result_allocate(result, db->port_count, sizeof(*list->numbers));
	if (!list->texts || !list->numbers || !forest_trace(forest, db, &result->error))
		return false;
	list->found = forest->tree_count;
	forest_keep(forest, chosen);
	list->details = request_option(request, &option_whole_trees);
	if (!list->details && (request->output == OUTPUT_TABLE || request->output == OUTPUT_DOT))
		for (uint32_t i = 0; i < forest->tree_count; i++)
			list->hidden += !forest->trees[i].likely;
	list->count = PM_MIN(limit ? limit : UINT32_MAX, forest->tree_count - list->hidden);
	result->rows = root_rows;
	result->rows.source = list;
	if (request->output == OUTPUT_DOT)
		result->write = roots_draw;
	if (request->output == OUTPUT_TABLE)
		roots_footer(result->below.stream, list);
	else if (*human_blind_spots(forest).text)
		result_note(result, "%s", human_blind_spots(forest).text);
	return true;
}

const struct command congestion_command = {
	.name = "congestion",
	.operands = "[PATTERN[:PORT]]",
	.summary = "trace congestion to its likely roots",
	.more = "A root is a full link, a degraded one, a host that drains slowly, or a possible\n"
		"credit loop. PATTERN keeps the trees that include a cable of those nodes.\n"
		"A table on a terminal, and a drawing, stop at 10 roots unless --limit is given.\n"
		"Both leave out roots that are only possible, unless --details is given.\n"
		"--format dot draws the trees for Graphviz.\n",
	.query = query_congestion,
	.options = OPTIONS(&option_root_limit, &option_whole_trees, SPAN, ANY_SOURCE),
	.outputs = RECORDS | PM_BIT(OUTPUT_DOT),
};
