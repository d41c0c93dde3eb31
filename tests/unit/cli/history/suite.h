/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the history's test files share. */
#ifndef TESTS_UNIT_CLI_HISTORY_SUITE_H
#define TESTS_UNIT_CLI_HISTORY_SUITE_H

#include <check.h>
#include <stdlib.h>
#include <string.h>

#include "../../../../cli/common/clock.h"
#include "../../../../cli/history/recorder.h"
#include "../../../../cli/history/span_db.h"
#include "../../../support/fixture.h"

#define HISTORY_FILE "history.db"
#define MINUTE_MS INT64_C(60000)
#define HOUR_MS (60 * MINUTE_MS)
#define TREE ((struct tree){ .leaves = 2, .spines = 1, .hosts = 2 })
#define USUAL_LIMITS ((struct limits){ 30 * DAY_MS, INT64_C(1) << 30 })

/* Bytes a second of 4x EDR. */
#define CAPACITY 12.5e9

/* Before each test: a TREE, an empty working directory, and a recorder with no sample. */
extern struct pm_db *fabric;
extern struct recorder recorder;

/* The host's present boot, and when that was by its clock. */
extern int64_t boot, booted_ms;

/* What the last question said on its notes, or why it failed. */
extern char notes[4096];
extern struct coverage coverage;

#define assert_noted(part) ck_assert_msg(strstr(notes, part), "no %s in: %s", part, notes)

static inline int64_t now_ms(void)
{
	return (int64_t)fabric->stat[PM_STAT_TAKEN_MS];
}

static inline int64_t number_in_file(const char *query)
{
	return STORE_RUN(&recorder.store, query);
}

void reopen(struct limits limits);

/* Shows the recorder the fabric's time. */
void read_clock(void);

/* Stores the fabric as it is. */
void record(void);

/* Records a sweep for each of so many minutes. */
void record_minutes(uint32_t minutes);

/* It lasts until the next question. NULL if that fails. */
const struct pm_db *ask(int64_t since_ms, int64_t until_ms);

struct pm_port_view view_of(const struct pm_db *db, const char *name, uint8_t number);

/* A share of the capacity, at both ends. */
void set_load(const char *name, uint8_t number, double share);

void add_clock_tests(TCase *tests);
void add_count_tests(TCase *tests);
void add_file_tests(TCase *tests);
void add_path_tests(TCase *tests);
void add_span_tests(TCase *tests);

#endif
