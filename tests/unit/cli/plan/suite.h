/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the tests of plans share. */
#ifndef TESTS_UNIT_CLI_PLAN_SUITE_H
#define TESTS_UNIT_CLI_PLAN_SUITE_H

#include <check.h>
#include <stdlib.h>
#include <string.h>

#include "../../../../cli/plan/rate.h"
#include "../../../support/fixture.h"

/*
 * The messages, then the error or a line for each mismatch, as in "miswired leaf1:1 host2:1
 * host1:1" or "missing leaf1:3 - spine1:1". The text lasts until the next call.
 */
const char *verify(const struct pm_db *db, const char *bytes, size_t size, struct rate expect);
const char *verify_part(const struct pm_db *db, const char *bytes, size_t size, struct rate expect,
			const char *pattern);

void add_file_tests(TCase *tests);
void add_planted_tests(TCase *tests);
void add_site_tests(TCase *tests);

#endif
