/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/formats.h"

#include <string.h>
#include <strings.h>

#include "osmperfmgr/report/port_list.h"
#include "osmperfmgr/report/prometheus.h"
#include "osmperfmgr/util/text.h"

static const struct pm_format formats[PM_FORMATS] = {
	{ PM_FORMAT_TEXT, pm_format_text },
	{ PM_FORMAT_MACH, pm_format_mach },
	{ PM_FORMAT_JSON, pm_format_json },
	{ PM_FORMAT_CSV, pm_format_csv },
	{ PM_FORMAT_PROMETHEUS, pm_format_prometheus },
};

const struct pm_format *pm_format_find(const char *name, struct pm_error *error)
{
	char shown[PM_NAME_MAX + 1];

	for (size_t i = 0; i < PM_ARRAY_SIZE(formats); i++)
		if (!strcasecmp(name, pm_format_names[formats[i].id]))
			return &formats[i];
	pm_name_clean(shown, name);
	pm_fail(error, "unknown format \"%s\"; the formats are", shown);
	for (size_t i = 0; i < PM_ARRAY_SIZE(formats); i++) {
		size_t size = strlen(error->text);

		snprintf(error->text + size, sizeof(error->text) - size, "%s %s", i ? "," : "",
			 pm_format_names[formats[i].id]);
	}
	return NULL;
}
