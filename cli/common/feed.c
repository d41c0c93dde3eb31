/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "feed.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"

/* One read of the journal. */
struct pass {
	struct feed *feed;
	uint64_t dropped_ms;
	bool by_time;	    /* no seq to go on from, so time tells what is new */
	bool gap_delivered; /* one per read: a flood can leave many holes */
};

static struct pm_journal *load_file(const char *file, struct pm_error *error)
{
	const char *dot = strrchr(file, '.');
	char path[PATH_MAX];
	struct pm_error why;
	bool whole;

	if ((dot && !strcmp(dot, PM_JOURNAL_SUFFIX)) || !pm_journal_path(path, sizeof(path), file))
		snprintf(path, sizeof(path), "%s", file);

	FILE *in = fopen(path, "re");
	struct pm_journal *journal = in ? pm_journal_read(in, &whole, &why) : NULL;

	if (!journal)
		pm_fail(error, "cannot read %s: %s", path, in ? why.text : strerror(errno));
	if (in)
		fclose(in);
	return journal;
}

/* The answer is read whole, so that a slow hook never holds a place on the manager's socket. */
static struct pm_journal *load(const struct source *source, uint64_t after, struct pm_error *error)
{
	struct pm_journal *journal = NULL;
	char request[48], *text = NULL;
	size_t size;

	if (source->file)
		return load_file(source->file, error);

	FILE *page = open_memstream(&text, &size);

	snprintf(request, sizeof(request), "events after %" PRIu64, after);

	bool answered =
		page ? source_run(source, request, page, error) : pm_fail(error, "out of memory");

	if (page)
		fclose(page);
	if (answered)
		journal = pm_journal_decode(text, size, error);
	free(text);
	return journal;
}

static bool deliver(struct feed *feed, const struct pm_journal_entry *entry, struct position after)
{
	struct position before = feed->at;

	feed->at = after;
	if (feed->deliver(feed->context, entry))
		return true;
	feed->at = before;
	return false;
}

/* If events are missing before this seq, delivers a gap with the seq of the last of them. */
static bool deliver_any_gap(struct pass *pass, uint64_t seq, uint64_t time_ms)
{
	struct position at = pass->feed->at;
	bool hole = pass->by_time ? pass->dropped_ms >= at.time_ms : seq != at.seq + 1;
	struct pm_journal_entry gap = {
		.seq = seq - 1,
		.time_ms = time_ms,
		.event = PM_GAP_EVENT,
		.description = "events may be missing: the journal has dropped them, or was lost",
	};

	pass->by_time = false;
	if (pass->gap_delivered || !hole)
		return true;
	pass->gap_delivered = true;
	return deliver(pass->feed, &gap, (struct position){ seq - 1, at.time_ms });
}

static bool deliver_if_new(void *context, const struct pm_journal_entry *entry)
{
	struct pass *pass = context;
	struct feed *feed = pass->feed;

	if (entry->seq <= feed->at.seq)
		return true;
	if (pass->by_time && entry->time_ms < feed->at.time_ms)
		return true;
	if (!strcmp(entry->event, PM_GAP_EVENT))
		pass->by_time = false;
	else if (!deliver_any_gap(pass, entry->seq, entry->time_ms))
		return false;
	return deliver(feed, entry, (struct position){ entry->seq, entry->time_ms });
}

/* Our seq is of some other journal, so only the time can tell what is new. */
static bool restart_by_time(struct feed *feed)
{
	struct pm_journal_entry gap = {
		.time_ms = (uint64_t)wall_clock_ms(),
		.event = PM_GAP_EVENT,
		.description =
			"events may be missing: this is not the journal that was read before",
	};

	return deliver(feed, &gap, (struct position){ 0, feed->at.time_ms + 1 });
}

static void deliver_all(struct feed *feed, const struct pm_journal *journal)
{
	struct pass pass = {
		.feed = feed,
		.dropped_ms = pm_journal_dropped_ms(journal),
		.by_time = !feed->at.seq,
		/* A reader who asks for all that is kept has missed nothing. */
		.gap_delivered = !feed->at.seq && !feed->at.time_ms,
	};
	uint64_t next = pm_journal_next(journal);

	if (pm_journal_each(journal, deliver_if_new, &pass) &&
	    deliver_any_gap(&pass, next, (uint64_t)wall_clock_ms()))
		feed->at.seq = next - 1;
}

static bool agrees_with_position(void *position, const struct pm_journal_entry *entry)
{
	const struct position *at = position;

	return entry->seq != at->seq || entry->time_ms <= at->time_ms;
}

/* A journal restored from a backup has not reached our seq, or has reused it for a later event. */
static bool is_another_journal(const struct pm_journal *journal, struct position at)
{
	return at.seq >= pm_journal_next(journal) ||
	       !pm_journal_each(journal, agrees_with_position, &at);
}

bool feed_read(struct feed *feed, struct pm_error *error)
{
	struct pm_journal *journal = load(feed->source, PM_MAX(feed->at.seq, 1) - 1, error);

	feed->never_enabled = journal && !pm_journal_has_begun(journal);
	if (journal && !feed->never_enabled && is_another_journal(journal, feed->at)) {
		pm_journal_destroy(journal);
		if (!restart_by_time(feed))
			return true;
		journal = load(feed->source, 0, error);
	}
	if (!journal)
		return false;
	if (pm_journal_has_begun(journal))
		deliver_all(feed, journal);
	pm_journal_destroy(journal);
	return true;
}
