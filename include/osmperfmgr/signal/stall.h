/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* XmitWait as lost time, on the devices whose tick we know. */
#ifndef OSMPERFMGR_SIGNAL_STALL_H
#define OSMPERFMGR_SIGNAL_STALL_H

#include "osmperfmgr/db/db.h"

/* What one count of XmitWait lasts on this link. Negative if unknown. */
double pm_tick_seconds(const struct pm_node *node, const struct pm_port *port);

/* The share of time, 0 to 1, that so many ticks a second come to. Negative if either is unknown. */
double pm_port_stall(const struct pm_node *node, const struct pm_port *port, double wait_ticks);

#endif
