/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the client's test files share. */
#ifndef TESTS_UNIT_CLI_COMMANDS_SUITE_H
#define TESTS_UNIT_CLI_COMMANDS_SUITE_H

#include <check.h>
#include <stdlib.h>
#include <string.h>

#include "../../../support/fixture.h"

#define assert_has(text, part) ck_assert_msg(strstr(text, part), "no %s in:\n%.1500s", part, text)
#define assert_lacks(text, part) ck_assert_msg(!strstr(text, part), "%s in:\n%.1500s", part, text)

#define SMALL_TREE ((struct tree){ .leaves = 2, .spines = 1, .hosts = 2 })

/* Before each test: a healthy SMALL_TREE, and an empty working directory. */
extern struct pm_db *fabric;

/* A stream, and then what was written to it. The text lasts until the next capture. */
FILE *capture(void);
const char *captured(void);

void add_cable_tests(TCase *tests);
void add_growth_tests(TCase *tests);
void add_program_tests(TCase *tests);
void add_source_tests(TCase *tests);
void add_text_tests(TCase *tests);

#endif
