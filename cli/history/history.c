/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf history": a cable's load, stall, errors and BER over time. */
#include <stdlib.h>

#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/health/cables.h"

#include "../common/clock.h"
#include "../common/command.h"
#include "plot.h"
#include "span_db.h"
#include "store/port_facts.h"

#define FEWEST_COLUMNS 12
#define RECORD_STEPS 500

/* So that the worst cable does not scroll off a screen. */
#define PLOT_LIMIT 3

static const struct option_spec option_step = { "interval", "TIME", "the length of each step" };

/* Both ends of each cable, worst first. */
struct ends {
	struct pm_port_view *each;
	bool *is_last; /* of its cable */
	uint32_t count, cables, chosen_cables;
};

struct answer {
	struct ends ends;
	struct series series;
};

struct row {
	const struct pm_port_view *port;
	const struct step *step;
	const struct point *point;
};

static void figure_fields(struct pm_records *records, const char *key, struct figure figure,
			  int decimals)
{
	pm_field_real(records, key, figure.mean, decimals);
	records->prefix = "peak_";
	pm_field_real(records, key, figure.peak, decimals);
	records->prefix = NULL;
}

/* Scripts rely on these keys: add at the end, and never rename. */
static void row_fields(struct pm_records *records, const void *item)
{
	const struct row blank = { &pm_unknown_port, &(struct step){ 0 },
				   &(struct point){ .errors = 0 } };
	const struct row *row = item ? item : &blank;

	pm_field_number(records, "since_ms", true, (uint64_t)row->step->since_ms);
	pm_field_number(records, "time_ms", true, (uint64_t)row->step->until_ms);
	pm_fields_of_ends(records, row->port);
	pm_field_boolean(records, "recorded", row->step->recorded);
	figure_fields(records, "xmit_bytes_per_second", row->point->bytes, 0);
	figure_fields(records, "utilisation", row->point->utilisation, 4);
	figure_fields(records, "xmit_wait_per_second", row->point->wait_ticks, 2);
	figure_fields(records, "stall", row->point->stall, 4);
	pm_field_number(records, "errors", !row->point->unread, row->point->errors);
	pm_field_ratio(records, "raw_ber", row->point->raw_ber);
	pm_field_boolean(records, "errors_lower_bound", row->point->errors_lower_bound);
	pm_field_boolean(records, "raw_ber_lower_bound", row->point->ber_lower_bound);
	pm_field_boolean(records, "load_lower_bound", row->point->load_lower_bound);
	pm_field_boolean(records, "wait_lower_bound", row->point->wait_lower_bound);
	pm_field_signed(records, "temperature_c", celsius_of_fact(row->point->heat));
	pm_field_signed(records, "rx_power_dbm", dbm_of_fact(row->point->rx_loss));
	pm_field_signed(records, "tx_power_dbm", dbm_of_fact(row->point->tx_loss));
}

static bool each_point(const void *source, pm_row_fn *visit, void *context)
{
	const struct answer *answer = source;
	const struct series *series = &answer->series;
	const struct point *point = series->points;

	for (uint32_t end = 0; end < answer->ends.count; end++)
		for (uint32_t step = 0; step < series->step_count; step++)
			visit(context, &(struct row){ &answer->ends.each[end], &series->steps[step],
						      point++ });
	return true;
}

static void write_plots(FILE *out, const struct series *series, const struct ends *ends)
{
	for (uint32_t i = 0; i < ends->count; i++) {
		const struct pm_port_view *end = &ends->each[i];

		fprintf(out, "%s to %s, %s%s\n", pm_human_end(end).text, pm_human_peer(end).text,
			end->degraded ? "at its slowest " : "",
			end->port->flags & PM_PORT_LINKED ? pm_human_link(&end->port->link).text :
							    "down");
		plot_port(out, series, &series->points[(size_t)i * series->step_count]);
		if (ends->is_last[i]) {
			plot_axis(out, series);
			fputc('\n', out);
		}
	}
	if (ends->cables < ends->chosen_cables)
		fprintf(out, "The worst %u of %u cables; --limit shows more.\n", ends->cables,
			ends->chosen_cables);
	plot_legend(out, series);
}

