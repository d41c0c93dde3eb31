/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "journal_file.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "osmperfmgr/health/journal_events.h"

/* Events are appended at once, which survives a kill. Only a power cut needs the sync. */
#define SYNCS_A_MINUTE 6
#define REWRITES_A_MINUTE 4

/* Past this the file is written anew, without the events that the journal has dropped. */
#define LARGEST_FILE (2 * PM_JOURNAL_BYTES)

/* Higher than any seq of an earlier run, since no fabric averages an event per microsecond. */
static uint64_t seq_from_clock(void)
{
	return (uint64_t)PM_MAX(pm_now().wall_ms, 1) * 1000;
}

struct pm_journal_store *pm_journal_store_create(const char *state_file)
{
	size_t path_size = strlen(state_file) + sizeof(PM_JOURNAL_SUFFIX);
	struct pm_journal_store *store = calloc(1, sizeof(*store) + path_size);

	if (store)
		store->events = pm_journal_create(seq_from_clock());
	if (!store || !store->events) {
		free(store);
		return NULL;
	}
	if (*state_file)
		pm_journal_path(store->path, path_size, state_file);
	store->seqs_final = !*store->path;
	store->file = (struct pm_held_file){ .path = store->path, .fd = -1, .group = PM_NO_GROUP };
	return store;
}

void pm_journal_store_destroy(struct pm_journal_store *store)
{
	if (!store)
		return;
	pm_held_file_release(&store->file);
	pm_journal_destroy(store->events);
	free(store);
}

char *pm_journal_text(const struct pm_journal *events, uint64_t after_seq, bool heading, bool end)
{
	char *text = NULL;
	size_t size;
	FILE *page = open_memstream(&text, &size);

	if (!page)
		return NULL;
	if (heading)
		pm_journal_write_heading(page, events);
	if (events)
		pm_journal_write_after(page, events, after_seq);
	if (end)
		fputs(PM_JOURNAL_END, page);

	bool failed = ferror(page);

	if (!fclose(page) && !failed)
		return text;
	free(text);
	return NULL;
}

static const char *cause(void)
{
	return errno == EWOULDBLOCK ? "another process is using it" : pm_file_cause(errno);
}

/*
 * Removes the mark of a clean close before we continue its seqs. If the mark stayed and we were
 * killed, the next start would trust the file and use those seqs again.
 */
static bool remove_end_mark(const struct pm_held_file *file)
{
	return !ftruncate(file->fd, file->status.st_size - (off_t)strlen(PM_JOURNAL_END)) &&
	       !fdatasync(file->fd);
}

static void mark_gap(struct pm_journal *saved)
{
	/* Readers may have seen events that the file lacks, and the clock may have gone back. */
	const uint64_t most_unwritten = 1000000;
	struct pm_journal_entry gap = {
		.time_ms = (uint64_t)pm_now().wall_ms,
		.event = PM_GAP_EVENT,
		.description = "the manager did not close its journal, so events may be missing",
	};

	pm_journal_skip_to(saved,
			   PM_MAX(pm_journal_next(saved) + most_unwritten, seq_from_clock()));
	pm_journal_add(saved, &gap);
}

static void merge_saved(struct pm_manager *manager, struct pm_journal *saved, bool whole)
{
	struct pm_journal_store *store = manager->journal;
	bool problem_raised = pm_journal_has_open_problem(saved);

	if (!whole || !remove_end_mark(&store->file))
		mark_gap(saved);
	fstat(store->file.fd, &store->file.status);
	pm_lock(manager);
	pm_journal_absorb(saved, store->events, !store->seqs_final);
	store->events = saved;
	store->problem_raised |= problem_raised;
	store->seqs_final = true;
	pm_unlock(manager);
}

