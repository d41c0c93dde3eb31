/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What goes in the journal, and in what words. docs/events.md lists it. */
#ifndef OSMPERFMGR_HEALTH_JOURNAL_EVENTS_H
#define OSMPERFMGR_HEALTH_JOURNAL_EVENTS_H

#include "osmperfmgr/health/events.h"
#include "osmperfmgr/health/journal.h"
#include "osmperfmgr/health/silences.h"

/* At the end of a sweep, an alert that has outlasted its silence is raised again. */
void pm_journal_record(struct pm_journal *journal, struct pm_db *db, const struct pm_event *event);

/*
 * After a sweep. A kill, a lost file or a failover can leave the journal and the DB apart, and this
 * adds the events that bring the journal in line. It ends no alert unless "db_is_whole".
 */
void pm_journal_match_alerts(struct pm_journal *journal, struct pm_db *db, int64_t wall_ms,
			     bool db_is_whole);

enum pm_journal_action {
	PM_JOURNAL_NOTHING,
	PM_JOURNAL_CLEAR,
	PM_JOURNAL_SILENCE,
	PM_JOURNAL_UNSILENCE
};

/* What an operator has had done. */
struct pm_journal_order {
	enum pm_journal_action action;
	const char *pattern;   /* NULL for the whole fabric */
	const uint8_t *chosen; /* per port, as selection.h gives it; NULL likewise */
	const struct pm_silence *silence;
	uint64_t for_ms; /* 0 for ever */
};

/* An event for each cable, or one of no port if they are none or more than this. */
#define PM_MOST_CABLES_TOLD 1000

void pm_journal_record_order(struct pm_journal *journal, struct pm_db *db,
			     const struct pm_journal_order *order, int64_t wall_ms);

/* Raises manager_problem, or with NULL clears it. */
void pm_journal_record_problem(struct pm_journal *journal, const char *subject, const char *text,
			       int64_t wall_ms);
bool pm_journal_has_open_problem(const struct pm_journal *journal);

/* One line for people, under this heading. */
#define PM_JOURNAL_HEADING "TIME                 EVENT             DESCRIPTION\n"
void pm_journal_print(FILE *out, const char *time, const struct pm_journal_entry *entry);

#endif
