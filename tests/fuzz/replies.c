/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* MAD replies, through the sweep. */
#include "sweeping.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pm_db *db = pm_db_create();

	fuzz_sweep(db, data, size);
	fuzz_present(db);
	pm_db_destroy(db);
	return 0;
}
