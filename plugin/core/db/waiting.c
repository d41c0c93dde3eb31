/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/waiting.h"

#define NOTABLE_STALL 0.01

/* No link is fast enough to count so many in a second. */
#define MOST_TICKS 1e12

double pm_waiting_rank(const struct pm_port_view *view)
{
	if (view->stall >= NOTABLE_STALL)
		return MOST_TICKS * (1 + view->stall);
	if (view->stall >= 0)
		return view->stall;
	return view->wait_ticks > 0 ? PM_MIN(NOTABLE_STALL + view->wait_ticks, MOST_TICKS) :
				      view->wait_ticks;
}
