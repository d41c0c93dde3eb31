/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the tests of selection, clear, forget and silence share. */
#ifndef TESTS_ACTING_SUITE_H
#define TESTS_ACTING_SUITE_H

#include <check.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/db/selection.h"
#include "osmperfmgr/report/humanize.h"

#include "../cli/fixture.h"
#include "../model/random.h"

#define SMALL_TREE ((struct tree){ .leaves = 2, .spines = 1, .hosts = 2 })

/* pm_choose(), for a pattern that must match. */
uint8_t *choose(const struct pm_db *db, const char *pattern);

/* What is read back from a state file of this DB. */
struct pm_db *saved_copy(const struct pm_db *db);

void add_field_tests(TCase *tests);
void add_hostlist_tests(TCase *tests);
void add_line_tests(TCase *tests);
void add_pair_tests(TCase *tests);
void add_silence_tests(TCase *tests);

#endif
