/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "suite.h"

#include "../../../../cli/plan/compare.h"
#include "../../../../cli/plan/plan_file.h"
#include "../../../support/run_tests.h"

static struct pm_short_text text_of(const struct place *place)
{
	if (place->name && !place->port)
		return pm_short_text("%s:%s", place->name,
				     pm_label_text(place->planned_label).text);
	return pm_human_port(place->name, place->port);
}

const char *verify(const struct pm_db *db, const char *bytes, size_t size, struct rate expect)
{
	return verify_part(db, bytes, size, expect, NULL);
}

const char *verify_part(const struct pm_db *db, const char *bytes, size_t size, struct rate expect,
			const char *pattern)
{
	static const char *const kinds[] = { "missing", "extra", "miswired", "slow" };
	static char *text;
	size_t text_size;

	free(text);

	FILE *in = fmemopen((void *)bytes, size, "r"), *out = open_memstream(&text, &text_size);
	struct plan plan = { .path = "plan", .messages = out };
	struct comparison comparison = { 0 };
	struct pm_error error;

	if (!plan_read(&plan, in, &error) ||
	    !plan_compare(&comparison, &plan, db, expect, pattern, &error))
		fprintf(out, "%s\n", error.text);
	for (uint32_t i = 0; i < comparison.count; i++) {
		const struct mismatch *mismatch = &comparison.mismatches[i];

		fprintf(out, "%s %s %s %s\n", kinds[mismatch->kind], text_of(&mismatch->at).text,
			text_of(&mismatch->found).text, text_of(&mismatch->expected).text);
	}
	free(comparison.mismatches);
	plan_free(&plan);
	fclose(in);
	fclose(out);
	return text;
}

int main(void)
{
	TCase *tests = tcase_create("plan");

	add_file_tests(tests);
	add_planted_tests(tests);
	add_site_tests(tests);
	return run_tests("plan", tests);
}
