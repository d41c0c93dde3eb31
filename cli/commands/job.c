/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf job": whether the fabric was at fault for each run of a Slurm job, and where. */
#include <stdlib.h>

#include "osmperfmgr/report/cable_table.h"

#include "../common/command.h"
#include "../job/inquiry.h"
#include "links.h"

/* Each holds the whole fabric in memory. */
#define MOST_RUNS 20

static const struct option_spec option_sacct_timeout = {
	"timeout", "TIME", "give up on sacct after this (default 10s)"
};
static const struct option_spec option_also = { "also", "PATTERN",
						"storage or other hosts that it talks to" };

struct verdict {
	struct inquiry inquiry;
	uint32_t number; /* of the run, from 1 */
	const char *name;
	char text[1536];
	struct pm_ranking cables; /* only for JSON and CSV */
};

struct answer {
	struct job job;
	struct verdict verdicts[MOST_RUNS];
	uint32_t count;
	bool only_bad;
};

static void answer_free(void *thing)
{
	struct answer *answer = thing;

	for (uint32_t i = 0; i < answer->count; i++) {
		inquiry_free(&answer->verdicts[i].inquiry);
		free(answer->verdicts[i].cables.worst);
	}
	job_free(&answer->job);
}

/* Several parts may lack the same hosts, or each its own. */
static struct pm_short_text host_total(const struct inquiry *inquiry)
{
	uint32_t count = inquiry->hosts.found + inquiry->hosts.missing;

	if (inquiry->hosts.missing && inquiry->run->part_count > 1)
		return pm_short_text("%u or more hosts", count);
	return pm_short_text("%u host%s", count, count == 1 ? "" : "s");
}

/* Why a fault might have gone unseen, or "". */
static struct pm_short_text why_unsure(const struct inquiry *inquiry)
{
	const struct coverage *coverage = &inquiry->coverage;
	const struct blame *blame = &inquiry->blame;

	if (inquiry->hosts.missing)
		return pm_short_text("only %u of its %s are in the fabric by their names",
				     inquiry->hosts.found, host_total(inquiry).text);
	if (coverage->missing_ms)
		return pm_short_text("%s of its time was not recorded",
				     pm_human_age(PM_MAX(coverage->missing_ms, 1000)).text);
	if (blame->short_counts)
		return pm_short_text("some errors of its time may be missing");
	if (blame->unread)
		return pm_short_text("the counters of %u of its %u cables could not be read",
				     blame->unread, blame->cables);
	if (blame->unmeasured)
		return pm_short_text("the waiting on %u of its %u cables is unknown",
				     blame->unmeasured, blame->cables);
	return pm_short_text("%s", "");
}

static void conclude(struct verdict *verdict)
{
	static const struct {
		const char *name, *words;
	} guilts[] = { [GUILT_MAYBE] = { "maybe", "the fabric may have been at fault" },
		       [GUILT_CONGESTION] = { "congestion", "the fabric was congested" },
		       [GUILT_HOST] = { "host", "a host failed" },
		       [GUILT_FAULT] = { "fabric", "the fabric was at fault" } };
	const struct inquiry *inquiry = &verdict->inquiry;
	const struct blame *blame = &inquiry->blame;
	struct pm_short_text doubt = why_unsure(inquiry);

	if (inquiry->db && blame->guilt) {
		verdict->name = guilts[blame->guilt].name;
		pm_append(verdict->text, sizeof(verdict->text), "%s: %s",
			  guilts[blame->guilt].words, blame->where);
	} else if (!inquiry->db || *doubt.text) {
		verdict->name = "unknown";
		pm_append(verdict->text, sizeof(verdict->text),
			  "cannot tell whether the fabric is to blame: %s",
			  inquiry->db ? doubt.text : inquiry->error.text);
	} else {
		verdict->name = "not_at_fault";
		pm_append(
			verdict->text, sizeof(verdict->text),
			"the fabric was not at fault%s: no fault or lasting congestion on %u cable%s",
			inquiry->coverage.last.time_ms < inquiry->run->end_ms ?
				" up to the last sweep" :
				"",
			blame->cables, blame->cables == 1 ? "" : "s");
	}
}

