/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The nodes and ports that a pattern chooses, both in the fabric and among those only planned. */
#ifndef CLI_PLAN_SCOPE_H
#define CLI_PLAN_SCOPE_H

#include "osmperfmgr/fabric/selection.h"

#include "plan.h"

struct scope {
	const struct pm_db *db;
	struct pm_pattern *pattern; /* NULL chooses all */
	uint8_t *chosen;	    /* from pm_choose(); NULL if the fabric has no such node */
};

/* The plan must have been located. "pattern" may be NULL. Close the scope whatever this returns. */
bool scope_open(struct scope *scope, const char *pattern, const struct plan *plan,
		const struct pm_db *db, struct pm_error *error);
void scope_close(struct scope *scope);

bool scope_has_port(const struct scope *scope, const struct pm_node *node, uint8_t number);
bool scope_has_cable(const struct scope *scope, const struct plan_cable *cable);

#endif
