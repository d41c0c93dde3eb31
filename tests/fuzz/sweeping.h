/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Sweeps of the model's small fabric, in which the input decides what becomes of each reply. */
#ifndef FUZZ_SWEEPING_H
#define FUZZ_SWEEPING_H

#include "target.h"

/* Every sweep must end. With no input, there is one, and nothing goes wrong in it. */
void fuzz_sweep(struct pm_db *db, const uint8_t *data, size_t size);

#endif
