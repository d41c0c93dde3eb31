/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/humanize.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

struct pm_short_text pm_short_text(const char *format, ...)
{
	struct pm_short_text shown;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(shown.text, sizeof(shown.text), format, arguments);
	va_end(arguments);
	return shown;
}

struct pm_short_text pm_human_port(const char *name, uint8_t number)
{
	return name ? pm_short_text("%s:%u", name, number) : pm_short_text("-");
}

static struct pm_short_text unique_port(const struct pm_node *node, const char *name,
					uint8_t number)
{
	if (name && node->flags & PM_NODE_NAME_SHARED)
		return pm_short_text("%s%s0x%016" PRIx64 ":%u", name, *name ? " " : "", node->guid,
				     number);
	return pm_human_port(name, number);
}

struct pm_short_text pm_human_end(const struct pm_port_view *view)
{
	return unique_port(view->node, view->name, view->number);
}

struct pm_short_text pm_human_peer(const struct pm_port_view *view)
{
	return unique_port(view->peer_node, view->peer_name, view->peer_number);
}

struct pm_short_text pm_human_link(const struct pm_link *link)
{
	if (link->state <= PM_LINK_DOWN || !link->lanes)
		return pm_short_text("-");
	return pm_short_text("%ux %s", link->lanes, link->speed ? pm_speed_name(link->speed) : "?");
}

struct pm_short_text pm_human_scaled(double value, const char *unit)
{
	static const char prefixes[] = "kMGTPEZ";
	uint32_t steps = 0;

	if (!isfinite(value) || value < 0)
		return pm_short_text("-");
	for (; value >= 999.5 && prefixes[steps]; steps++)
		value /= 1000;
	if (steps)
		return pm_short_text("%.*f%c%s", (value < 9.995) + (value < 99.95), value,
				     prefixes[steps - 1], unit);
	return value > 0 && value < 1 ? pm_short_text("<1%s", unit) :
					pm_short_text("%.0f%s", value, unit);
}

struct pm_short_text pm_human_count(uint64_t count, bool known, bool lower_bound)
{
	if (!known)
		return pm_short_text("-");
	if (count < 100000)
		return pm_short_text("%s%" PRIu64, pm_bound_mark(lower_bound), count);
	return pm_short_text("%s%s", pm_bound_mark(lower_bound),
			     pm_human_scaled((double)count, "").text);
}

struct pm_short_text pm_human_share(double share, bool lower_bound)
{
	bool small = share < 0.01;

	if (share < 0)
		return pm_short_text("-");
	/* A lower bound cannot be "less than", so a small one gets a decimal instead. */
	if (lower_bound)
		return pm_short_text(">=%.*f%%", small, share * 100);
	return share > 0 && small ? pm_short_text("<1%%") : pm_short_text("%.0f%%", share * 100);
}

struct pm_short_text pm_human_age(int64_t ms)
{
	int64_t seconds = ms / 1000, minutes = seconds / 60, hours = minutes / 60;

	if (ms < 0)
		return pm_short_text("-");
	if (seconds < 100)
		return pm_short_text("%" PRId64 "s", seconds);
	if (minutes < 100)
		return pm_short_text("%" PRId64 "m", minutes);
	return hours < 48 ? pm_short_text("%" PRId64 "h", hours) :
			    pm_short_text("%" PRId64 "d", hours / 24);
}

struct pm_short_text pm_human_time(uint64_t wall_ms)
{
	struct pm_short_text shown = pm_short_text("-");
	time_t seconds = (time_t)(wall_ms / 1000);
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(shown.text, sizeof(shown.text), "%F %T", &local);
	return shown;
}

struct pm_short_text pm_human_until(int64_t wall_ms)
{
	return wall_ms ? pm_short_text("until %s", pm_human_time((uint64_t)wall_ms).text) :
			 pm_short_text("for ever");
}
