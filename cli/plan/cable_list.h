/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A plan from a spreadsheet, or from "osmperf links --format csv". */
#ifndef CLI_PLAN_CABLE_LIST_H
#define CLI_PLAN_CABLE_LIST_H

#include "plan.h"

/*
 * False if no heading comes before the line "too_late". The error then names a column that the
 * likeliest one lacks.
 */
bool cable_list_read(struct plan *plan, const char *text, uint32_t too_late,
		     struct pm_error *error);

#endif
