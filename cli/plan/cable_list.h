/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A plan from a spreadsheet, or from "osmperf links --format csv". */
#ifndef CLI_PLAN_CABLE_LIST_H
#define CLI_PLAN_CABLE_LIST_H

#include "plan.h"

/*
 * False if there is no heading above the line "limit". The error then names a column that the
 * likeliest heading lacks.
 */
bool cable_list_read(struct plan *plan, const char *text, uint32_t limit, struct pm_error *error);

#endif
