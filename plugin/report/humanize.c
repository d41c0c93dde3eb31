/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/humanize.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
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

struct pm_short_text pm_short_copy(const char *text)
{
	struct pm_short_text shown;
	struct pm_builder builder = pm_builder_of(&shown);

	pm_build_text(&builder, text);
	return shown;
}

void pm_build_port(struct pm_builder *builder, const char *name, uint8_t number)
{
	if (!name) {
		pm_build_char(builder, '-');
		return;
	}
	pm_build_text(builder, name);
	pm_build_char(builder, ':');
	pm_build_number(builder, number);
}

struct pm_short_text pm_human_port(const char *name, uint8_t number)
{
	struct pm_short_text shown;
	struct pm_builder builder = pm_builder_of(&shown);

	pm_build_port(&builder, name, number);
	return shown;
}

void pm_build_end(struct pm_builder *builder, const struct pm_node *node, const char *name,
		  uint8_t number)
{
	if (name && node->flags & PM_NODE_NAME_SHARED) {
		pm_build_text(builder, name);
		pm_build_text(builder, *name ? " " : "");
		pm_build_guid(builder, node->guid);
		name = "";
	}
	pm_build_port(builder, name, number);
}

static struct pm_short_text unique_port(const struct pm_node *node, const char *name,
					uint8_t number)
{
	struct pm_short_text shown;
	struct pm_builder builder = pm_builder_of(&shown);

	pm_build_end(&builder, node, name, number);
	return shown;
}

struct pm_short_text pm_human_end(const struct pm_port_view *view)
{
	return unique_port(view->node, view->name, view->number);
}

struct pm_short_text pm_human_peer(const struct pm_port_view *view)
{
	return unique_port(view->peer_node, view->peer_name, view->peer_number);
}

void pm_build_link(struct pm_builder *builder, const struct pm_link *link)
{
	if (link->state <= PM_LINK_DOWN || !link->lanes) {
		pm_build_char(builder, '-');
		return;
	}
	pm_build_number(builder, link->lanes);
	pm_build_text(builder, "x ");
	pm_build_text(builder, link->speed ? pm_speed_name(link->speed) : "?");
}

struct pm_short_text pm_human_link(const struct pm_link *link)
{
	struct pm_short_text shown;
	struct pm_builder builder = pm_builder_of(&shown);

	pm_build_link(&builder, link);
	return shown;
}

void pm_build_scaled(struct pm_builder *builder, double value, const char *unit)
{
	static const char prefixes[] = "kMGTPEZ";
	uint32_t steps = 0;

	if (!isfinite(value) || value < 0) {
		pm_build_char(builder, '-');
		return;
	}
	for (; value >= 999.5 && prefixes[steps]; steps++)
		value /= 1000;
	if (steps) {
		pm_build_real(builder, value, (value < 9.995) + (value < 99.95));
		pm_build_char(builder, prefixes[steps - 1]);
	} else if (value > 0 && value < 1) {
		pm_build_text(builder, "<1");
	} else {
		pm_build_real(builder, value, 0);
	}
	pm_build_text(builder, unit);
}

struct pm_short_text pm_human_scaled(double value, const char *unit)
{
	struct pm_short_text shown;
	struct pm_builder builder = pm_builder_of(&shown);

	pm_build_scaled(&builder, value, unit);
	return shown;
}

void pm_build_count(struct pm_builder *builder, uint64_t count, bool known, bool lower_bound)
{
	if (!known) {
		pm_build_char(builder, '-');
		return;
	}
	pm_build_bound(builder, lower_bound);
	if (count < 100000)
		pm_build_number(builder, count);
	else
		pm_build_scaled(builder, (double)count, "");
}

struct pm_short_text pm_human_count(uint64_t count, bool known, bool lower_bound)
{
	struct pm_short_text shown;
	struct pm_builder builder = pm_builder_of(&shown);

	pm_build_count(&builder, count, known, lower_bound);
	return shown;
}

struct pm_short_text pm_human_percent(double share)
{
	return pm_human_share(share, false);
}

void pm_build_share(struct pm_builder *builder, double share, bool lower_bound)
{
	bool small = share < 0.01;

	if (share < 0) {
		pm_build_char(builder, '-');
	} else if (share > 0 && small && !lower_bound) {
		/* That would say the opposite of a lower bound, which gets a decimal instead. */
		pm_build_text(builder, "<1%");
	} else {
		pm_build_bound(builder, lower_bound);
		pm_build_real(builder, share * 100, small && lower_bound);
		pm_build_char(builder, '%');
	}
}

struct pm_short_text pm_human_share(double share, bool lower_bound)
{
	struct pm_short_text shown;
	struct pm_builder builder = pm_builder_of(&shown);

	pm_build_share(&builder, share, lower_bound);
	return shown;
}

struct pm_short_text pm_human_age(int64_t ms)
{
	int64_t seconds = ms / 1000, minutes = seconds / 60, hours = minutes / 60;

	if (ms < 0)
		return pm_short_copy("-");
	if (seconds < 100)
		return pm_short_text("%" PRId64 "s", seconds);
	if (minutes < 100)
		return pm_short_text("%" PRId64 "m", minutes);
	return hours < 48 ? pm_short_text("%" PRId64 "h", hours) :
			    pm_short_text("%" PRId64 "d", hours / 24);
}

struct pm_short_text pm_human_time(uint64_t wall_ms)
{
	struct pm_short_text shown = pm_short_copy("-");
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
