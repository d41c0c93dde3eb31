/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "scan.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool take(char **at, const char *text)
{
	*at += strspn(*at, BLANKS);
	if (strncmp(*at, text, strlen(text)) != 0)
		return false;
	*at += strlen(text);
	return true;
}

bool take_any_case(char **at, const char *text)
{
	*at += strspn(*at, BLANKS);
	if (strncasecmp(*at, text, strlen(text)) != 0)
		return false;
	*at += strlen(text);
	return true;
}

bool take_number(char **at, int base, uint64_t *number)
{
	char *start = *at + strspn(*at, BLANKS);

	if (!isxdigit((unsigned char)*start))
		return false;
	*number = strtoull(start, at, base);
	return *at != start;
}

bool take_port(char **at, uint8_t *port)
{
	uint64_t number;

	if (!take_number(at, 10, &number) || !number || number >= UINT8_MAX)
		return false;
	*port = (uint8_t)number;
	return true;
}

bool take_guid(char **at, uint64_t *guid)
{
	return take(at, "0x") && take_number(at, 16, guid) && *guid;
}

char *take_line(char **rest)
{
	char *line = *rest;

	if (!*line)
		return NULL;
	*rest += line_size(line);
	line[strcspn(line, "\r\n")] = '\0';
	return line;
}

size_t line_size(const char *text)
{
	size_t size = strcspn(text, "\r\n");

	size += text[size] == '\r';
	return size + (text[size] == '\n');
}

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
