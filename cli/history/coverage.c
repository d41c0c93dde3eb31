/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "coverage.h"

#include "osmperfmgr/report/humanize.h"

/* Notes of each kind, so that they do not bury the answer. */
#define MOST_NOTES 3

struct tally {
	struct coverage *coverage;
	FILE *notes;
	uint32_t gaps, incomplete_samples;
};

static struct pm_short_text span_text(int64_t from_ms, int64_t to_ms)
{
	return pm_short_text("from %s to %s", pm_human_time((uint64_t)from_ms).text,
			     pm_human_time((uint64_t)to_ms).text);
}

/* "what" says where the counts of that time are. */
static void note_gap(struct tally *tally, int64_t from_ms, int64_t to_ms, const char *what)
{
	struct coverage *coverage = tally->coverage;

	coverage->missing_ms +=
		PM_MIN(to_ms, coverage->until_ms) - PM_MAX(from_ms, coverage->since_ms);
	if (tally->gaps++ < MOST_NOTES)
		fprintf(tally->notes, "osmperf: not recorded %s%s\n",
			span_text(from_ms, to_ms).text, what);
}

static void note_sample(struct tally *tally, const struct sample *sample)
{
	if (sample->flags & SAMPLE_AFTER_GAP)
		note_gap(tally, sample->previous_ms, sample->time_ms,
			 "; the errors of that gap count at its end");
	if (sample->flags & SAMPLE_INCOMPLETE && tally->incomplete_samples++ < MOST_NOTES)
		fprintf(tally->notes,
			"osmperf: errors just before %s may be missing, on the cables whose totals were then cleared or replaced\n",
			pm_human_time((uint64_t)sample->time_ms).text);
}

static void note_samples(struct tally *tally, struct store *store)
{
	sqlite3_stmt *row = STORE_QUERY(store,
					"SELECT " SAMPLE_COLUMNS
					" FROM samples WHERE id BETWEEN ? AND ? AND flags & ?",
					tally->coverage->first.id, tally->coverage->last.id,
					SAMPLE_AFTER_GAP | SAMPLE_INCOMPLETE);

	while (store_step(store, row)) {
		struct sample sample = sample_of_row(row);

		note_sample(tally, &sample);
	}
	sqlite3_finalize(row);
}

static void note_end(struct tally *tally, const struct sample *after)
{
	const struct coverage *coverage = tally->coverage;

	if (coverage->last.time_ms == coverage->until_ms)
		return;
	if (after->flags & SAMPLE_AFTER_GAP)
		note_gap(tally, after->previous_ms, after->time_ms,
			 "; the errors of that gap count at its end, after this span");
	else if (!after->id && coverage->until_ms > sample_expiry_ms(&coverage->last))
		note_gap(tally, coverage->last.time_ms, coverage->until_ms, "");
}

static bool fail_as_unrecorded(struct store *store, const struct coverage *coverage)
{
	const struct sample *before = &coverage->last, *after = &coverage->first;
	struct pm_short_text span =
		coverage->since_ms && coverage->since_ms < coverage->until_ms ?
			span_text(coverage->since_ms, coverage->until_ms) :
			pm_short_text("at %s", pm_human_time((uint64_t)PM_MAX(coverage->since_ms,
									      coverage->until_ms))
						       .text);

	if (!before->id && !after->id)
		return store_fail(store, "nothing has been recorded yet");
	if (before->id && after->id)
		return store_fail(store, "no sweep was recorded %s, only at %s and at %s",
				  span.text, pm_human_time((uint64_t)before->time_ms).text,
				  pm_human_time((uint64_t)after->time_ms).text);
	return store_fail(
		store, "nothing was recorded %s: the history runs %s", span.text,
		span_text(sample_after(store, 0).time_ms, sample_until(store, INT64_MAX).time_ms)
			.text);
}

bool coverage_find(struct coverage *coverage, struct store *store, int64_t since_ms,
		   int64_t until_ms, FILE *notes)
{
	struct tally tally = { coverage, notes, 0, 0 };
	struct sample after = sample_after(store, until_ms);

	if (!since_ms)
		since_ms = PM_MIN(sample_after(store, 0).time_ms - 1, until_ms);
	*coverage = (struct coverage){ .since_ms = since_ms,
				       .until_ms = until_ms,
				       .first = sample_after(store, since_ms),
				       .last = sample_until(store, until_ms) };
	if (!coverage->first.id || coverage->first.id > coverage->last.id)
		return fail_as_unrecorded(store, coverage);
	if (since_ms + 1 < coverage->first.previous_ms)
		note_gap(&tally, since_ms, coverage->first.previous_ms, "");
	note_samples(&tally, store);
	note_end(&tally, &after);
	if (tally.gaps > MOST_NOTES)
		fprintf(notes, "osmperf: in all, %u gaps of %s\n", tally.gaps,
			pm_human_age(coverage->missing_ms).text);
	coverage->short_counts = tally.incomplete_samples;
	return !store->failed;
}

void coverage_of_events(struct store *store, int64_t since_ms, int64_t until_ms, FILE *notes)
{
	struct sample first = sample_after(store, 0), last = sample_until(store, INT64_MAX);
	struct coverage coverage = { .since_ms = since_ms, .until_ms = until_ms };
	struct tally tally = { &coverage, notes, 0, 0 };
	int64_t from_ms = STORE_RUN(store, "SELECT min(time_ms) FROM events");
	/* The journal outlasts the recorder's gaps, so a span with no samples may have events. */
	bool has_events =
		STORE_RUN(store, "SELECT 1 FROM events WHERE time_ms BETWEEN ? AND ? LIMIT 1",
			  since_ms, until_ms);

	from_ms = from_ms && from_ms < first.previous_ms ? from_ms : first.previous_ms;
	if (!has_events && (!last.id || until_ms < from_ms || since_ms > sample_expiry_ms(&last))) {
		coverage.last = last;
		fail_as_unrecorded(store, &coverage);
		return;
	}
	if (since_ms && since_ms < from_ms)
		note_gap(&tally, since_ms, from_ms, "");
	if (last.id && until_ms > sample_expiry_ms(&last))
		note_gap(&tally, last.time_ms, until_ms, "");
}
