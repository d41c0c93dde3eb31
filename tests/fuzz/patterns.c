/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The time that a pattern takes. The input is repeated, as a client would to cost the SM most. */
#include <string.h>

#include "../support/fixture.h"
#include "osmperfmgr/fabric/selection.h"
#include "target.h"

/* "run" gives this target a short timeout, which work that outgrows the length would meet. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const size_t sizes[] = { PM_NAME_MAX, 4096, PM_PATTERN_MAX };
	static char text[PM_PATTERN_MAX + 1];
	struct pm_db *db = fixture_create((struct tree){ .leaves = 4, .spines = 1, .hosts = 8 });

	for (size_t i = 0; size && i < PM_ARRAY_SIZE(sizes); i++) {
		struct pm_error error = { "" };

		for (size_t at = 0; at < sizes[i]; at++)
			text[at] = (char)data[at % size];
		text[sizes[i]] = '\0';

		bool *chosen = pm_select(db, text, &error);

		REQUIRE(chosen || *error.text);
		free(chosen);
	}
	pm_db_destroy(db);
	return 0;
}
