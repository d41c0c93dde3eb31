/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The few places that have the highest of some figure. */
#ifndef CLI_SUMMARY_LEADERS_H
#define CLI_SUMMARY_LEADERS_H

#include "osmperfmgr/db/db.h"
#include "osmperfmgr/report/humanize.h"

#define LEADERS 3

/* All zeros is an empty one. */
struct leaders {
	uint32_t count, offered;
	double figure[LEADERS];
	struct pm_short_text name[LEADERS];
};

/* "port" is NULL for a whole node. A figure of 0 or less is left out. */
void leaders_offer(struct leaders *leaders, double figure, const struct pm_db *db,
		   const struct pm_node *node, const struct pm_port *port);

#endif
