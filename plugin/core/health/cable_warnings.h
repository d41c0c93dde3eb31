/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Of the warnings on its physical state, a cable has only the most telling. */
#ifndef PLUGIN_CORE_HEALTH_CABLE_WARNINGS_H
#define PLUGIN_CORE_HEALTH_CABLE_WARNINGS_H

#include "review.h"

/* Of all that is due at this end, drops the PM_CABLE_WARNINGS that another alert stands for. */
pm_set pm_keep_one_warning(const struct pm_review *review, const struct pm_node *node,
			   const struct pm_port *port, pm_set due);

#endif
