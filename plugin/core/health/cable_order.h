/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which of two cables is the worse. */
#ifndef PLUGIN_CORE_HEALTH_CABLE_ORDER_H
#define PLUGIN_CORE_HEALTH_CABLE_ORDER_H

#include "osmperfmgr/health/cables.h"

/* How soon a cable needs a person. */
enum urgency { FINE, SILENCED, HOST_OFF, NOTABLE, WARNING, CRITICAL, SWITCH_LOST };

/* Of two struct pm_ranked, for qsort(): the worse comes first. */
int pm_ranked_compare(const void *left, const void *right);

/* In that order. "spare" has room for as many. */
void pm_ranked_sort(struct pm_ranked *cables, uint32_t count, struct pm_ranked *spare);

#endif
