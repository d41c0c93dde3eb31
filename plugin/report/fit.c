/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/fit.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

struct glyph {
	size_t bytes;
	uint32_t width;
	bool printable;
};

static struct glyph next_glyph(const char *text)
{
	mbstate_t state = { 0 };
	wchar_t wide;
	size_t bytes = 1;
	int width;

	if (*text >= ' ' && *text <= '~')
		return (struct glyph){ 1, 1, true };
	/* opensm sets no locale, so there each UTF-8 character counts as one column. */
	if (MB_CUR_MAX == 1 && *text & 0x80) {
		while ((text[bytes] & 0xc0) == 0x80)
			bytes++;
		return (struct glyph){ bytes, 1, true };
	}
	bytes = mbrtowc(&wide, text, strnlen(text, 4), &state);
	if (bytes > 4)
		return (struct glyph){ 1, 1, false };
	width = wcwidth(wide);
	return (struct glyph){ bytes, width < 0 ? 1 : (uint32_t)width, width >= 0 };
}

uint32_t pm_text_width(const char *text)
{
	uint32_t width = 0;

	for (struct glyph glyph; *text; text += glyph.bytes) {
		glyph = next_glyph(text);
		width += glyph.width;
	}
	return width;
}

size_t pm_fitting_size(const char *text, uint32_t width)
{
	size_t size = 0;

	for (struct glyph glyph; text[size]; size += glyph.bytes, width -= glyph.width) {
		glyph = next_glyph(text + size);
		if (glyph.width > width)
			break;
	}
	return size;
}

/* As much of the text as fits, with "?" for what cannot be shown. */
static struct pm_short_text head_of(const char *text, uint32_t width)
{
	const char *stop = text + pm_fitting_size(text, width);
	struct pm_short_text head;
	char *end = head.text;

	for (struct glyph glyph; text < stop; text += glyph.bytes) {
		glyph = next_glyph(text);
		if ((size_t)(end - head.text) + glyph.bytes >= sizeof(head.text))
			break;
		end = glyph.printable ? mempcpy(end, text, glyph.bytes) : stpcpy(end, "?");
	}
	*end = '\0';
	return head;
}

/* The longest end of the text that is no wider than this. */
static const char *tail_of(const char *text, uint32_t width)
{
	for (uint32_t left = pm_text_width(text); left > width;) {
		struct glyph glyph = next_glyph(text);

		left -= glyph.width;
		text += glyph.bytes;
	}
	return text;
}

/* Names in one fabric mostly begin alike, so two thirds of the room go to the end. */
struct pm_short_text pm_fit_name(const char *text, uint32_t width)
{
	const char *colon = strrchr(text, ':');
	uint32_t port = colon && strlen(colon) <= strlen(":255") ? pm_text_width(colon) : 0;

	if (pm_text_width(text) <= width || width <= port)
		return head_of(text, width);

	struct pm_short_text head = head_of(text, (width - port - 1) / 3);
	uint32_t room = width - 1 - pm_text_width(head.text);

	return pm_short_text("%s~%s", head.text, head_of(tail_of(text, room), room).text);
}
