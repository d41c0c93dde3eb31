/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf links": the cables, worst first. */
#include "links.h"

#include <stdlib.h>

#include "osmperfmgr/db/last_clear.h"
#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/report/cable_table.h"

#include "../history/span.h"
#include "../routes/routings.h"
#include "dot.h"

const struct option_spec option_bad = { "bad", NULL, "only the cables that are not ok" };

static const struct option_spec option_paths = {
	"paths", NULL, "also the cables on the routes between those hosts"
};

void links_fields(struct pm_records *records, const void *item)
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

bool links_answer(struct result *result, const struct pm_db *db, const bool *chosen,
		  enum pm_cable_sort sort)
{
	const struct request *request = result->request;
	const struct pm_cable_query query = { .sort = sort,
					      .limit = request_row_limit(request),
					      .chosen = chosen,
					      .fold_lost = !chosen &&
							   request->output == OUTPUT_TABLE &&
							   !(request->has_limit && !request->limit),
					      .only_bad = request_option(request, &option_bad) };
	struct pm_ranking *ranking = result_allocate(result, 1, sizeof(*ranking));

	if (!ranking || !pm_cables_find(ranking, db, &query, &result->error))
		return false;
	result_keep(result, ranking->worst, free);
	result->rows = pm_cable_rows(ranking);
	result->rows.fields = links_fields;
	if (request->output == OUTPUT_TABLE)
		pm_cables_footer(result->below.stream, ranking);
	else if (request->output == OUTPUT_DOT)
		result->write = dot_write;
	return true;
}

static bool query_links(const struct request *request, struct result *result)
{
	const char *pattern = request->operand[0];
	bool paths = request_option(request, &option_paths);

	if (paths && !pattern) {
		result->status = EXIT_USAGE;
		return pm_fail(&result->error, "--paths needs a PATTERN that names hosts");
	}

	const struct pm_db *db = span_load(request, result);
	bool *chosen = db && pattern ? pm_select_cables(db, pattern, &result->error) : NULL;

	result_keep(result, chosen, free);
	return db && (chosen || !pattern) && (!paths || routings_choose(result, db, chosen)) &&
	       links_answer(result, db, chosen, request->sort);
}

const struct command links_command = {
	.name = "links",
	.operands = "[PATTERN[:PORT]]",
	.summary = "rank the cables, worst first",
	.more = "A table on a terminal, or a drawing, stops at 10 cables unless --limit is given.\n"
		"--format dot draws the fabric for Graphviz, with the bad links coloured.\n",
	.query = query_links,
	.options =
		OPTIONS(&option_bad, &option_paths, &option_sort, &option_limit, SPAN, ANY_SOURCE),
	.outputs = RECORDS | PM_BIT(OUTPUT_DOT),
};
