/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "upkeep.h"

#include "past_routes.h"
#include "replay.h"
#include "timeline.h"

/* After this long, only the summary of a sample's loads is kept. */
#define THIN_AFTER_MS (SUMMARY_MS * 24 * 7)

/* These bound how many samples a query reads: outside summaries, and before its span. */
#define MOST_IN_SUMMARY 180
#define MOST_AFTER_KEYFRAME 1024
#define KEYFRAME_MS (6 * SUMMARY_MS)

/* Old samples are dropped a keyframe at a time, so one may cover only 1/8 of the age or size. */
#define PARTS 8

static int64_t pages(struct store *store, const struct limits *limits)
{
	return limits->bytes / PM_MAX(STORE_RUN(store, "PRAGMA page_size"), 1);
}

static bool is_too_large(struct store *store, const struct limits *limits)
{
	return STORE_RUN(store, "PRAGMA page_count") - STORE_RUN(store, "PRAGMA freelist_count") >
	       pages(store, limits);
}

static int64_t last_summed_up(struct store *store)
{
	return STORE_RUN(store, "SELECT max(last) FROM summaries");
}

static void sum_up(struct store *store, int64_t first, int64_t last)
{
	struct bytes block = { 0 };
	struct replay replay;

	replay_begin(&replay, store, first);
	replay_through(&replay, last, NULL);
	if (!store->failed)
		store_has_memory(store, loads_encode(&replay.loads, NULL, &block));
	replay_end(&replay);
	store_put_block(store,
			STORE_QUERY(store, "INSERT INTO summaries VALUES (?, ?, ?)", last, first),
			&block);
}

/* Whether a multiple of step_ms lies between them. A sample exactly on one belongs before it. */
static bool crosses(const struct sample *last, const struct sample *next, int64_t step_ms)
{
	return (last->time_ms - 1) / step_ms != (next->time_ms - 1) / step_ms;
}

static bool is_keyframe_due(struct store *store, const struct limits *limits,
			    const struct sample *last, const struct sample *next)
{
	struct sample keyframe = keyframe_until(store, last->id);

	return crosses(last, next, KEYFRAME_MS) || next->id - keyframe.id >= MOST_AFTER_KEYFRAME ||
	       next->time_ms - keyframe.time_ms >= limits->keep_ms / PARTS ||
	       STORE_RUN(store,
			 "SELECT (SELECT total(length(facts)) FROM samples WHERE id > ?1) +"
			 " (SELECT total(length(block)) FROM loads WHERE sample > ?1)",
			 keyframe.id) > limits->bytes / PARTS ||
	       is_too_large(store, limits);
}

bool upkeep_before(struct store *store, const struct limits *limits, const struct sample *last,
		   const struct sample *next)
{
	int64_t first = PM_MAX(last_summed_up(store) + 1, keyframe_until(store, last->id).id);
	bool keyframe = is_keyframe_due(store, limits, last, next);

	if (!keyframe && !crosses(last, next, SUMMARY_MS) && next->id - first < MOST_IN_SUMMARY)
		return false;
	sum_up(store, first, last->id);
	return keyframe;
}

/* Drops the loads of the samples up to this one that have a summary. False if there are none. */
static bool thin(struct store *store, int64_t until_id)
{
	STORE_RUN(
		store,
		"DELETE FROM loads WHERE sample <= (SELECT max(last) FROM summaries WHERE last <= ?)",
		until_id);
	return sqlite3_changes(store->sql) && !store->failed;
}

static bool thin_oldest(struct store *store)
{
	return thin(store, STORE_RUN(store, "SELECT min(last) FROM summaries"
					    " WHERE last >= (SELECT min(sample) FROM loads)"));
}

/* Drops all that comes before a keyframe. False if there is nothing. */
static bool drop_before(struct store *store, int64_t id)
{
	STORE_RUN(store, "DELETE FROM samples WHERE id < ?", id);
	if (!sqlite3_changes(store->sql) || store->failed)
		return false;
	STORE_RUN(store, "DELETE FROM loads WHERE sample < ?", id);
	past_routes_drop(store,
			 STORE_RUN(store, "SELECT previous_ms FROM samples WHERE id = ?", id));
	STORE_RUN(store, "DELETE FROM summaries WHERE last < ?", id);
	STORE_RUN(
		store,
		"DELETE FROM events WHERE time_ms <= (SELECT previous_ms FROM samples WHERE id = ?)",
		id);
	STORE_RUN(store,
		  "DELETE FROM names WHERE sample < (SELECT max(sample) FROM names AS later"
		  " WHERE later.guid = names.guid AND later.sample <= ?)",
		  id);
	return true;
}

static bool drop_oldest(struct store *store)
{
	return drop_before(store, STORE_RUN(store, "SELECT id FROM samples WHERE flags & 1"
						   " ORDER BY id LIMIT 1 OFFSET 1"));
}

void upkeep_after(struct store *store, const struct limits *limits, int64_t now_ms)
{
	int64_t oldest_ms = timeline_ago(store, now_ms, limits->keep_ms);
	struct sample first_kept = sample_after(store, oldest_ms);

	drop_before(store, keyframe_until(store, first_kept.id).id);
	STORE_RUN(store, "DELETE FROM events WHERE time_ms <= ?",
		  PM_MIN(oldest_ms, sample_after(store, 0).previous_ms));
	STORE_RUN(store, "DELETE FROM leaps WHERE after_ms + ms < ?",
		  PM_MIN(oldest_ms, sample_after(store, 0).previous_ms));
	thin(store, sample_until(store, timeline_ago(store, now_ms, THIN_AFTER_MS)).id);
	while (is_too_large(store, limits) && (thin_oldest(store) || drop_oldest(store)))
		continue;
	/* Below the cap, free pages are better used again than given back. */
	if (STORE_RUN(store, "PRAGMA page_count") > pages(store, limits))
		STORE_RUN(store, "PRAGMA incremental_vacuum");
}
