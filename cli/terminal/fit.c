/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "fit.h"

#include <string.h>
#include <wchar.h>

#define NARROWEST_NAME 8

struct glyph {
	size_t bytes;
	uint32_t width;
	bool printable;
};

/* Printable ASCII, where a byte is a column. */
static bool is_plain(char byte)
{
	return byte >= ' ' && byte <= '~';
}

static struct glyph next_glyph(const char *text)
{
	mbstate_t state = { 0 };
	wchar_t wide;
	size_t bytes;
	int width;

	if (is_plain(*text))
		return (struct glyph){ 1, 1, true };
	bytes = mbrtowc(&wide, text, strnlen(text, 4), &state);
	if (bytes > 4)
		return (struct glyph){ 1, 1, false };
	width = wcwidth(wide);
	return (struct glyph){ bytes, width < 0 ? 1 : (uint32_t)width, width >= 0 };
}

/* Of the plain start of a text, which is nearly always all of it. */
static uint32_t plain_length(const char *text)
{
	uint32_t length = 0;

	while (is_plain(text[length]))
		length++;
	return length;
}

uint32_t text_width(const char *text)
{
	uint32_t width = plain_length(text);

	for (text += width; *text;) {
		struct glyph glyph = next_glyph(text);

		width += glyph.width;
		text += glyph.bytes;
	}
	return width;
}

struct pm_short_text fit_text(const char *text, uint32_t width)
{
	struct pm_short_text head;
	uint32_t plain = plain_length(text);

	plain = PM_MIN(PM_MIN(plain, width), sizeof(head.text) - 1);

	char *end = mempcpy(head.text, text, plain);

	text += plain;
	width -= plain;
	for (struct glyph glyph; *text; text += glyph.bytes, width -= glyph.width) {
		glyph = next_glyph(text);
		if (glyph.width > width ||
		    (size_t)(end - head.text) + glyph.bytes >= sizeof(head.text))
			break;
		end = glyph.printable ? mempcpy(end, text, glyph.bytes) : stpcpy(end, "?");
	}
	*end = '\0';
	return head;
}

/* The longest end of the text that is no wider than this. */
static const char *tail_of(const char *text, uint32_t width)
{
	for (uint32_t left = text_width(text); left > width;) {
		struct glyph glyph = next_glyph(text);

		left -= glyph.width;
		text += glyph.bytes;
	}
	return text;
}

/* Names in one fabric mostly begin alike, so two thirds of the room go to the end. */
struct pm_short_text fit_name(const char *text, uint32_t width)
{
	const char *colon = strrchr(text, ':');
	uint32_t port = colon && strlen(colon) <= strlen(":255") ? text_width(colon) : 0;

	if (text_width(text) <= width || width <= port)
		return fit_text(text, width);

	struct pm_short_text head = fit_text(text, (width - port - 1) / 3);
	uint32_t room = width - 1 - text_width(head.text);

	return pm_short_text("%s~%s", head.text, fit_text(tail_of(text, room), room).text);
}

void fit_columns(uint32_t *widths, const struct pm_column *columns, uint32_t count, uint32_t room)
{
	uint32_t needed = count - 1;

	for (uint32_t i = 0; i < count; i++)
		needed += widths[i];
	for (; needed > room; needed--) {
		uint32_t *widest = NULL;

		for (uint32_t i = 0; i < count; i++)
			if (columns[i].kind == PM_NAMES && (!widest || widths[i] >= *widest))
				widest = &widths[i];
		if (!widest || *widest <= NARROWEST_NAME)
			return;
		--*widest;
	}
}
