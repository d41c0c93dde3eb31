/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "suite.h"

#include <ftw.h>
#include <locale.h>
#include <unistd.h>

struct pm_db *fabric;

static char directory[32];
static FILE *stream;
static char *text;
static size_t text_size;

FILE *capture(void)
{
	free(text);
	stream = open_memstream(&text, &text_size);
	ck_assert_ptr_nonnull(stream);
	return stream;
}

const char *captured(void)
{
	ck_assert_int_eq(fclose(stream), 0);
	return text;
}

static void set_up(void)
{
	snprintf(directory, sizeof(directory), "/tmp/osmperf-XXXXXX");
	ck_assert_ptr_nonnull(mkdtemp(directory));
	ck_assert_int_eq(chdir(directory), 0);
	setenv("OSMPERFMGR_RUN_DIR", ".", true);
	fabric = fixture_create(SMALL_TREE);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

static void tear_down(void)
{
	pm_db_destroy(fabric);
	ck_assert_int_eq(nftw(directory, remove_entry, 1, FTW_DEPTH | FTW_PHYS), 0);
}

int main(void)
{
	Suite *suite = suite_create("client");
	TCase *tests = tcase_create("client");
	SRunner *runner = srunner_create(suite);
	int failed;

	setlocale(LC_CTYPE, "C.UTF-8");
	setenv("TZ", "UTC", true);
	unsetenv("COLUMNS");
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_set_timeout(tests, 60);
	add_cable_tests(tests);
	add_growth_tests(tests);
	add_program_tests(tests);
	add_source_tests(tests);
	add_text_tests(tests);
	suite_add_tcase(suite, tests);
	srunner_run_all(runner, CK_ENV);
	failed = srunner_ntests_failed(runner);
	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
