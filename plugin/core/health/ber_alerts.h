/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The alerts on bit error rates, of which a cable has only the most telling. */
#ifndef PLUGIN_CORE_HEALTH_BER_ALERTS_H
#define PLUGIN_CORE_HEALTH_BER_ALERTS_H

#include "review.h"

/* Those of PM_BER_ALERTS that are due at this end, by its own rates. */
pm_set pm_bers_over_thresholds(const struct pm_review *review, const struct pm_node *node,
			       const struct pm_port *port);

/* Of all that is due at this end, drops the alerts on rates that a more telling one stands for. */
pm_set pm_keep_one_ber_alert(const struct pm_review *review, const struct pm_node *node,
			     const struct pm_port *port, pm_set due);

#endif
