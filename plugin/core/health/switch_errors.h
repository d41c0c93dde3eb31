/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One alert for a switch, in place of those of its many bad cables. */
#ifndef PLUGIN_CORE_HEALTH_SWITCH_ERRORS_H
#define PLUGIN_CORE_HEALTH_SWITCH_ERRORS_H

#include "review.h"

/* Raises and clears PM_ALERT_SWITCH_ERRORS, and notes which cables it stands for. */
void pm_switch_errors_review(const struct pm_review *review);

#endif
