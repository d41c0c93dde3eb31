/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/phrases.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <time.h>

struct pm_phrase pm_phrase(const char *format, ...)
{
	struct pm_phrase phrase;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(phrase.text, sizeof(phrase.text), format, arguments);
	va_end(arguments);
	return phrase;
}

struct pm_phrase pm_phrase_port(const char *name, uint8_t number)
{
	return name ? pm_phrase("%s:%u", name, number) : pm_phrase("-");
}

struct pm_phrase pm_phrase_link(const struct pm_link *link)
{
	if (link->state <= PM_LINK_DOWN || !link->lanes)
		return pm_phrase("-");
	return pm_phrase("%ux %s", link->lanes, link->speed ? pm_speed_name(link->speed) : "?");
}

struct pm_phrase pm_phrase_scaled(double value, const char *unit)
{
	static const char prefixes[] = "kMGTPEZ";
	uint32_t steps = 0;

	if (!isfinite(value) || value < 0)
		return pm_phrase("-");
	if (value > 0 && value < 1)
		return pm_phrase("<1%s", unit);
	for (; value >= 999.5 && prefixes[steps]; steps++)
		value /= 1000;
	if (!steps)
		return pm_phrase("%.0f%s", value, unit);
	return pm_phrase("%.*f%c%s", (value < 9.995) + (value < 99.95), value, prefixes[steps - 1],
			 unit);
}

struct pm_phrase pm_phrase_count(uint64_t count, bool known, bool lower_bound)
{
	const char *mark = lower_bound ? ">=" : "";

	if (!known)
		return pm_phrase("-");
	if (count < 100000)
		return pm_phrase("%s%" PRIu64, mark, count);
	return pm_phrase("%s%s", mark, pm_phrase_scaled((double)count, "").text);
}

struct pm_phrase pm_phrase_percent(double share)
{
	if (share < 0)
		return pm_phrase("-");
	return share > 0 && share < 0.01 ? pm_phrase("<1%%") : pm_phrase("%.0f%%", share * 100);
}

struct pm_phrase pm_phrase_age(int64_t ms)
{
	int64_t seconds = ms / 1000, minutes = seconds / 60, hours = minutes / 60;

	if (ms < 0)
		return pm_phrase("-");
	if (seconds < 100)
		return pm_phrase("%" PRId64 "s", seconds);
	if (minutes < 100)
		return pm_phrase("%" PRId64 "m", minutes);
	return hours < 48 ? pm_phrase("%" PRId64 "h", hours) :
			    pm_phrase("%" PRId64 "d", hours / 24);
}

struct pm_phrase pm_phrase_time(uint64_t wall_ms)
{
	struct pm_phrase phrase = pm_phrase("-");
	time_t seconds = (time_t)(wall_ms / 1000);
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(phrase.text, sizeof(phrase.text), "%F %T", &local);
	return phrase;
}

uint64_t pm_port_errors(const struct pm_port_view *view)
{
	uint64_t sum = 0;

	PM_FOR_EACH_BIT(id, view->known & PM_ERROR_MASK)
		sum = pm_capped_sum(sum, view->total[id]);
	return sum;
}
