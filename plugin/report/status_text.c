/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/status_text.h"
#include "osmperfmgr/health/subnet_managers.h"

#include <inttypes.h>
#include <stdarg.h>

void pm_status_line(FILE *out, const char *label, const char *format, ...)
{
	va_list arguments;

	fprintf(out, "%-28s : ", label);
	va_start(arguments, format);
	vfprintf(out, format, arguments);
	va_end(arguments);
	fputc('\n', out);
}

static void write_stat(FILE *out, const struct pm_stat *stat, uint64_t value)
{
	switch (stat->type) {
	case PM_AS_BOOLEAN:
		pm_status_line(out, stat->label, "%s", value ? "TRUE" : "FALSE");
		break;
	case PM_AS_GUID:
		pm_status_line(out, stat->label, "0x%016" PRIx64, value);
		break;
	case PM_AS_ROLE:
		pm_status_line(out, stat->label, "%s", pm_role_name(value));
		break;
	case PM_AS_VERSION:
		pm_status_line(out, stat->label, "%s",
			       value ? pm_version_text(value).text : "unknown");
		break;
	case PM_AS_US:
		pm_status_line(out, stat->label, "%.3f ms", (double)value / 1000);
		break;
	case PM_AS_BYTES:
		pm_status_line(out, stat->label, "%" PRIu64 " bytes", value);
		break;
	default:
		pm_status_line(out, stat->label, "%" PRIu64, value);
	}
}

void pm_status_write(FILE *out, const uint64_t stat[PM_STATS])
{
	for (uint32_t id = 0; id < PM_STATS; id++)
		if (pm_stats[id].label)
			write_stat(out, &pm_stats[id], stat[id]);
}

void pm_status_write_sms(FILE *out, const struct pm_db *db)
{
	struct pm_sm sm;

	PM_FOR_EACH_NODE(node, db)
		PM_FOR_EACH_PORT(port, db, node)
			if (pm_sm_at(port, &sm))
				pm_status_line(out, "subnet manager",
					       "%s, priority %u, port 0x%016" PRIx64 " of %s",
					       pm_sm_state_name(sm), sm.priority,
					       pm_port_guid(node, port), pm_node_name(db, node));
}
