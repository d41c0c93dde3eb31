/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/util/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int pm_text_fit(const char *text, size_t most)
{
	size_t size = strnlen(text, most);

	while (size && (text[size] & 0xc0) == 0x80)
		size--;
	return (int)size;
}

bool pm_fail(struct pm_error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->text, sizeof(error->text), format, arguments);
	va_end(arguments);
	error->text[pm_text_fit(error->text, sizeof(error->text) - 2)] = '\0';
	return false;
}

void pm_append(char *text, size_t size, const char *format, ...)
{
	size_t used = strlen(text);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text + used, size - used, format, arguments);
	va_end(arguments);
}
