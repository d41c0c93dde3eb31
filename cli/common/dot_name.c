/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "dot_name.h"

#include "osmperfmgr/report/fit.h"

/* Inside quotes, Graphviz still reads backslash escapes and HTML entities. */
void dot_put_name(FILE *out, const char *name, uint32_t width)
{
	struct pm_short_text fitted = pm_fit_name(name, width);

	for (const char *at = fitted.text; *at; at++) {
		if (*at == '"' || *at == '\\')
			fputc('\\', out);
		fputc(*at, out);
		if (*at == '&')
			fputs("amp;", out);
	}
}
