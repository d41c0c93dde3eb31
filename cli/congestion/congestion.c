/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf congestion": where the waiting in the fabric comes from. */
#include <stdlib.h>

#include "osmperfmgr/db/selection.h"

#include "../common/command.h"
#include "../common/heap.h"
#include "../history/span.h"
#include "formats.h"
#include "summary.h"

static const struct option_spec option_root_limit = { "limit", "N",
						      "only the first N roots; 0 for all" },
				option_whole_trees = { "details", NULL,
						       "show every host and port of a large tree" };

static bool show(const struct request *request, struct forest *forest, const bool *chosen,
		 struct pm_error *error)
{
	struct showing showing = { forest, .found = forest->tree_count,
				   .details = request->details };
	uint32_t limit = request_row_limit(request);

	forest_keep(forest, chosen);
	showing.count = limit ? PM_MIN(limit, forest->tree_count) : forest->tree_count;
	if (request->output == OUTPUT_TABLE)
		return congestion_table(&showing, error);

	struct pm_short_text blind_spots = human_blind_spots(forest);

	if (*blind_spots.text)
		fprintf(stderr, "osmperf: %s\n", blind_spots.text);
	if (request->output == OUTPUT_DOT)
		return congestion_drawing(&showing, error);
	return congestion_records(&showing, request_syntax(request), error);
}

static int run_congestion(const struct request *request, struct pm_error *error)
{
	heap_prefer_huge_pages();

	struct pm_db *db = span_load(request, error);
	bool *chosen = db ? pm_select_cables(db, request->operand[0], error) : NULL;
	struct forest forest = { 0 };
	bool shown =
		chosen && forest_trace(&forest, db, error) && show(request, &forest, chosen, error);

	forest_free(&forest);
	free(chosen);
	pm_db_destroy(db);
	return shown ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command congestion_command = {
	.name = "congestion",
	.operands = "[PATTERN[:PORT]]",
	.summary = "trace congestion to its likely roots",
	.more = "A root is a full link, a degraded one, a host that drains slowly, or a possible\n"
		"credit loop. PATTERN keeps the trees that include a cable of those nodes.\n"
		"A table on a terminal, and a drawing, stop at 10 roots unless --limit is given.\n"
		"--format dot draws the trees for Graphviz.\n",
	.run = run_congestion,
	.options = OPTIONS(&option_root_limit, &option_whole_trees, SPAN, ANY_SOURCE),
	.outputs = RECORDS | PM_BIT(OUTPUT_DOT),
	.most_operands = 1,
};