/* A job talks to more than its own hosts. */
static void write_other_alerts(FILE *out, const struct inquiry *inquiry)
{
	struct pm_cable cable, worst;
	struct pm_ranking ranking;
	struct pm_error ignored;
	uint32_t count = 0;

	if (!pm_cables_find(&ranking, inquiry->db, &(struct pm_cable_query){ .only_bad = true },
			    &ignored))
		return;
	for (uint32_t i = 0; i < ranking.count; i++) {
		pm_cable_view(&cable, &ranking, i);
		if (cable.alerts.active && !inquiry->hosts.chosen[ranking.worst[i].port] &&
		    !count++)
			worst = cable;
	}
	free(ranking.worst);
	if (count)
		fprintf(out,
			"Other alerts of that time, off its routes: %s on %s to %s%s. --also adds storage.\n",
			pm_alert_name((uint32_t)__builtin_ctzll(worst.alerts.active)),
			pm_human_end(&worst.end[0]).text, pm_human_peer(&worst.end[0]).text,
			count > 1 ? pm_short_text(", and %u more", count - 1).text : "");
}

static void write_verdict(FILE *out, const char *id, const struct verdict *verdict, uint32_t runs)
{
	const struct inquiry *inquiry = &verdict->inquiry;
	const struct job_run *run = inquiry->run;
	struct pm_short_text doubt = why_unsure(inquiry);

	fprintf(out, "Job %s%s: %s.\n", id,
		runs > 1 ? pm_short_text(", run %u of %u", verdict->number, runs).text : "",
		verdict->text);
	if (!inquiry->db)
		return;
	if (*inquiry->blame.host)
		fprintf(out, "Also, %s.\n", inquiry->blame.host);
	if (inquiry->blame.guilt && *doubt.text)
		fprintf(out, "There may be more: %s.\n", doubt.text);
	fprintf(out, "It ran on %s from %s to %s.\n", host_total(inquiry).text,
		pm_human_time((uint64_t)run->start_ms).text,
		run->end_ms == INT64_MAX ? "now" : pm_human_time((uint64_t)run->end_ms).text);
	if (inquiry->guessed)
		fputs("Its routes are unknown, so all the shortest paths count.\n", out);
	if (inquiry->blame.guilt != GUILT_FAULT)
		write_other_alerts(out, inquiry);
}

struct row {
	const struct verdict *verdict;
	const struct pm_cable *cable; /* NULL for a run that has no other row */
};

static bool each_row(const void *source, pm_row_fn *visit, void *context)
{
	const struct answer *answer = source;
	struct pm_cable cable;

	for (const struct verdict *verdict = answer->verdicts;
	     verdict != answer->verdicts + answer->count; verdict++) {
		for (uint32_t i = 0; i < verdict->cables.count; i++) {
			pm_cable_view(&cable, &verdict->cables, i);
			visit(context, &(struct row){ verdict, &cable });
		}
		if (!verdict->cables.count && !answer->only_bad)
			visit(context, &(struct row){ verdict, NULL });
	}
	return true;
}

static void row_fields(struct pm_records *records, const void *item)
{
	const struct row *row = item;
	const struct job_run *run = row ? row->verdict->inquiry.run : &(struct job_run){ 0 };

	links_fields(records, row ? row->cable : NULL);
	records->prefix = NULL;
	pm_field_number(records, "run", row, row ? row->verdict->number : 0);
	pm_field_number(records, "run_start_ms", row, (uint64_t)run->start_ms);
	pm_field_number(records, "run_end_ms", run->end_ms != INT64_MAX, (uint64_t)run->end_ms);
	pm_field_text(records, "verdict", row ? row->verdict->name : NULL);
	pm_field_text(records, "verdict_text", row ? row->verdict->text : NULL);
}

static enum pm_cable_sort sort_of(const struct request *request, const struct inquiry *inquiry)
{
	return inquiry->blame.guilt == GUILT_CONGESTION && !request_option(request, &option_sort) ?
		       PM_BY_CONGESTION :
		       request->sort;
}

