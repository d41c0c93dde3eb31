/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the fuzz targets share. */
#ifndef FUZZ_TARGET_H
#define FUZZ_TARGET_H

#include <stdlib.h>

#include "osmperfmgr/db/db.h"

#define FUZZ_WALL_MS INT64_C(1700000100000)

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))

_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

FILE *fuzz_stream(const uint8_t *data, size_t size);

/* Takes any output. */
FILE *fuzz_sink(void);

/* Does all that readers do with a DB: every view and format, and a snapshot that must read back. */
void fuzz_present(const struct pm_db *original);

#endif
