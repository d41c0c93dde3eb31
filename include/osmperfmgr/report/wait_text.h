/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How much a port waits to send, as text for people. */
#ifndef OSMPERFMGR_REPORT_WAIT_TEXT_H
#define OSMPERFMGR_REPORT_WAIT_TEXT_H

#include "osmperfmgr/report/footnotes.h"
#include "osmperfmgr/report/humanize.h"

/* "34%" of the time, or "12.5M/s" of ticks where their length is unknown. Either may be ">=". */
struct pm_short_text pm_human_wait(const struct pm_port_view *view);

/* The same for the end of a cable that waits more, after "port" or "peer". */
struct pm_short_text pm_human_cable_wait(const struct pm_port_view *near,
					 const struct pm_port_view *far);

void pm_footnote_wait(struct pm_footnote *note, const struct pm_port_view *view);

#endif