static bool list_all_runs(struct answer *answer, struct result *result)
{
	const struct request *request = result->request;

	answer->only_bad = request_option(request, &option_bad);
	for (struct verdict *verdict = answer->verdicts;
	     verdict != answer->verdicts + answer->count; verdict++) {
		const struct inquiry *inquiry = &verdict->inquiry;
		const struct pm_cable_query query = { .sort = sort_of(request, inquiry),
						      .limit = request_row_limit(request),
						      .chosen = inquiry->hosts.chosen,
						      .only_bad = answer->only_bad };

		if (inquiry->db &&
		    !pm_cables_find(&verdict->cables, inquiry->db, &query, &result->error))
			return false;
	}
	result->rows = (struct pm_rows){ .source = answer, .each = each_row, .fields = row_fields };
	return true;
}

/* Returns the worst run, or the later of two as bad. NULL if none could be judged. */
static const struct verdict *judge_runs(struct answer *answer, struct result *result)
{
	const struct request *request = result->request;
	uint32_t runs = answer->job.run_count, first = runs - PM_MIN(runs, MOST_RUNS);
	const struct verdict *worst = NULL;

	if (first)
		result_note(result, "only the last %u runs are judged", MOST_RUNS);
	for (uint32_t run = first; run < runs; run++) {
		struct verdict *verdict = &answer->verdicts[answer->count++];

		verdict->number = run + 1;
		verdict->inquiry.run = &answer->job.runs[run];
		if (inquiry_make(&verdict->inquiry, request->history,
				 request_option(request, &option_also), result->notes.stream) &&
		    (!worst || verdict->inquiry.blame.guilt >= worst->inquiry.blame.guilt))
			worst = verdict;
		conclude(verdict);
	}
	if (!worst)
		result->error = answer->verdicts[answer->count - 1].inquiry.error;
	return worst;
}

static bool query_job(const struct request *request, struct result *result)
{
	uint64_t timeout_ms = request->source.timeout_ms;
	FILE *out = request->output == OUTPUT_TABLE ? result->above.stream : result->notes.stream;
	const char *id = request->operand[0];

	if (!slurm_is_job_id(id)) {
		result->status = EXIT_USAGE;
		return pm_fail(&result->error,
			       "\"%s\" is not a Slurm job's id, such as 123, 123_4 or 123.batch",
			       id);
	}

	struct answer *answer = result_allocate(result, 1, sizeof(*answer));

	if (!answer)
		return false;
	result_keep(result, answer, answer_free);
	if (!slurm_find_job(&answer->job, id, timeout_ms ? timeout_ms : SOURCE_DEFAULT_TIMEOUT_MS,
			    &result->error))
		return false;

	const struct verdict *worst = judge_runs(answer, result);

	if (!worst)
		return false;
	for (uint32_t i = 0; i < answer->count; i++)
		write_verdict(out, id, &answer->verdicts[i], answer->job.run_count);
	if (answer->job.waiting)
		fputs("It has been requeued, and waits to run again.\n", out);
	if (request->output == OUTPUT_JSON || request->output == OUTPUT_CSV)
		return list_all_runs(answer, result);
	if (answer->count > 1)
		fprintf(out, "The cables of run %u:\n", worst->number);
	return links_answer(result, worst->inquiry.db, worst->inquiry.hosts.chosen,
			    sort_of(request, &worst->inquiry));
}

const struct command job_command = {
	.name = "job",
	.operands = "ID",
	.summary = "say whether the fabric was at fault for a Slurm job",
	.more = "It takes each run's hosts and times from sacct, and judges the cables on its routes.\n"
		"With any format but a table, the verdict goes to stderr too.\n",
	.query = query_job,
	.options = OPTIONS(&option_also, &option_bad, &option_sort, &option_limit,
			   &span_options[SPAN_HISTORY], &option_sacct_timeout),
	.outputs = RECORDS | PM_BIT(OUTPUT_DOT),
};
