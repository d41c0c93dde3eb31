/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The output of "osmperf links", for the commands that choose cables in other ways. */
#ifndef CLI_COMMANDS_LINKS_H
#define CLI_COMMANDS_LINKS_H

#include "../common/result.h"

extern const struct option_spec option_bad;

/* Makes the chosen cables the result. "chosen" has a bool per port, or is NULL for all. */
bool links_answer(struct result *result, const struct pm_db *db, const bool *chosen,
		  enum pm_cable_sort sort);

/* Of a struct pm_cable. */
pm_fields_fn links_fields;

#endif
