/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "coverage.h"

#include "osmperfmgr/report/humanize.h"

/* Of each kind, so that the answer does not drown in them. */
#define MOST_NOTES 3

struct survey {
	struct coverage *coverage;
	FILE *notes;
	uint32_t gaps, shorts;
};

static struct pm_short_text stretch(int64_t from_ms, int64_t to_ms)
{
	return pm_short_text("from %s to %s", pm_human_time((uint64_t)from_ms).text,
			     pm_human_time((uint64_t)to_ms).text);
}

/* "what" says where the counts of that time are. */
static void note_gap(struct survey *survey, int64_t from_ms, int64_t to_ms, const char *what)
{
	struct coverage *coverage = survey->coverage;

	coverage->missing_ms +=
		PM_MIN(to_ms, coverage->until_ms) - PM_MAX(from_ms, coverage->since_ms);
	if (survey->gaps++ < MOST_NOTES)
		fprintf(survey->notes, "osmperf: not recorded %s%s\n", stretch(from_ms, to_ms).text,
			what);
}

static void note_sample(struct survey *survey, const struct sample *sample)
{
	if (sample->flags & SAMPLE_AFTER_GAP)
		note_gap(survey, sample->previous_ms, sample->time_ms,
			 "; the errors of that gap count at its end");
	if (sample->flags & SAMPLE_SHORT && survey->shorts++ < MOST_NOTES)
		fprintf(survey->notes,
			"osmperf: errors just before %s may be missing, on the cables whose totals were then cleared or replaced\n",
			pm_human_time((uint64_t)sample->time_ms).text);
}

static void note_samples(struct survey *survey, struct store *store)
{
	sqlite3_stmt *row = STORE_QUERY(store,
					"SELECT " SAMPLE_COLUMNS
					" FROM samples WHERE id BETWEEN ? AND ? AND flags & ?",
					survey->coverage->first.id, survey->coverage->last.id,
					SAMPLE_AFTER_GAP | SAMPLE_SHORT);

	while (store_step(store, row)) {
		struct sample sample = sample_of_row(row);

		note_sample(survey, &sample);
	}
	sqlite3_finalize(row);
}

static void note_end(struct survey *survey, const struct sample *after)
{
	const struct coverage *coverage = survey->coverage;

	if (coverage->last.time_ms == coverage->until_ms)
		return;
	if (after->flags & SAMPLE_AFTER_GAP)
		note_gap(survey, after->previous_ms, after->time_ms,
			 "; the errors of that gap count at its end, after this span");
	else if (!after->id && coverage->until_ms > sample_expiry_ms(&coverage->last))
		note_gap(survey, coverage->last.time_ms, coverage->until_ms, "");
}

static bool explain_nothing(struct store *store, const struct coverage *coverage)
{
	const struct sample *before = &coverage->last, *after = &coverage->first;
	struct pm_short_text span =
		coverage->since_ms && coverage->since_ms < coverage->until_ms ?
			stretch(coverage->since_ms, coverage->until_ms) :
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
		stretch(sample_after(store, 0).time_ms, sample_until(store, INT64_MAX).time_ms)
			.text);
}

bool coverage_find(struct coverage *coverage, struct store *store, int64_t since_ms,
		   int64_t until_ms, FILE *notes)
{
	struct survey survey = { coverage, notes, 0, 0 };
	struct sample after = sample_after(store, until_ms);

	if (!since_ms)
		since_ms = PM_MIN(sample_after(store, 0).time_ms - 1, until_ms);
	*coverage = (struct coverage){ .since_ms = since_ms,
				       .until_ms = until_ms,
				       .first = sample_after(store, since_ms),
				       .last = sample_until(store, until_ms) };
	if (!coverage->first.id || coverage->first.id > coverage->last.id)
		return explain_nothing(store, coverage);
	if (since_ms + 1 < coverage->first.previous_ms)
		note_gap(&survey, since_ms, coverage->first.previous_ms, "");
	note_samples(&survey, store);
	note_end(&survey, &after);
	if (survey.gaps > MOST_NOTES)
		fprintf(notes, "osmperf: in all, %u gaps of %s\n", survey.gaps,
			pm_human_age(coverage->missing_ms).text);
	coverage->short_counts = survey.shorts;
	return !store->failed;
}

void coverage_of_events(struct store *store, int64_t since_ms, int64_t until_ms, bool has_events,
			FILE *notes)
{
	struct sample first = sample_after(store, 0), last = sample_until(store, INT64_MAX);
	struct coverage coverage = { .since_ms = since_ms, .until_ms = until_ms };
	struct survey survey = { &coverage, notes, 0, 0 };
	int64_t from_ms = STORE_RUN(store, "SELECT min(time_ms) FROM events");

	from_ms = from_ms && from_ms < first.previous_ms ? from_ms : first.previous_ms;
	if (!has_events && (!last.id || until_ms < from_ms || since_ms > sample_expiry_ms(&last))) {
		coverage.last = last;
		explain_nothing(store, &coverage);
		return;
	}
	if (since_ms && since_ms < from_ms)
		note_gap(&survey, since_ms, from_ms, "");
	if (last.id && until_ms > sample_expiry_ms(&last))
		note_gap(&survey, last.time_ms, until_ms, "");
}
