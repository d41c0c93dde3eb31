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
	plan_drop_cable(&cable);
	plan->full = true;
}

void plan_drop_cable(struct plan_cable *cable)
{
	free(cable->end[0].name);
	free(cable->end[1].name);
}

void plan_free(struct plan *plan)
{
	for (uint32_t i = 0; i < plan->count; i++)
		plan_drop_cable(&plan->cables[i]);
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

/* Text that is pasted from the web brings these. */
static size_t space_size(const char *text)
{
	static const char *const spaces[] = { "\u00a0", "\u200b", "\u202f", "\ufeff" };

	for (size_t i = 0; *text & 0x80 && i < PM_ARRAY_SIZE(spaces); i++)
		if (!strncmp(text, spaces[i], strlen(spaces[i])))
			return strlen(spaces[i]);
	return *text == ' ';
}

struct pm_short_text plan_tidy(const char *text)
{
	struct pm_short_text tidy;
	char *to = tidy.text;
	bool gap = false;

	pm_name_clean(tidy.text, text);
	for (const char *from = tidy.text; *from;) {
		size_t space = space_size(from);

		if (!space && gap && to != tidy.text)
			*to++ = ' ';
		if (!space)
			*to++ = *from++;
		from += space;
		gap = space;
	}
	*to = '\0';
	return tidy;
}

struct pm_short_text plan_end_name(const struct plan_end *end)
{
	return *end->name ? pm_short_text("%s", end->name) :
			    pm_short_text("0x%016" PRIx64, end->guid);
}

size_t plan_line_size(const char *text)
{
	size_t size = strcspn(text, "\r\n");

	size += text[size] == '\r';
	return size + (text[size] == '\n');
}

char *plan_next_line(char **rest)
{
	char *line = *rest;

	if (!*line)
		return NULL;
	*rest += plan_line_size(line);
	line[strcspn(line, "\r\n")] = '\0';
	return line;
}
