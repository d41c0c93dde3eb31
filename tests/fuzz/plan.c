/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The plan of "osmperf verify", compared with a small fabric. */
#include "../../cli/plan/compare.h"
#include "../../cli/plan/plan_file.h"
#include "../support/fixture.h"
#include "target.h"

#define TREE ((struct tree){ .leaves = 2, .spines = 1, .hosts = 2, .host1_name = "host2 mlx5_1" })
#define CABLES 6

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pm_db *db = fixture_create(TREE);
	FILE *in = fuzz_stream(data, size);
	struct plan plan = { .path = "plan", .messages = fuzz_sink() };
	struct comparison comparison = { 0 };
	struct pm_error error = { "" };

	if (plan_read(&plan, in, &error) &&
	    plan_compare(&comparison, &plan, db, (struct rate){ 0 }, NULL, &error))
		REQUIRE(comparison.planned + comparison.of_kind[MISMATCH_EXTRA] ==
			CABLES + comparison.of_kind[MISMATCH_MISSING]);
	else
		REQUIRE(*error.text);
	free(comparison.mismatches);
	plan_free(&plan);
	fclose(in);
	pm_db_destroy(db);
	return 0;
}
