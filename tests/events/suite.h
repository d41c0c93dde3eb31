/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the tests of the journal and its readers share. */
#ifndef TESTS_EVENTS_SUITE_H
#define TESTS_EVENTS_SUITE_H

#include <check.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/health/journal.h"

/* So many long events fill the journal. */
#define FLOOD (PM_JOURNAL_BYTES / 2000)

void add_event(struct pm_journal *journal, const char *event, uint64_t time_ms);
void add_long_events(struct pm_journal *journal, uint64_t count, uint64_t time_ms);

/* As the socket answers "events after SEQ". */
void write_journal(FILE *out, const struct pm_journal *journal, uint64_t after);

void add_feed_tests(TCase *tests);
void add_journal_tests(TCase *tests);
void add_moment_tests(TCase *tests);

#endif
