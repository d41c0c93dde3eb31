/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf links": the cables, worst first. */
#include "commands.h"

#include <stdlib.h>
#include <unistd.h>

#include "../terminal/table.h"
#include "dot.h"

/* So that the worst cables do not scroll off a screen, and a drawing's marks stand out. */
#define GLANCE_LIMIT 10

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

static bool write_table(const struct pm_db *db, const struct pm_ranking *ranking,
			struct pm_error *error)
{
	struct pm_short_text cells[PM_CABLE_COLUMNS];
	struct pm_cable cable;
	struct table table;

	if (!table_begin(&table, pm_cable_columns, PM_CABLE_COLUMNS, error))
		return false;
	for (uint32_t i = 0; i < ranking->count; i++) {
		pm_cable_view(&cable, db, &ranking->best[i]);
		pm_cable_cells(cells, &cable);
		table_add(&table, cells, tone_of(cable.condition));
		pm_cable_notes(table.notes, table.width, db, &cable);
	}
	if (!table_end(&table, error))
		return false;
	pm_cables_footer(stdout, db, ranking);
	return true;
}

static uint32_t limit_of(const struct request *request)
{
	if (request->has_limit)
		return request->limit;
	if (request->output == OUTPUT_DOT)
		return request->sort == PM_BY_ERRORS ? 0 : GLANCE_LIMIT;
	return request->output == OUTPUT_TABLE && isatty(STDOUT_FILENO) ? GLANCE_LIMIT : 0;
}

static bool write_links(const struct request *request, const struct pm_db *db,
			struct pm_error *error)
{
	struct pm_ranking ranking;
	bool written = true;

	if (request->output == OUTPUT_DOT)
		return dot_write(stdout, db, request->sort, limit_of(request), error);
	if (!pm_cables_rank(&ranking, db, request->sort, limit_of(request), error))
		return false;
	if (request->output == OUTPUT_TABLE)
		written = write_table(db, &ranking, error);
	else
		write_records(db, &ranking, request_syntax(request));
	free(ranking.best);
	return written;
}

int command_links(const struct request *request, struct pm_error *error)
{
	struct pm_db *db = load_counters(&request->source, error);
	bool written = db && write_links(request, db, error);

	pm_db_destroy(db);
	return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
