/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "rate.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Vendors name the links of two lanes, and some of four, by their Gb/s. */
static const struct {
	const char *name;
	struct rate rate;
} trade_names[] = {
	{ "HDR100", { 2, PM_HDR } },
	{ "HDR200", { 4, PM_HDR } },
	{ "NDR200", { 2, PM_NDR } },
	{ "NDR400", { 4, PM_NDR } },
};

uint8_t take_small_number(const char **text)
{
	const char *end = *text + strspn(*text, "0123456789");
	uint64_t number = end == *text ? 0 : strtoull(*text, NULL, 10);

	if (!number || number >= UINT8_MAX)
		return 0;
	if ((*end == '.' || *end == ',') && end[1] == '0')
		end += 1 + strspn(end + 1, "0");
	*text = end;
	return (uint8_t)number;
}

static bool is_x(char letter)
{
	return letter == 'x' || letter == 'X';
}

static bool add_speed(struct rate *rate, const char *text)
{
	for (uint32_t speed = PM_SDR; speed < PM_SPEEDS; speed++)
		if (!strcasecmp(text, pm_speed_name((uint8_t)speed)))
			return rate_add(rate, (struct rate){ .speed = (uint8_t)speed });
	for (size_t i = 0; i < PM_ARRAY_SIZE(trade_names); i++)
		if (!strcasecmp(text, trade_names[i].name))
			return rate_add(rate, trade_names[i].rate);
	return !*text;
}

bool rate_parse(struct rate *rate, const char *text)
{
	const char *rest = text + is_x(*text);
	uint8_t lanes = take_small_number(&rest);

	if (!lanes)
		return add_speed(rate, text);
	if (lanes != 1 && lanes != 2 && lanes != 4 && lanes != 8 && lanes != 12)
		return false;
	if (!rate_add(rate, (struct rate){ .lanes = lanes }))
		return false;
	rest += strspn(rest, " ");
	/* In "4 XDR" the X belongs to the speed. */
	if (is_x(*rest) && strcasecmp(rest, pm_speed_name(PM_XDR)) != 0)
		rest++;
	return add_speed(rate, rest + strspn(rest, " "));
}

bool rate_add(struct rate *rate, struct rate more)
{
	if ((rate->lanes && more.lanes && rate->lanes != more.lanes) ||
	    (rate->speed && more.speed && rate->speed != more.speed))
		return false;
	rate->lanes = PM_MAX(rate->lanes, more.lanes);
	rate->speed = PM_MAX(rate->speed, more.speed);
	return true;
}

struct pm_short_text rate_text(struct rate rate)
{
	const char *speed = rate.speed ? pm_speed_name(rate.speed) : "";

	return rate.lanes ? pm_short_text("%ux%s%s", rate.lanes, *speed ? " " : "", speed) :
			    pm_short_text("%s", speed);
}
