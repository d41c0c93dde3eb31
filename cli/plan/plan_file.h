/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Tells what kind of plan a file is, and reads it. */
#ifndef CLI_PLAN_PLAN_FILE_H
#define CLI_PLAN_PLAN_FILE_H

#include "plan.h"

/* "links --format csv" of the largest subnet is a quarter of this. */
#define PLAN_MOST_MIB 512

/* Any bytes at all may come here. Call plan_free() whatever it returns. */
bool plan_read(struct plan *plan, FILE *in, struct pm_error *error);

#endif
