/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The alerts that are about a host: an adapter that is down, and adapters on the wrong rails. */
#ifndef PLUGIN_CORE_HEALTH_HOSTS_H
#define PLUGIN_CORE_HEALTH_HOSTS_H

#include "review.h"

/* Whether the adapter's port is to have PM_ALERT_ADAPTER_DOWN. It keeps the time for that. */
bool pm_adapter_is_down(const struct pm_review *review, const struct pm_node *node,
			struct pm_port *port);

/* Raises and clears PM_ALERT_WRONG_RAIL. */
void pm_rails_review(const struct pm_event_context *context);

#endif
