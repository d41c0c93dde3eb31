/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A plan may list a cable more than once, such as from both ends. */
#ifndef CLI_PLAN_REPEATS_H
#define CLI_PLAN_REPEATS_H

#include "plan.h"

/* Keeps one of each, in a located plan. Fails, after complaints, if the lines disagree. */
bool plan_drop_repeats(struct plan *plan, struct pm_error *error);

#endif
