/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Figures as short text for people. What is not known is "-". */
#ifndef OSMPERFMGR_REPORT_HUMANIZE_H
#define OSMPERFMGR_REPORT_HUMANIZE_H

#include "osmperfmgr/health/view.h"
#include "osmperfmgr/util/text.h"

struct pm_short_text {
	char text[PM_NAME_MAX + sizeof(" 0x0123456789abcdef:255")];
};

struct pm_short_text pm_short_text(const char *format, ...) PM_PRINTF(1, 2);

/* "leaf01:3". */
struct pm_short_text pm_human_port(const char *name, uint8_t number);

/* The same for a port and for its peer, with the node's GUID if its name is empty or shared. */
struct pm_short_text pm_human_end(const struct pm_port_view *view);
struct pm_short_text pm_human_peer(const struct pm_port_view *view);

/* "4x EDR". */
struct pm_short_text pm_human_link(const struct pm_link *link);

/* Three digits with a decimal prefix, such as "12.5GB". Negative is unknown. */
struct pm_short_text pm_human_scaled(double value, const char *unit);

/* Exact up to five digits and scaled above, with ">=" before a lower bound. */
struct pm_short_text pm_human_count(uint64_t count, bool known, bool lower_bound);

/* Of 0 to 1. Only 0 itself is "0%". */
struct pm_short_text pm_human_share(double share, bool lower_bound);

/* In whole units: "45s", "12m", "3h", "2d". */
struct pm_short_text pm_human_age(int64_t ms);

/* Local time, to the second. */
struct pm_short_text pm_human_time(uint64_t wall_ms);

/* "until 2026-12-25 01:00:00", or "for ever" for 0. */
struct pm_short_text pm_human_until(int64_t wall_ms);

/* What goes before a figure that may be a lower bound. */
static inline const char *pm_bound_mark(bool lower_bound)
{
	return lower_bound ? ">=" : "";
}

#endif
