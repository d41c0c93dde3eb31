/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the core's unit tests share. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <check.h>
#include <stdlib.h>
#include <string.h>

#include "../cli/fixture.h"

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

void add_alert_tests(TCase *tests);
void add_booking_tests(TCase *tests);
void add_cell_tests(TCase *tests);
void add_config_tests(TCase *tests);
void add_link_tests(TCase *tests);
void add_selection_tests(TCase *tests);
void add_snapshot_tests(TCase *tests);
void add_steady_tests(TCase *tests);
void add_text_tests(TCase *tests);

#endif
