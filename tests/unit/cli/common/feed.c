/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A reader gets each event once and in order, or a gap. */
#include "../../../../cli/common/feed.h"

#include "../../../model/world/random.h"
#include "../../suite.h"

#define SEEDS 12
#define STEPS 120

/* The manager. Each event's time is its number among all that have ever happened. */
static struct pm_journal *journal;
static uint64_t happened;

bool source_run(const struct source *source, const char *command, FILE *out, struct pm_error *error)
{
	(void)source, (void)error;
	write_journal(out, journal, strtoull(strrchr(command, ' '), NULL, 10));
	return true;
}

struct reader {
	struct feed feed;
	uint64_t last; /* the time of the last event that it had */
	uint64_t events, gaps;
	uint64_t patience; /* it stops after so many */
	bool warned;	   /* since the journal last lost anything */
};

static bool hear(void *context, const struct pm_journal_entry *entry)
{
	struct reader *reader = context;

	if (!reader->patience)
		return false;
	reader->patience--;
	if (!strcmp(entry->event, PM_GAP_EVENT)) {
		reader->gaps++;
		reader->warned = true;
		return true;
	}
	if (entry->time_ms <= reader->last ||
	    (entry->time_ms > reader->last + 1 && !reader->warned))
		ck_abort_msg("event %ju came after %ju", entry->time_ms, reader->last);
	reader->last = entry->time_ms;
	reader->events++;
	return true;
}

static void read_some(struct reader *reader, uint64_t most)
{
	struct pm_error error;

	reader->feed.source = &(struct source){ 0 };
	reader->feed.deliver = hear;
	reader->feed.context = reader;
	reader->patience = most;
	reader->warned &= reader->last < happened;
	ck_assert(feed_read(&reader->feed, &error));
	reader->feed.source = NULL;
}

static void flood(void)
{
	for (uint64_t i = 0; i < FLOOD; i++)
		add_long_events(journal, 1, ++happened);
}

/* The next seq is from a clock that may have gone either way, or from an old backup. */
static void lose_journal(uint64_t next_seq)
{
	pm_journal_destroy(journal);
	journal = pm_journal_create(next_seq);
}

START_TEST(whatever_happens_no_event_is_repeated_or_silently_missed)
{
	uint64_t random = (uint64_t)_i, losses = 0;
	struct reader reader = { 0 };
	bool gentle = _i % 2;

	journal = pm_journal_create(1000000000);
	read_some(&reader, UINT64_MAX);
	for (uint32_t step = 0; step < STEPS; step++) {
		if (random_one_in(&random, 3)) {
			read_some(&reader, RANDOM_CHOICE(&random, uint64_t, 0, 1, 3, UINT64_MAX));
		} else if (!gentle && random_one_in(&random, 60)) {
			flood();
		} else if (!gentle && random_one_in(&random, 20)) {
			uint64_t shift = ++losses * 1000000;

			lose_journal(RANDOM_CHOICE(&random, uint64_t, 1000000000 + shift,
						   1000000000 - shift,
						   pm_journal_next(journal) - 1));
		} else {
			add_event(journal, random_one_in(&random, 4) ? "rare" : "common",
				  ++happened);
		}
	}
	add_event(journal, "last", ++happened);
	read_some(&reader, UINT64_MAX);
	ck_assert_uint_eq(reader.last, happened);
	if (gentle)
		ck_assert(reader.events == happened && !reader.gaps);
	pm_journal_destroy(journal);
}

START_TEST(a_reader_by_time_hears_of_a_gap_only_if_its_span_lost_events)
{
	journal = pm_journal_create(1000);
	add_event(journal, "rare", ++happened);
	flood();

	uint64_t dropped = pm_journal_dropped_ms(journal);
	struct reader all = { .warned = true };
	struct reader early = { .feed.at.time_ms = dropped, .last = dropped - 1 };
	struct reader late = { .feed.at.time_ms = dropped + 1, .last = dropped };

	read_some(&all, UINT64_MAX);
	read_some(&early, UINT64_MAX);
	read_some(&late, UINT64_MAX);
	ck_assert(!all.gaps && early.gaps == 1 && !late.gaps);
	ck_assert(late.events == happened - dropped && all.events == late.events + 1);
	pm_journal_destroy(journal);
}

START_TEST(a_manager_that_was_never_enabled_leaves_the_position_alone)
{
	struct reader reader = { .feed.at = { 500, 7 } };

	read_some(&reader, UINT64_MAX);
	ck_assert(reader.feed.never_enabled && reader.feed.at.seq == 500 && !reader.gaps);
}

void add_feed_tests(TCase *tests)
{
	tcase_add_loop_test(tests, whatever_happens_no_event_is_repeated_or_silently_missed, 0,
			    SEEDS);
	tcase_add_test(tests, a_reader_by_time_hears_of_a_gap_only_if_its_span_lost_events);
	tcase_add_test(tests, a_manager_that_was_never_enabled_leaves_the_position_alone);
}
