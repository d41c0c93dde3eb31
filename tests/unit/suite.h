/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the files of tests/unit/suite share. */
#ifndef TESTS_UNIT_SUITE_H
#define TESTS_UNIT_SUITE_H

#include <check.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../model/world/random.h"
#include "../support/fixture.h"
#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/health/journal.h"
#include "osmperfmgr/report/humanize.h"

#define SMALL_TREE ((struct tree){ .leaves = 2, .spines = 1, .hosts = 2 })

/* A seeded generator, so that a failure repeats. */
static inline uint32_t below(uint64_t *seed, uint32_t limit)
{
	*seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (uint32_t)(*seed >> 33) % limit;
}

/* A file of the source tree, to be freed. */
char *read_source_file(const char *path, size_t *size);

struct pm_port_view view_of(const struct pm_db *db, const char *name, uint8_t number);

/* pm_choose(), for a pattern that must match. */
uint8_t *choose(const struct pm_db *db, const char *pattern);

/* What is read back from a state file of this DB. */
struct pm_db *saved_copy(const struct pm_db *db);

/* So many long events fill the journal. */
#define FLOOD (PM_JOURNAL_BYTES / 2000)

void add_event(struct pm_journal *journal, const char *event, uint64_t time_ms);
void add_long_events(struct pm_journal *journal, uint64_t count, uint64_t time_ms);

/* As the socket answers "events after SEQ". */
void write_journal(FILE *out, const struct pm_journal *journal, uint64_t after);

void add_alert_tests(TCase *tests);
void add_booking_tests(TCase *tests);
void add_cell_tests(TCase *tests);
void add_config_tests(TCase *tests);
void add_feed_tests(TCase *tests);
void add_field_tests(TCase *tests);
void add_hostlist_tests(TCase *tests);
void add_journal_tests(TCase *tests);
void add_line_tests(TCase *tests);
void add_link_tests(TCase *tests);
void add_module_tests(TCase *tests);
void add_moment_tests(TCase *tests);
void add_pair_tests(TCase *tests);
void add_selection_tests(TCase *tests);
void add_silence_tests(TCase *tests);
void add_snapshot_tests(TCase *tests);
void add_steady_tests(TCase *tests);
void add_text_tests(TCase *tests);

#endif
