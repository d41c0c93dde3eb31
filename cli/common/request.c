/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "request.h"

#include <assert.h>
#include <string.h>

#include "clock.h"

/* So that the worst rows do not scroll off a screen, and a drawing can be read. */
#define SHORT_LIST 10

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

	/* No input can fail these asserts: only a wrongly declared option can. */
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
	bool is_short = request->output == OUTPUT_DOT ||
			(request->output == OUTPUT_TABLE && request->on_terminal);

	return request->has_limit || !is_short ? request->limit : SHORT_LIST;
}
