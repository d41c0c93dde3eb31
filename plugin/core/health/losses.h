/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Cables that go down and come up, and nodes that are lost or replaced. */
#ifndef PLUGIN_CORE_HEALTH_LOSSES_H
#define PLUGIN_CORE_HEALTH_LOSSES_H

#include "event_context.h"

/* Tells of all those, and raises and clears PM_ALERT_SWITCH_LOST. */
void pm_losses_review(const struct pm_event_context *context);

#endif
