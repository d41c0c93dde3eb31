/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The alerts on bit error rates. */
#ifndef PLUGIN_CORE_HEALTH_BER_ALERTS_H
#define PLUGIN_CORE_HEALTH_BER_ALERTS_H

#include "review.h"

/* Those of PM_BER_ALERTS that are due at this end, by its own rates. */
pm_set pm_bers_over_thresholds(const struct pm_review *review, const struct pm_node *node,
			       const struct pm_port *port);

#endif
