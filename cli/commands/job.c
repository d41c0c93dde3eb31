/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf job": whether the fabric was at fault for a Slurm job, and where. */
#include <stdlib.h>

#include "../common/clock.h"
#include "../common/command.h"
#include "../history/job_hosts.h"
#include "../history/paths.h"
#include "../history/span_db.h"
#include "blame.h"
#include "links.h"

static const struct option_spec option_sacct_timeout = {
	"timeout", "TIME", "give up on sacct after this (default 10s)"
};

struct inquiry {
	const struct request *request;
	struct job job;
	struct coverage coverage;
	struct job_hosts hosts;
};

/* The errors of a job's last moments are read by the sweep after its end. */
static int64_t until_of(const struct job *job, struct store *store)
{
	int64_t end_ms = PM_MIN(job->end_ms, wall_clock_ms());
	struct sample next = sample_after(store, end_ms);

	return next.id && next.previous_ms < end_ms && !(next.flags & SAMPLE_AFTER_GAP) ?
		       next.time_ms :
		       end_ms;
}

static const struct pm_db *load(struct inquiry *inquiry, struct result *result)
{
	struct pm_db *db = NULL;
	struct store store;

	if (store_open(&store, inquiry->request->history, false) &&
	    coverage_find(&inquiry->coverage, &store, inquiry->job.start_ms,
			  until_of(&inquiry->job, &store), result->notes.stream))
		db = span_db(&store, &inquiry->coverage, result->notes.stream);
	store_close(&store, &result->error);
	return result_keep_db(result, db);
}

/* Several parts may lack the same hosts, or each its own. */
static struct pm_short_text host_total(const struct inquiry *inquiry)
{
	uint32_t count = inquiry->hosts.found + inquiry->hosts.missing;

	if (inquiry->hosts.missing && inquiry->job.part_count > 1)
		return pm_short_text("%u or more hosts", count);
	return pm_short_text("%u host%s", count, count == 1 ? "" : "s");
}

/* Why a fault might have gone unseen, or "". */
static struct pm_short_text why_unsure(const struct inquiry *inquiry, const struct blame *blame)
{
	const struct coverage *coverage = &inquiry->coverage;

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

static void write_verdict(FILE *out, const struct inquiry *inquiry, const struct blame *blame)
{
	struct pm_short_text doubt = why_unsure(inquiry, blame);
	const struct job *job = &inquiry->job;

	fprintf(out, "Job %s: ", inquiry->request->operand[0]);
	if (blame->guilt == GUILT_FAULT)
		fprintf(out, "the fabric was at fault: %s.\n", blame->where);
	else if (blame->guilt == GUILT_CONGESTION)
		fprintf(out, "the fabric was congested: %s.\n", blame->where);
	else if (blame->guilt == GUILT_SLIGHT)
		fprintf(out, "the fabric may have been at fault: %s.\n", blame->where);
	else if (*doubt.text)
		fprintf(out, "cannot tell whether the fabric was at fault: %s.\n", doubt.text);
	else
		fprintf(out,
			"the fabric was not at fault%s: no fault or lasting congestion on %u cable%s.\n",
			inquiry->coverage.last.time_ms < job->end_ms ? " up to the last sweep" : "",
			blame->cables, blame->cables == 1 ? "" : "s");
	if (blame->guilt != GUILT_NONE && *doubt.text)
		fprintf(out, "There may be more: %s.\n", doubt.text);
	fprintf(out, "It ran on %s from %s to %s.\n", host_total(inquiry).text,
		pm_human_time((uint64_t)job->start_ms).text,
		job->end_ms == INT64_MAX ? "now" : pm_human_time((uint64_t)job->end_ms).text);
}

static bool answer(struct inquiry *inquiry, struct result *result)
{
	const struct request *request = inquiry->request;
	const struct pm_db *db = load(inquiry, result);
	struct pm_error *error = &result->error;
	struct blame blame;

	if (!db || !job_hosts_find(&inquiry->hosts, &inquiry->job, db, error) ||
	    !paths_add(db, inquiry->hosts.chosen, error) ||
	    !blame_find(&blame, db, inquiry->hosts.chosen, error))
		return false;
	write_verdict(request->output == OUTPUT_TABLE ? result->above.stream : result->notes.stream,
		      inquiry, &blame);

	bool by_congestion =
		blame.guilt == GUILT_CONGESTION && !request_option(request, &option_sort);

	return links_answer(result, db, inquiry->hosts.chosen,
			    by_congestion ? PM_BY_CONGESTION : request->sort);
}

static bool query_job(const struct request *request, struct result *result)
{
	uint64_t timeout_ms = request->source.timeout_ms;
	struct inquiry inquiry = { .request = request };
	const char *id = request->operand[0];

	if (!slurm_is_job_id(id)) {
		result->status = EXIT_USAGE;
		return pm_fail(&result->error,
			       "\"%s\" is not a Slurm job's id, such as 123, 123_4 or 123.0", id);
	}

	bool answered = slurm_find_job(&inquiry.job, id,
				       timeout_ms ? timeout_ms : SOURCE_DEFAULT_TIMEOUT_MS,
				       &result->error) &&
			answer(&inquiry, result);

	free(inquiry.hosts.chosen);
	job_free(&inquiry.job);
	return answered;
}

const struct command job_command = {
	.name = "job",
	.operands = "ID",
	.summary = "say whether the fabric was at fault for a Slurm job",
	.more = "It takes the job's hosts and times from sacct, and then is \"links --paths\" for them.\n"
		"With any format but a table, the verdict goes to stderr.\n",
	.query = query_job,
	.options = OPTIONS(&option_bad, &option_sort, &option_limit, &span_options[SPAN_HISTORY],
			   &option_sacct_timeout),
	.outputs = RECORDS | PM_BIT(OUTPUT_DOT),
};
