/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf links": the cables, worst first. */
#include "links.h"

#include <stdlib.h>

#include "osmperfmgr/db/last_clear.h"
#include "osmperfmgr/db/selection.h"

#include "../common/heap.h"
#include "../common/two_cores.h"
#include "../history/paths.h"
#include "../history/span.h"
#include "../terminal/table.h"
#include "commands.h"
#include "dot.h"

/* A table is made in parts of at least so many rows. */
#define PART_ROWS 128
#define MOST_PARTS 64

/* A part's first rows tell how much text it will have. */
#define SAMPLE_ROWS 32

static const struct option_spec option_paths = {
	"paths", NULL, "also the cables on shortest paths between those hosts"
};

static void cable_fields(struct pm_records *records, const void *item)
{
	const struct pm_cable blank = { .end = { pm_unknown_port, pm_unknown_port } };
	const struct pm_cable *cable = item ? item : &blank;
	const struct pm_port_view *near = &cable->end[0], *far = &cable->end[1];
	struct pm_link best = pm_link_best(&near->port->link, &far->port->link);
	bool known = (near->known | far->known) & PM_ERROR_SET;

	pm_fields_of_ends(records, near);
	pm_field_text(records, "condition", pm_condition_name(cable->condition));
	pm_field_number(records, "cable_recent_errors", known || cable->recent, cable->recent);
	pm_field_number(records, "cable_errors", known, cable->total);
	pm_field_number(records, "best_width", best.lanes, best.lanes);
	pm_field_text(records, "best_speed", best.speed ? pm_speed_name(best.speed) : NULL);
	pm_fields_of_figures(records, near);
	records->prefix = "peer_";
	pm_fields_of_figures(records, far);
	records->prefix = NULL;
	pm_field_number(records, "cable_faults", known || cable->faults, cable->faults);
	pm_field_names(records, "cable_alerts", cable->alerts.active, pm_alert_name);
	pm_field_names(records, "cable_silenced_alerts", cable->alerts.silenced, pm_alert_name);
	pm_field_number(records, "since_ms", item,
			(uint64_t)pm_port_since_ms(near->node, near->port));
	pm_fields_of_later_counters(records, near, far, true);
}

static void write_records(const struct pm_db *db, const struct pm_ranking *ranking,
			  enum pm_syntax syntax)
{
	struct pm_records records;
	struct pm_cable cable;

	pm_records_begin(&records, stdout, syntax, cable_fields);
	for (uint32_t i = 0; i < ranking->count; i++) {
		pm_cable_view(&cable, db, &ranking->best[i]);
		pm_records_add(&records, &cable);
	}
	pm_records_end(&records);
}

struct rows {
	struct table parts[MOST_PARTS];
	uint32_t part_count;
	const struct pm_db *db;
	const struct pm_ranking *ranking;
};

static void add_rows(void *context, uint32_t part)
{
	struct rows *rows = context;
	struct table *table = &rows->parts[part];
	uint32_t count = rows->ranking->count, first = count * part / rows->part_count;
	uint32_t end = count * (part + 1) / rows->part_count;
	struct pm_short_text cells[PM_CABLE_COLUMNS];
	struct pm_cable cable;

	for (uint32_t row = first; row < end; row++) {
		if (row == first + SAMPLE_ROWS)
			table_expect(table, SAMPLE_ROWS, end - row);
		pm_cables_fetch_ahead(rows->db, rows->ranking, row);
		pm_cable_view(&cable, rows->db, &rows->ranking->best[row]);
		pm_cable_cells(cells, &cable);
		table_add(table, cells, tone_of(cable.condition));
		pm_cable_notes(&table->text, table->width, rows->db, &cable);
	}
}

static bool write_table(const struct pm_db *db, const struct pm_ranking *ranking,
			enum pm_cable_sort sort, struct pm_error *error)
{
	struct rows rows = { .part_count =
				     PM_MIN(PM_MAX(ranking->count / PART_ROWS, 1), MOST_PARTS),
			     .db = db,
			     .ranking = ranking };
	struct pm_column columns[PM_CABLE_COLUMNS];

	for (uint32_t i = 0; i < PM_CABLE_COLUMNS; i++)
		columns[i] = pm_cable_column(i, sort);
	for (uint32_t i = 0; i < rows.part_count; i++)
		table_begin(&rows.parts[i], columns, PM_CABLE_COLUMNS);
	run_on_two_cores(add_rows, &rows, rows.part_count);
	if (!table_end_parts(rows.parts, rows.part_count, error))
		return false;
	pm_cables_footer(stdout, db, ranking);
	return true;
}

struct search {
	OWN_CACHE_LINES struct pm_ranking ranking;
	const struct pm_db *db;
	const struct pm_cable_query *query;
	struct pm_error error;
};

static void run_search(void *searches, uint32_t part)
{
	struct search *search = (struct search *)searches + part;

	pm_cables_find(&search->ranking, search->db, search->query, &search->error);
}

static bool find_cables(struct pm_ranking *ranking, const struct pm_db *db,
			struct pm_cable_query query, struct pm_error *error)
{
	OWN_CACHE_LINES _Atomic uint32_t next_node = 0;
	struct search both[] = { { .db = db, .query = &query }, { .db = db, .query = &query } };
	const struct pm_ranking *one = &both[0].ranking, *other = &both[1].ranking;
	bool found = false;

	query.next_node = &next_node;
	run_on_two_cores(run_search, both, PM_ARRAY_SIZE(both));
	if (one->best && other->best)
		found = pm_rankings_merge(ranking, one, other, query.limit, error);
	else
		*error = both[one->best != NULL].error;
	free(one->best);
	free(other->best);
	return found;
}

bool links_write(const struct request *request, const struct pm_db *db, const bool *chosen,
		 struct pm_error *error)
{
	const struct pm_cable_query query = { .sort = request->sort,
					      .limit = request_row_limit(request),
					      .chosen = chosen,
					      .only_bad = request->bad };
	struct pm_ranking ranking;
	bool written = true;

	if (request->output == OUTPUT_DOT)
		return dot_write(stdout, db, &query, error);
	if (!find_cables(&ranking, db, query, error))
		return false;
	if (request->output == OUTPUT_TABLE)
		written = write_table(db, &ranking, request->sort, error);
	else
		write_records(db, &ranking, request_syntax(request));
	free(ranking.best);
	return written;
}

static int run_links(const struct request *request, struct pm_error *error)
{
	const char *pattern = request->operand[0];
	bool paths = request_option(request, &option_paths);

	if (paths && !pattern) {
		pm_fail(error, "--paths needs a PATTERN that names hosts");
		return EXIT_USAGE;
	}

	heap_prefer_huge_pages();

	struct pm_db *db = span_load(request, error);

	if (!db)
		return EXIT_FAILURE;

	bool *chosen = pattern ? pm_select_cables(db, pattern, error) : NULL;
	bool written = (chosen || !pattern) && (!paths || paths_add(db, chosen, error)) &&
		       links_write(request, db, chosen, error);

	free(chosen);
	heap_keep_to_the_end(db);
	return written ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command links_command = {
	.name = "links",
	.operands = "[PATTERN[:PORT]]",
	.summary = "rank the cables, worst first",
	.more = "A table on a terminal, or a drawing, stops at 10 cables unless --limit is given.\n"
		"--format dot draws the fabric for Graphviz, with the bad links coloured.\n",
	.run = run_links,
	.options =
		OPTIONS(&option_bad, &option_paths, &option_sort, &option_limit, SPAN, ANY_SOURCE),
	.outputs = RECORDS | PM_BIT(OUTPUT_DOT),
	.most_operands = 1,
};
