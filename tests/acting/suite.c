/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "suite.h"

#include "osmperfmgr/db/snapshot.h"

#include "../run_tests.h"

uint8_t *choose(const struct pm_db *db, const char *pattern)
{
	struct pm_error error;
	uint8_t *chosen = pm_choose(db, pattern, &error);

	if (!chosen)
		ck_abort_msg("%s: %s", pattern, error.text);
	return chosen;
}

struct pm_db *saved_copy(const struct pm_db *db)
{
	struct pm_error error;
	char *bytes;
	size_t size;
	FILE *file = open_memstream(&bytes, &size);

	ck_assert(pm_snapshot_write(file, db) && !fclose(file));
	file = fmemopen(bytes, size, "r");

	struct pm_db *copy = pm_snapshot_read(file, &error);

	ck_assert_msg(copy, "%s", error.text);
	fclose(file);
	free(bytes);
	return copy;
}

int main(void)
{
	TCase *tests = tcase_create("acting");

	add_field_tests(tests);
	add_hostlist_tests(tests);
	add_line_tests(tests);
	add_pair_tests(tests);
	add_silence_tests(tests);
	return run_tests("acting", tests);
}
