/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "request.h"

#include <assert.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"

/* So that the worst rows do not scroll off a screen, and a drawing can be read. */
#define GLANCE_LIMIT 10

static uint32_t place_of(const struct option_set *set, const struct option_spec *spec)
{
	uint32_t place = 0;

	while (place < set->count && strcmp(set->spec[place]->name, spec->name) != 0)
		place++;
	return place;
}

void option_set_put(struct option_set *set, const struct option_spec *spec, const char *value)
{
	uint32_t place = place_of(set, spec);

	/* Only a declaration can break these, and then every run does. */
	assert(place < MAX_OPTIONS);
	if (place == set->count)
		set->spec[set->count++] = spec;
	assert(!set->spec[place]->value == !spec->value);
	set->value[place] = value ? value : "";
}

const char *option_set_get(const struct option_set *set, const struct option_spec *spec)
{
	uint32_t place = place_of(set, spec);

	return place < set->count ? set->value[place] : NULL;
}

bool request_duration(const struct request *request, const struct option_spec *spec, uint64_t *ms,
		      struct pm_error *error)
{
	const char *text = request_option(request, spec);

	if (!text || (pm_parse_duration(text, 1000, ms) && *ms && *ms <= DAY_MS))
		return true;
	return pm_fail(error, "--%s takes a time from 1ms to 24h, not \"%s\"", spec->name, text);
}

uint32_t request_row_limit(const struct request *request)
{
	bool glance = request->output == OUTPUT_DOT ||
		      (request->output == OUTPUT_TABLE && isatty(STDOUT_FILENO));

	return request->has_limit || !glance ? request->limit : GLANCE_LIMIT;
}

void warn_if_idle(const struct source *source, const struct pm_db *db)
{
	if (!db || source->file)
		return;
	if (!db->stat[PM_STAT_ENABLED])
		fputs("osmperf: the manager is disabled; \"osmperf enable\" starts it\n", stderr);
	else if (!db->stat[PM_STAT_SWEEPS])
		fputs("osmperf: the manager has not finished a sweep yet\n", stderr);
}

void report_change(struct pm_error *last, const struct pm_error *now, const char *meanwhile,
		   const char *over)
{
	if (!strcmp(last->text, now->text))
		return;
	fprintf(stderr, "osmperf: %s%s\n", now->text, *now->text ? meanwhile : over);
	*last = *now;
}
