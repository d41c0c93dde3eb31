/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Raw bit error rates as text for people. */
#ifndef OSMPERFMGR_REPORT_BER_TEXT_H
#define OSMPERFMGR_REPORT_BER_TEXT_H

#include "osmperfmgr/report/footnotes.h"
#include "osmperfmgr/report/humanize.h"

/* pm_port_ber(), also for pm_unknown_port. */
struct pm_ber pm_view_ber(const struct pm_port_view *view);

/* "2.1e-05", with ">=" before a lower bound. */
struct pm_short_text pm_human_ber(const struct pm_port_view *view);

/* "2". */
struct pm_short_text pm_human_worst_lane(const struct pm_port_view *view);

/* True if the port's rate alerts, or has risen enough to be worth a look. */
bool pm_ber_notable(const struct pm_port_view *view);

/* The rate, its worst lane, and how it compares with the fabric and with its own past. */
void pm_footnote_ber(struct pm_footnote *note, const struct pm_port_view *view);

#endif
