/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "plan.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(struct plan *plan)
{
	if (plan->count < plan->room)
		return true;

	uint32_t room = PM_MAX(2 * plan->room, 256);
	struct plan_cable *larger =
		room <= PM_MAX_PORTS ? reallocarray(plan->cables, room, sizeof(*larger)) : NULL;

	if (!larger)
		return false;
	plan->cables = larger;
	plan->room = room;
	return true;
}

static void free_names(struct plan_cable *cable)
{
	free(cable->end[0].name);
	free(cable->end[1].name);
}

void plan_add(struct plan *plan, struct plan_cable cable)
{
	for (uint32_t side = 0; side < 2; side++) {
		cable.end[side].name = strdup(plan_tidy(cable.end[side].name).text);
		cable.end[side].node = PM_NO_NODE;
	}
	if (cable.end[0].name && cable.end[1].name && make_room(plan)) {
		plan->cables[plan->count++] = cable;
		return;
	}
	free_names(&cable);
	plan->full = true;
}

void plan_drop_unwanted(struct plan *plan)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < plan->count; i++) {
		if (plan->cables[i].unwanted)
			free_names(&plan->cables[i]);
		else
			plan->cables[kept++] = plan->cables[i];
	}
	plan->count = kept;
}

void plan_free(struct plan *plan)
{
	for (uint32_t i = 0; i < plan->count; i++)
		free_names(&plan->cables[i]);
	free(plan->cables);
}

void plan_remark(const struct plan *plan, uint32_t line, const char *text)
{
	fprintf(plan->messages, "osmperf: %s, line %" PRIu32 ": %s\n", plan->path, line, text);
}

void plan_complain(struct plan *plan, uint32_t line, const char *format, ...)
{
	struct pm_error cause;
	va_list arguments;

	if (plan->complaints++ >= PLAN_MOST_COMPLAINTS)
		return;
	va_start(arguments, format);
	vsnprintf(cause.text, sizeof(cause.text), format, arguments);
	va_end(arguments);
	plan_remark(plan, line, cause.text);
}

bool plan_is_sound(const struct plan *plan, struct pm_error *error)
{
	if (plan->full)
		return pm_fail(error, "%s has more cables than %u, or than fit in memory",
			       plan->path, PM_MAX_PORTS);
	return !plan->complaints ||
	       pm_fail(error, "%s has %" PRIu32 " fault%s to mend; nothing was compared",
		       plan->path, plan->complaints, plan->complaints == 1 ? "" : "s");
}

/* Pasting from the web, autocorrection and East Asian keyboards bring these in place of ASCII. */
static char take_plain_byte(const char **text)
{
	static const struct {
		const char *text;
		char plain;
	} twins[] = { { "\u00a0", ' ' }, { "\u200b", ' ' }, { "\u202f", ' ' }, { "\u3000", ' ' },
		      { "\ufeff", ' ' }, { "\u2010", '-' }, { "\u2011", '-' }, { "\u2013", '-' },
		      { "\u2014", '-' }, { "\u2212", '-' } };
	const uint8_t *at = (const uint8_t *)*text;

	for (size_t i = 0; *at & 0x80 && i < PM_ARRAY_SIZE(twins); i++) {
		if (!strncmp(*text, twins[i].text, strlen(twins[i].text))) {
			*text += strlen(twins[i].text);
			return twins[i].plain;
		}
	}
	/* The full-width forms, U+FF01 to U+FF5E, are in the order of ASCII. */
	uint32_t wide = *at == 0xef ? (at[1] - 0xbcU) * 64 + (at[2] & 0x3fU) : 0;

	if (wide < 0x01 || wide > 0x5e)
		return *(*text)++;
	*text += 3;
	return (char)(' ' + wide);
}

struct pm_short_text plan_tidy(const char *text)
{
	struct pm_short_text tidy;
	char *to = tidy.text;

	pm_name_clean(tidy.text, text);
	for (const char *from = tidy.text; *from;) {
		char byte = take_plain_byte(&from);

		if (byte != ' ' || (to != tidy.text && to[-1] != ' '))
			*to++ = byte;
	}
	while (to != tidy.text && (to[-1] == ' ' || to[-1] == '.'))
		to--;
	*to = '\0';
	return tidy;
}
