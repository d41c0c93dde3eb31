/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "replay.h"

#include <stdlib.h>

#include "slots.h"

/* The summary that covers the present sample. */
struct summary {
	int64_t first, last; /* 0 if there is none */
	float weight;	     /* of the samples that it stands in for */
};

static void fetch(struct replay *replay)
{
	replay->next = store_step(replay->store, replay->rows) ? sample_of_row(replay->rows) :
								 (struct sample){ 0 };
}

static bool has_next(const struct replay *replay, int64_t last_id)
{
	return replay->next.id && replay->next.id <= last_id && !replay->store->failed;
}

static void apply_next(struct replay *replay, const struct fact_observer *observer)
{
	struct store *store = replay->store;

	if (replay->next.flags & SAMPLE_KEYFRAME)
		facts_clear(&replay->facts);
	else if (!replay->sample.id || replay->next.id != replay->sample.id + 1)
		store_damaged(store, "a sample is missing");
	replay->sample = replay->next;
	if (store_get_block(store, replay->rows, SAMPLE_FACTS_COLUMN, &replay->block) &&
	    !facts_decode(&replay->facts, &replay->block, observer))
		store_damaged(store, "a sample is out of range");
	store_has_memory(store, !replay->facts.failed);
	fetch(replay);
}

void replay_begin(struct replay *replay, struct store *store, int64_t first_id)
{
	*replay = (struct replay){
		.store = store,
		.facts.slots = slots_count(store),
		.rows = STORE_QUERY(store,
				    "SELECT " SAMPLE_COLUMNS
				    ", facts FROM samples WHERE id >= ? ORDER BY id",
				    keyframe_until(store, first_id).id),
	};
	for (fetch(replay); has_next(replay, first_id - 1);)
		apply_next(replay, NULL);
}

void replay_end(struct replay *replay)
{
	sqlite3_finalize(replay->rows);
	facts_clear(&replay->facts);
	free(replay->loads.of);
	free(replay->block.plain.data);
}

static struct summary find_summary(struct replay *replay)
{
	sqlite3_stmt *row = STORE_QUERY(
		replay->store,
		"SELECT first, last FROM summaries WHERE last >= ? ORDER BY last LIMIT 1",
		replay->sample.id);
	struct summary summary = { 0 };

	if (store_step(replay->store, row) && sqlite3_column_int64(row, 0) <= replay->sample.id)
		summary = (struct summary){ sqlite3_column_int64(row, 0),
					    sqlite3_column_int64(row, 1), 0 };
	sqlite3_finalize(row);
	return summary;
}

static void add_summary(struct replay *replay, const struct summary *summary)
{
	struct store *store = replay->store;

	if (summary->weight <= 0)
		return;

	sqlite3_stmt *row =
		STORE_QUERY(store, "SELECT block FROM summaries WHERE last = ?", summary->last);

	if (store_step(store, row) && store_get_block(store, row, 0, &replay->block) &&
	    !loads_add_summary(&replay->loads, &replay->block, summary->weight))
		store_damaged(store, "a summary is out of range");
	sqlite3_finalize(row);
}

/* False if only a summary has the sample's loads. */
static bool add_sample(struct replay *replay)
{
	struct store *store = replay->store;
	sqlite3_stmt *row =
		STORE_QUERY(store, "SELECT block FROM loads WHERE sample = ?", replay->sample.id);
	bool found = store_step(store, row);

	if (found && store_get_block(store, row, 0, &replay->block) &&
	    !loads_add_sample(&replay->loads, &replay->block, &replay->facts,
			      sample_weight(&replay->sample)))
		store_damaged(store, "a sample's loads are out of range");
	sqlite3_finalize(row);
	return found;
}

static void pass_growth(void *context, uint32_t fact, uint32_t slot, uint64_t value)
{
	const struct fact_observer *observer = context;

	if (fact_is_growth(fact))
		observer->changed(observer->context, fact, slot, value);
}

void replay_through(struct replay *replay, int64_t last_id, const struct fact_observer *observer)
{
	int64_t first_id = replay->next.id;
	struct summary summary = { 0 };

	store_has_memory(replay->store, loads_reset(&replay->loads, replay->facts.slots));
	while (has_next(replay, last_id)) {
		if (observer && !replay->observed) {
			replay->observed = true;
			apply_next(replay,
				   &(struct fact_observer){ pass_growth, (void *)observer });
			facts_each(&replay->facts, observer);
		} else {
			apply_next(replay, observer);
		}
		if (replay->sample.id > summary.last) {
			add_summary(replay, &summary);
			summary = find_summary(replay);
		}
		/* If the whole summary is wanted, it is faster to read than its samples. */
		if ((summary.first >= first_id && summary.last <= last_id) || !add_sample(replay))
			summary.weight += sample_weight(&replay->sample);
	}
	add_summary(replay, &summary);
}
