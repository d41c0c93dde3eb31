/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Tells a reboot from a flap: a node that has rebooted counts from 0 again. */
#ifndef PLUGIN_CORE_HEALTH_REBOOTS_H
#define PLUGIN_CORE_HEALTH_REBOOTS_H

#include "event_context.h"

/*
 * Decides on the open downs of each cable whose ends have both been read since. Unless it is
 * "patient", the others count as flaps meanwhile.
 */
void pm_reboots_review(const struct pm_event_context *context, bool patient);

#endif