/* Loads the events in the file, ahead of ours. True if the file may then be replaced. */
static bool restore(struct pm_manager *manager, struct pm_error *error)
{
	struct pm_held_file *file = &manager->journal->file;
	FILE *in = pm_held_file_take(file);
	char aside[PATH_MAX];
	bool whole;

	if (!in)
		return errno == ENOENT || pm_fail(error, "%s", cause());

	struct pm_journal *saved = pm_journal_read(in, &whole, error);
	bool unusable = !saved && errno == EBADMSG;

	fclose(in);
	if (saved) {
		merge_saved(manager, saved, whole);
		return true;
	}
	if (!unusable || !pm_held_file_set_aside(file, aside, sizeof(aside)))
		return false;
	pm_held_file_release(file);
	pm_log(manager, PM_LOG_ERROR, "cannot use %s: %s; set aside as %s", file->path, error->text,
	       aside);
	return true;
}

static bool load_if_changed(struct pm_manager *manager, struct pm_error *error)
{
	struct pm_journal_store *store = manager->journal;
	bool done = pm_held_file_is_current(&store->file);

	if (!done) {
		store->appendable = false;
		done = restore(manager, error);
	}
	if (!done)
		pm_held_file_release(&store->file);
	pm_lock(manager);
	store->seqs_final = true;
	pthread_cond_broadcast(&manager->progress);
	pm_unlock(manager);
	return done;
}

static bool write_text(FILE *out, const void *text)
{
	return fputs(text, out) >= 0;
}

static bool append(struct pm_journal_store *store, const char *text, bool closed)
{
	struct pm_held_file *file = &store->file;
	off_t end = file->status.st_size;
	size_t left = strlen(text);

	for (ssize_t written; left && (written = pwrite(file->fd, text, left, end)) > 0;) {
		text += written;
		end += written;
		left -= (size_t)written;
	}
	if (fstat(file->fd, &file->status) || left)
		return false;
	return !(closed || pm_quota_take(&store->syncs, SYNCS_A_MINUTE, pm_mono_us())) ||
	       !fdatasync(file->fd);
}

/* False with no error text if the quota of rewrites is used up for this minute. */
static bool save(struct pm_manager *manager, bool closed, struct pm_error *error)
{
	struct pm_journal_store *store = manager->journal;
	bool rewrite = !store->appendable || (uint64_t)store->file.status.st_size > LARGEST_FILE;

	if (rewrite && !closed && !pm_quota_take(&store->rewrites, REWRITES_A_MINUTE, pm_mono_us()))
		return false;
	pm_lock(manager);

	uint64_t last_seq = pm_journal_next(store->events) - 1;
	char *text =
		pm_journal_text(store->events, rewrite ? 0 : store->written_seq, rewrite, closed);

	pm_unlock(manager);

	bool done = text && (rewrite ? pm_held_file_replace(&store->file, write_text, text) :
				       !*text || append(store, text, closed));

	if (!done)
		pm_fail(error, "%s", cause());
	store->appendable = done;
	store->written_seq = last_seq;
	free(text);
	return done;
}

static void report(struct pm_manager *manager, bool failing, const char *why)
{
	struct pm_error error;

	pm_lock(manager);
	/* The journal is beside the state file, so one bad disk should raise only one alert. */
	failing &= !manager->problems[PM_PROBLEM_STATE];
	pm_unlock(manager);
	pm_fail(&error, "%.200s; events are not saved in %s", why, manager->journal->path);
	pm_problem(manager, PM_PROBLEM_JOURNAL, failing ? error.text : NULL);
}

void pm_journal_run(struct pm_manager *manager)
{
	struct pm_error read_error = { "" }, write_error = { "" };

	pm_lock(manager);

	bool closed = manager->journal->closed;

	pm_unlock(manager);

	pm_held_file_share(&manager->journal->file, manager->reader_group);

	bool read = load_if_changed(manager, &read_error),
	     done = read && save(manager, closed, &write_error);

	pm_lock(manager);
	manager->journal->behind = !done;
	pm_unlock(manager);
	if (done || !read || *write_error.text)
		report(manager, !done, read ? write_error.text : read_error.text);
}
