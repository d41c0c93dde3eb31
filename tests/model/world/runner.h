/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The end of main() in the model's Check programs. */
#ifndef TESTS_MODEL_WORLD_RUNNER_H
#define TESTS_MODEL_WORLD_RUNNER_H

#include <check.h>
#include <stdlib.h>

static inline int run_tests(TCase *tests)
{
	Suite *suite = suite_create("model");
	SRunner *runner = srunner_create(suite);

	tcase_set_timeout(tests, 120);
	suite_add_tcase(suite, tests);
	srunner_run_all(runner, CK_ENV);

	int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif
