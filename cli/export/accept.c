/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "accept.h"

#include <string.h>
#include <strings.h>

bool accepts_gzip(const char *header)
{
	while (header && *header) {
		const char *item = header + strspn(header, ", \t");
		size_t length = strcspn(item, ",");

		header = item + length;
		if (strcspn(item, ",; \t") == strlen("gzip") && !strncasecmp(item, "gzip", 4)) {
			const char *weight = memchr(item, '=', length);

			return !weight || weight + strcspn(weight, "123456789") < header;
		}
	}
	return false;
}
