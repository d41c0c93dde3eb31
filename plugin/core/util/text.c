/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/util/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n\v\f"
#define DIGITS "0123456789"

static const struct {
	const char *name;
	uint64_t ms;
} units[] = { { "d", 86400000 }, { "h", 3600000 }, { "m", 60000 },
	      { "min", 60000 },	 { "s", 1000 },	   { "ms", 1 } };

/* Line separators and the marks that reverse text are controls too. */
static bool printable(uint32_t code)
{
	return code >= 0xa0 && code <= 0x10ffff && !(code >= 0xd800 && code <= 0xdfff) &&
	       !(code >= 0x2028 && code <= 0x202e) && !(code >= 0x2066 && code <= 0x2069);
}

/* The bytes in the printable character at "text", or 0. mbrtowc() would depend on the locale. */
static size_t character_size(const uint8_t *text)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };

	if (text[0] < 0x80)
		return text[0] >= ' ' && text[0] != 0x7f;
	if (text[0] < 0xc0 || text[0] >= 0xf8)
		return 0;

	size_t size = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
	uint32_t code = text[0] & (0x7fU >> size);

	for (size_t i = 1; i < size; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3fU);
	}
	return code >= least[size] && printable(code) ? size : 0;
}

void pm_name_clean(char clean[PM_NAME_MAX + 1], const char *name)
{
	size_t at = 0;

	while (name[at]) {
		size_t size = character_size((const uint8_t *)name + at);

		if (at + PM_MAX(size, 1) > PM_NAME_MAX)
			break;
		if (!size)
			clean[at++] = ' ';
		for (; size; size--, at++)
			clean[at] = name[at];
	}
	clean[at] = '\0';
}

bool pm_parse_number(const char *text, uint64_t *value)
{
	bool hex = !strncasecmp(text, "0x", 2);
	const char *digits = hex ? text + 2 : text;

	if (!*digits || digits[strspn(digits, hex ? DIGITS "abcdefABCDEF" : DIGITS)])
		return false;
	errno = 0;
	*value = strtoull(digits, NULL, hex ? 16 : 10);
	return !errno;
}

bool pm_parse_duration(const char *text, uint64_t bare_unit_ms, uint64_t *ms)
{
	/* The number is value / scale. Integers keep it as typed. */
	uint64_t value = 0, scale = 1, unit = bare_unit_ms;
	size_t whole = strspn(text, DIGITS);
	size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;
	const char *end = text + whole + (fraction ? fraction + 1 : 0);

	if (!(whole + fraction) || whole + fraction > 18)
		return false;
	for (; text != end; text++)
		if (*text != '.')
			value = value * 10 + (uint64_t)(*text - '0');
	while (fraction--)
		scale *= 10;
	end += strspn(end, " \t");
	if (*end)
		unit = 0;
	else if (!value)
		unit = 1;
	for (size_t i = 0; i < PM_ARRAY_SIZE(units); i++)
		if (!strcasecmp(end, units[i].name))
			unit = units[i].ms;
	if (!unit || __builtin_mul_overflow(value, unit, &value) || value % scale)
		return false;
	*ms = value / scale;
	return true;
}

struct pm_duration_text pm_duration_text(uint64_t ms)
{
	struct pm_duration_text result = { "0s" };
	size_t i = 0;

	while (ms % units[i].ms)
		i++;
	if (ms)
		snprintf(result.text, sizeof(result.text), "%" PRIu64 "%s", ms / units[i].ms,
			 units[i].name);
	return result;
}

char *pm_trim(char *text)
{
	text += strspn(text, SPACES);
	for (size_t size = strlen(text); size && strchr(SPACES, text[size - 1]); size--)
		text[size - 1] = '\0';
	return text;
}

char *pm_next_word(char **rest)
{
	char *word = *rest + strspn(*rest, SPACES);
	char *end = word + strcspn(word, SPACES);

	*rest = end + strspn(end, SPACES);
	*end = '\0';
	return word;
}
