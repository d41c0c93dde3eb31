/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/status.h"
#include <stdio.h>
#include <stdlib.h>

const struct pm_stat pm_stats[PM_STATS] = {
	[PM_STAT_TAKEN_MS] = { "time_ms", NULL, PM_AS_TIME },
	[PM_STAT_PORT_GUID] = { "port_guid", "port GUID", PM_AS_GUID },
	[PM_STAT_CLEARED_MS] = { "cleared_ms", NULL, PM_AS_TIME },
	[PM_STAT_ENABLED] = { "enabled", NULL, PM_AS_BOOLEAN },
	[PM_STAT_BOUND] = { "bound", "bound", PM_AS_BOOLEAN },
	[PM_STAT_ROLE] = { "role", "role", PM_AS_ROLE },
	[PM_STAT_PERIOD_MS] = { "sweep_time_ms", NULL, PM_AS_MS },
	[PM_STAT_ALERT_WINDOW_MS] = { "alert_window_ms", NULL, PM_AS_MS },
	[PM_STAT_HIDE_ABSENT] = { "rm_nodes", NULL, PM_AS_BOOLEAN },
	[PM_STAT_SWEEPS] = { "sweeps", "sweeps done", PM_AS_NUMBER },
	[PM_STAT_SWEEP_US] = { "last_sweep_us", "last sweep took", PM_AS_US },
	[PM_STAT_SWEEP_END_MS] = { "last_sweep_end_ms", NULL, PM_AS_TIME },
	[PM_STAT_OVERRUNS] = { "overruns", "overruns", PM_AS_NUMBER },
	[PM_STAT_NODES] = { "nodes", "nodes", PM_AS_NUMBER },
	[PM_STAT_SILENT_NODES] = { "silent_nodes", "silent nodes", PM_AS_NUMBER },
	[PM_STAT_PORTS] = { "ports", "ports", PM_AS_NUMBER },
	[PM_STAT_STALE_PORTS] = { "stale_ports", "stale ports", PM_AS_NUMBER },
	[PM_STAT_LOWER_BOUNDS] = { "lower_bounds", "lower bounds", PM_AS_NUMBER },
	[PM_STAT_ALERTS] = { "alerts", "active alerts", PM_AS_NUMBER },
	[PM_STAT_MADS] = { "mads", "MADs sent", PM_AS_NUMBER },
	[PM_STAT_FAILURES] = { "failures", "failures", PM_AS_NUMBER },
	[PM_STAT_TIMEOUTS] = { "timeouts", "timeouts", PM_AS_NUMBER },
	[PM_STAT_CLEARS] = { "clears", "clears sent", PM_AS_NUMBER },
	[PM_STAT_DB_BYTES] = { "db_bytes", "DB size", PM_AS_BYTES },
	[PM_STAT_SAVES] = { "saves", "state saves", PM_AS_NUMBER },
	[PM_STAT_SAVE_FAILURES] = { "save_failures", "failed state saves", PM_AS_NUMBER },
	[PM_STAT_DISCOVERIES] = { "discoveries", "discoveries", PM_AS_NUMBER },
	[PM_STAT_DISCOVERY_FAILURES] = { "discovery_failures", "failed discoveries", PM_AS_NUMBER },
	[PM_STAT_LOCK_HOLD_US] = { "longest_lock_hold_us", "longest hold of SM lock", PM_AS_US },
	[PM_STAT_CLEAR_ID] = { NULL, NULL, PM_AS_MS },
	[PM_STAT_HARDWARE_CLEAR_MS] = { NULL, NULL, PM_AS_TIME },
	[PM_STAT_EDITION] = { NULL, NULL, PM_AS_NUMBER },
	[PM_STAT_SILENCED_ALERTS] = { "silenced_alerts", "silenced alerts", PM_AS_NUMBER },
	[PM_STAT_OUTSIDE_CLEARS] = { "outside_clears", "clears by another tool", PM_AS_NUMBER },
	[PM_STAT_COUNTS_FROM_MS] = { NULL, NULL, PM_AS_TIME },
	[PM_STAT_VERSION] = { "version", "version", PM_AS_VERSION },
	[PM_STAT_MASTER_SM] = { "master_sm", NULL, PM_AS_GUID },
	[PM_STAT_STANDBY_SMS] = { "standby_sms", NULL, PM_AS_NUMBER },
	[PM_STAT_ROUTES_MS] = { "routes_changed_ms", NULL, PM_AS_TIME },
	[PM_STAT_INHERITED_MS] = { NULL, NULL, PM_AS_MS },
	[PM_STAT_MASTERLESS_MS] = { NULL, NULL, PM_AS_TIME },
};

uint64_t pm_version_number(const char *text)
{
	uint64_t number = 0;
	char *end;

	for (uint32_t part = 0; part < 3; part++, text = end + (*end == '.'))
		number = number << 16 | (uint16_t)strtoul(text, &end, 10);
	return number;
}

struct pm_version_text pm_version_text(uint64_t number)
{
	struct pm_version_text version = { "" };

	if (number)
		snprintf(version.text, sizeof(version.text), "%u.%u.%u", (uint16_t)(number >> 32),
			 (uint16_t)(number >> 16), (uint16_t)number);
	return version;
}

const char *pm_role_name(uint64_t role)
{
	static const char *const names[] = { "starting", "master", "standby", "inactive" };

	return role < PM_ARRAY_SIZE(names) ? names[role] : "unknown";
}

const char *pm_subject_name(uint32_t subject)
{
	static const char *const names[PM_SUBJECTS] = {
		[PM_SUBJECT_OTHER] = "manager",
		[PM_SUBJECT_BINDING] = "binding",
		[PM_SUBJECT_LOCAL_PORT] = "local port",
		[PM_SUBJECT_SWEEP] = "sweep",
		[PM_SUBJECT_TOPOLOGY] = "topology",
		[PM_SUBJECT_STATE] = "state file",
		[PM_SUBJECT_INHERIT] = "inherited state",
		[PM_SUBJECT_DUMP] = "periodic dump",
		[PM_SUBJECT_DISCOVERY] = "discovery",
		[PM_SUBJECT_LID_CHECK] = "LID check",
		[PM_SUBJECT_SOCKET] = "control socket",
		[PM_SUBJECT_SETTINGS] = "settings",
		[PM_SUBJECT_JOURNAL] = "journal",
		[PM_SUBJECT_REGISTERS] = "vendor registers",
	};

	return names[subject < PM_SUBJECTS && names[subject] ? subject : PM_SUBJECT_OTHER];
}
