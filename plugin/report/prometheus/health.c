/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The series about the manager itself. */
#include "families.h"
#include "osmperfmgr/health/figures.h"
#include "osmperfmgr/health/verdict.h"

static const struct figure {
	uint8_t stat; /* enum pm_stat_id */
	const char *name;
	const char *help;
} figures[] = {
	{ PM_STAT_ENABLED, "enabled", "1 if the manager is enabled." },
	{ PM_STAT_BOUND, "bound", "1 if the manager has its port open." },
	{ PM_STAT_SWEEPS, "sweeps_total", "Sweeps that have ended." },
	{ PM_STAT_OVERRUNS, "sweep_overruns_total", "Sweeps that outlasted the period." },
	{ PM_STAT_PERIOD_MS, "sweep_period_seconds", "The time between sweeps." },
	{ PM_STAT_SWEEP_US, "sweep_duration_seconds", "How long the last sweep took." },
	{ PM_STAT_SWEEP_END_MS, "last_sweep_timestamp_seconds", "When the last sweep ended." },
	{ PM_STAT_CLEARED_MS, "last_clear_timestamp_seconds", "When clear_counters last ran." },
	{ PM_STAT_MADS, "mads_total", "Requests sent." },
	{ PM_STAT_FAILURES, "mad_failures_total", "Requests with no usable answer." },
	{ PM_STAT_TIMEOUTS, "mad_timeouts_total", "Requests with no answer at all." },
	{ PM_STAT_CLEARS, "hardware_clears_total", "Requests to clear a hardware counter." },
	{ PM_STAT_NODES, "nodes", "Nodes that the manager lists." },
	{ PM_STAT_SILENT_NODES, "silent_nodes", "Nodes that do not answer." },
	{ PM_STAT_PORTS, "ports", "Ports that the manager lists." },
	{ PM_STAT_STALE_PORTS, "stale_ports", "Ports whose reading is overdue." },
	{ PM_STAT_LOWER_BOUNDS, "lower_bounds", "Totals that may be too low." },
	{ PM_STAT_ALERTS, "alerts", "The manager's active alerts." },
	{ PM_STAT_SILENCED_ALERTS, "silenced_alerts",
	  "Alerts that a silence keeps from counting." },
	{ PM_STAT_DB_BYTES, "db_bytes", "Memory that the totals take." },
	{ PM_STAT_SAVES, "state_saves_total", "Writes of the state file." },
	{ PM_STAT_SAVE_FAILURES, "state_save_failures_total", "Failed writes of the state file." },
	{ PM_STAT_DISCOVERIES, "discoveries_total", "Discoveries of the fabric off the master." },
	{ PM_STAT_DISCOVERY_FAILURES, "discovery_failures_total", "Discoveries that failed." },
	{ PM_STAT_LOCK_HOLD_US, "longest_lock_hold_seconds", "The longest hold of opensm's lock." },
};

static struct pm_writer name_family(FILE *out, const char *name, const char *help)
{
	struct pm_writer writer = { .out = out };

	snprintf(writer.name, sizeof(writer.name), "osmperfmgr_%s", name);
	snprintf(writer.help, sizeof(writer.help), "%s", help);
	return writer;
}

static struct pm_writer begin(FILE *out, const char *name, const char *help)
{
	struct pm_writer writer = name_family(out, name, help);

	pm_write_begin(&writer);
	return writer;
}

/* Prometheus counts time in seconds. */
static uint32_t decimals_of(uint32_t stat)
{
	switch (pm_stats[stat].type) {
	case PM_AS_TIME:
	case PM_AS_MS:
		return 3;
	case PM_AS_US:
		return 6;
	default:
		return 0;
	}
}

void pm_metrics_write_health(FILE *out, const struct pm_db *db)
{
	struct pm_writer writer = begin(out, "up", "1 if the manager answers and is sweeping.");

	pm_write_value(&writer, db && !pm_why_not_sweeping(db));
	if (!db)
		return;

	writer = begin(out, "info", "The manager's port, version and role in the subnet.");
	pm_write_guid_label(&writer, "guid", db->stat[PM_STAT_PORT_GUID]);
	pm_write_text_label(&writer, "role", pm_role_name(db->stat[PM_STAT_ROLE]));
	pm_write_text_label(&writer, "version",
			    db->stat[PM_STAT_VERSION] ?
				    pm_version_text(db->stat[PM_STAT_VERSION]).text :
				    PACKAGE_VERSION);
	pm_write_value(&writer, 1);

	uint64_t stat[PM_STATS];

	pm_figures(db, stat);
	for (const struct figure *at = figures; at != figures + PM_ARRAY_SIZE(figures); at++) {
		writer = begin(out, at->name, at->help);
		pm_write_fixed(&writer, stat[at->stat], decimals_of(at->stat));
	}

	writer = name_family(out, "manager_problem",
			     "There while the manager has a problem of its own.");
	PM_FOR_EACH_BIT(subject, pm_problem_subjects(db)) {
		pm_write_begin(&writer);
		pm_write_text_label(&writer, "subject", pm_subject_name(subject));
		pm_write_value(&writer, 1);
	}
}
