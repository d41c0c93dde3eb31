/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The output of "osmperf links", for the commands that choose cables in other ways. */
#ifndef CLI_COMMANDS_LINKS_H
#define CLI_COMMANDS_LINKS_H

#include "../common/request.h"

/* Writes the chosen cables as the request says. "chosen" has a bool per port, or is NULL. */
bool links_write(const struct request *request, const struct pm_db *db, const bool *chosen,
		 struct pm_error *error);

#endif
