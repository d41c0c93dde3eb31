/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "rate.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "scan.h"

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

uint8_t rate_speed_of_lane(const char *text)
{
	/* In whole Gb/s, without and with the bits that coding adds. */
	static const uint8_t lane_rates[PM_SPEEDS][2] = {
		[PM_SDR] = { 2, 2 },	 [PM_DDR] = { 5, 5 },	  [PM_QDR] = { 10, 10 },
		[PM_FDR] = { 14, 14 },	 [PM_EDR] = { 25, 25 },	  [PM_HDR] = { 50, 53 },
		[PM_NDR] = { 100, 106 }, [PM_XDR] = { 200, 212 },
	};
	uint64_t rate = strtoull(text, NULL, 10);

	if (strstr(text, pm_speed_name(PM_FDR10)))
		return PM_FDR10;
	for (uint32_t speed = PM_SDR; rate && speed < PM_SPEEDS; speed++)
		if (rate == lane_rates[speed][0] || rate == lane_rates[speed][1])
			return (uint8_t)speed;
	return PM_SPEED_UNKNOWN;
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