static bool list_ends(struct ends *ends, const struct pm_ranking *ranking)
{
	struct pm_cable cable;

	ends->each = calloc(2 * (size_t)ranking->count + 1, sizeof(*ends->each));
	ends->is_last = calloc(2 * (size_t)ranking->count + 1, sizeof(*ends->is_last));
	ends->chosen_cables = ranking->cables;
	if (!ends->each || !ends->is_last)
		return false;
	for (; ends->cables < ranking->count; ends->cables++) {
		pm_cable_view(&cable, ranking, ends->cables);
		ends->each[ends->count++] = cable.end[0];
		if (cable.end[1].db && !(cable.end[1].node->flags & PM_NODE_IGNORED))
			ends->each[ends->count++] = cable.end[1];
		ends->is_last[ends->count - 1] = true;
	}
	return true;
}

static bool choose_ends(struct ends *ends, const struct request *request, const struct pm_db *db,
			struct pm_error *error)
{
	bool *chosen = pm_select_cables(db, request->operand[0], error);
	bool is_short = request->output == OUTPUT_TABLE && !request->has_limit;
	struct pm_cable_query query = { .sort = request->sort,
					.limit = is_short ? PLOT_LIMIT : request->limit,
					.chosen = chosen };
	struct pm_ranking ranking = { 0 };
	bool found = chosen && pm_cables_find(&ranking, db, &query, error) &&
		     (ranking.count || pm_fail(error, "that has no cable in this span")) &&
		     (list_ends(ends, &ranking) || pm_fail(error, "out of memory"));

	free(ranking.worst);
	free(chosen);
	return found;
}

/* A plot has a step for each column of the screen. */
static uint32_t most_steps(const struct request *request)
{
	uint32_t width = PM_MAX(pm_screen_width(request->screen), PLOT_MARGINS + FEWEST_COLUMNS);

	return request->output == OUTPUT_TABLE ? width - PLOT_MARGINS : RECORD_STEPS;
}

/* With no --since: the last day, or as much of it as there is. */
static int64_t since_of(const struct span *span, struct store *store)
{
	int64_t day_before_ms = span->until_ms - DAY_MS;

	if (span->since_ms)
		return span->since_ms;
	return day_before_ms > 0 && sample_until(store, day_before_ms).id ? day_before_ms : 0;
}

/* A failure of the store is left for store_close() to tell. */
static bool read_answer(struct answer *answer, struct store *store, int64_t step_ms,
			struct result *result)
{
	const struct request *request = result->request;
	FILE *notes = result->notes.stream;
	struct coverage coverage;

	if (!coverage_find(&coverage, store, since_of(&request->span, store),
			   request->span.until_ms, notes))
		return false;

	const struct pm_db *db = result_keep_db(result, span_db(store, &coverage, notes));

	if (!db || !choose_ends(&answer->ends, request, db, &result->error))
		return false;
	if (!step_ms)
		step_ms = series_step_ms(store, &coverage, most_steps(request));
	series_read(&answer->series, store, &coverage, step_ms, answer->ends.each,
		    answer->ends.count);
	return true;
}

static void release(void *thing)
{
	struct answer *answer = thing;

	free(answer->ends.each);
	free(answer->ends.is_last);
	series_free(&answer->series);
}

static bool query_history(const struct request *request, struct result *result)
{
	struct answer *answer = result_allocate(result, 1, sizeof(*answer));
	uint64_t step_ms = 0;
	struct store store;

	if (!answer)
		return false;
	result_keep(result, answer, release);
	if (!request_duration(request, &option_step, &step_ms, &result->error)) {
		result->status = EXIT_USAGE;
		return false;
	}

	bool read = store_open(&store, request->history, false) &&
		    read_answer(answer, &store, (int64_t)step_ms, result);

	if (!store_close(&store, &result->error) || !read)
		return false;
	if (request->output == OUTPUT_TABLE)
		write_plots(result->above.stream, &answer->series, &answer->ends);
	else
		result->rows = (struct pm_rows){ .source = answer,
						 .each = each_point,
						 .fields = row_fields };
	return true;
}

const struct command history_command = {
	.name = "history",
	.operands = "PATTERN[:PORT]",
	.summary = "plot a cable's load, stall, errors and BER",
	.more = "It shows the last 24 hours unless --since is given, and the worst 3 cables unless\n"
		"--limit is. JSON and CSV have a record for each end and step.\n",
	.query = query_history,
	.options = OPTIONS(SPAN, &option_step, &option_sort, &option_limit),
	.outputs = RECORDS,
};
