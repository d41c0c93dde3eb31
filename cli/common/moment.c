/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "moment.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "osmperfmgr/util/text.h"

#define DAY_S 86400

/* The moments at which the local clocks show some time, earliest first. */
struct moments {
	int64_t second[2];
	uint32_t count;
};

static int64_t utc_offset_at(int64_t second)
{
	struct tm local = { 0 };

	localtime_r(&(time_t){ second }, &local);
	return local.tm_gmtoff;
}

/*
 * local_s is the local time, counted as if it were UTC. It occurs twice when the clocks go back,
 * and mktime() would give only one of the two.
 */
static struct moments moments_at_local(int64_t local_s)
{
	int64_t before = utc_offset_at(local_s - DAY_S), after = utc_offset_at(local_s + DAY_S);
	struct moments found = { 0 };

	if (utc_offset_at(local_s - before) == before)
		found.second[found.count++] = local_s - before;
	if (after != before && utc_offset_at(local_s - after) == after)
		found.second[found.count++] = local_s - after;
	return found;
}

static bool matches(const char *text, const char *format, struct tm *fields)
{
	*fields = (struct tm){ 0 };

	const char *rest = strptime(text, format, fields);

	return rest && !rest[strspn(rest, " ")];
}

static bool parse_date(const char *text, struct moments *found)
{
	static const char *const formats[] = { "%F %T", "%F %R", "%FT%T", "%FT%R", "%F" };
	struct tm fields;

	for (size_t i = 0; i < PM_ARRAY_SIZE(formats); i++) {
		if (!matches(text, formats[i], &fields))
			continue;

		int day = fields.tm_mday;

		*found = moments_at_local(timegm(&fields));
		/* timegm() makes March of 30 February, and strptime() the year 26 of "26". */
		return fields.tm_mday == day && fields.tm_year >= 70;
	}
	return false;
}

/* A time of day such as "01:00", on the local day that has this second. */
static bool parse_on_day_of(const char *text, int64_t second, int64_t *local_s)
{
	int64_t local = second + utc_offset_at(second);
	struct tm fields;

	if (!matches(text, "%T", &fields) && !matches(text, "%R", &fields))
		return false;
	*local_s = local - local % DAY_S +
		   (fields.tm_hour * 3600 + fields.tm_min * 60 + fields.tm_sec);
	return true;
}

static bool parse_next_time_of_day(const char *text, int64_t from_s, struct moments *found)
{
	int64_t local_s;

	if (!parse_on_day_of(text, from_s, &local_s))
		return false;
	*found = moments_at_local(local_s);
	if (found->count ? found->second[found->count - 1] < from_s :
			   local_s < from_s + utc_offset_at(from_s))
		*found = moments_at_local(local_s + DAY_S);
	if (found->count == 2 && found->second[0] < from_s)
		*found = (struct moments){ { found->second[1] }, 1 };
	return true;
}

static bool parse_last_time_of_day(const char *text, int64_t now_s, struct moments *found)
{
	int64_t now_local_s = now_s + utc_offset_at(now_s), local_s;

	if (!parse_on_day_of(text, now_s, &local_s))
		return false;
	*found = moments_at_local(local_s);
	if (found->count ? found->second[0] > now_s : local_s > now_local_s)
		*found = moments_at_local(local_s - DAY_S);
	if (found->count == 2 && found->second[1] > now_s)
		found->count = 1;
	return true;
}

static bool take_if_unique(const char *text, struct moments found, int64_t *wall_ms,
			   struct pm_error *error)
{
	if (!found.count)
		return pm_fail(error, "there is no %s here: the clocks go forward past it", text);
	if (found.count == 2)
		return pm_fail(error,
			       "%s is ambiguous, as the clocks go back: use @%" PRId64
			       " for the first or @%" PRId64 " for the second",
			       text, found.second[0], found.second[1]);
	*wall_ms = PM_MAX(found.second[0], 0) * 1000;
	return true;
}

bool moment_parse(const char *text, int64_t now_ms, int64_t *wall_ms, struct pm_error *error)
{
	struct moments found;
	uint64_t ms;

	if (*text == '@' && !text[1 + strspn(text + 1, "0123456789.")] &&
	    pm_parse_duration(text + 1, 1000, &ms) && ms <= INT64_MAX) {
		*wall_ms = (int64_t)ms;
		return true;
	}
	if (pm_parse_duration(text, 0, &ms)) {
		*wall_ms = now_ms - (int64_t)PM_MIN(ms, (uint64_t)now_ms);
		return true;
	}
	tzset();
	if (!parse_date(text, &found) && !parse_last_time_of_day(text, now_ms / 1000, &found))
		return pm_fail(
			error,
			"\"%s\" is not a time like 01:00, \"2026-12-25 01:00\", 2h (ago) or @SECONDS",
			text);
	return take_if_unique(text, found, wall_ms, error);
}

bool moment_parse_until(const char *text, const char *since, int64_t now_ms, int64_t *wall_ms,
			struct pm_error *error)
{
	struct moments next, last;
	int64_t since_ms = 0;

	tzset();
	/* After a --since that is no time on the clock, such as "2d", the last such time wins. */
	if (!since || !moment_parse(since, now_ms, &since_ms, error) ||
	    !parse_next_time_of_day(text, (since_ms + 999) / 1000, &next) ||
	    (!strpbrk(since, ":-") && parse_last_time_of_day(text, now_ms / 1000, &last) &&
	     (!last.count || last.second[0] * 1000 >= since_ms)))
		return moment_parse(text, now_ms, wall_ms, error);
	return take_if_unique(text, next, wall_ms, error);
}
