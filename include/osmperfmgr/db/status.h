/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The manager's own figures. They travel with the DB, so every snapshot has them. */
#ifndef OSMPERFMGR_DB_STATUS_H
#define OSMPERFMGR_DB_STATUS_H

#include "osmperfmgr/util/base.h"

/* What a lasting problem of the manager is about. These numbers are in state files. */
enum pm_subject {
	PM_SUBJECT_OTHER,
	PM_SUBJECT_BINDING,
	PM_SUBJECT_LOCAL_PORT,
	PM_SUBJECT_SWEEP,
	PM_SUBJECT_TOPOLOGY,
	PM_SUBJECT_STATE,
	PM_SUBJECT_INHERIT,
	PM_SUBJECT_DUMP,
	PM_SUBJECT_DISCOVERY,
	PM_SUBJECT_LID_CHECK,
	PM_SUBJECT_SOCKET,
	PM_SUBJECT_SETTINGS,
	PM_SUBJECT_JOURNAL,
	PM_SUBJECT_REGISTERS,
	PM_SUBJECTS = 16 /* with room for later ones */
};

/* These numbers are in state files, so new figures go at the end. */
enum pm_stat_id {
	PM_STAT_TAKEN_MS,   /* wall clock: the "now" of a snapshot */
	PM_STAT_PORT_GUID,  /* of the manager */
	PM_STAT_CLEARED_MS, /* wall clock of the last clear_counters; 0 if never */
	PM_STAT_ENABLED,
	PM_STAT_BOUND,
	PM_STAT_ROLE, /* enum pm_role */
	PM_STAT_PERIOD_MS,
	PM_STAT_ALERT_WINDOW_MS,
	PM_STAT_HIDE_ABSENT, /* perfmgr_rm_nodes */
	PM_STAT_SWEEPS,
	PM_STAT_SWEEP_US,     /* how long the last one took */
	PM_STAT_SWEEP_END_MS, /* wall clock */
	PM_STAT_OVERRUNS,
	PM_STAT_NODES,
	PM_STAT_SILENT_NODES,
	PM_STAT_PORTS,
	PM_STAT_STALE_PORTS,
	PM_STAT_LOWER_BOUNDS, /* totals, not ports */
	PM_STAT_ALERTS,
	PM_STAT_MADS,
	PM_STAT_FAILURES, /* requests with no usable answer, timeouts among them */
	PM_STAT_TIMEOUTS,
	PM_STAT_CLEARS, /* Sets sent */
	PM_STAT_DB_BYTES,
	PM_STAT_SAVES,
	PM_STAT_SAVE_FAILURES,
	PM_STAT_DISCOVERIES,
	PM_STAT_DISCOVERY_FAILURES,
	PM_STAT_LOCK_HOLD_US, /* the longest hold of opensm's lock */
	PM_STAT_CLEAR_ID,     /* orders runs of clear_counters, whatever the clock has done since */
	PM_STAT_HARDWARE_CLEAR_MS, /* wall clock at which we last planned or sent a Set */
	PM_STAT_EDITION,	   /* PM_EDITION of the manager; 0 for release 1.0.0 */
	PM_STAT_SILENCED_ALERTS,   /* which are not among PM_STAT_ALERTS */
	PM_STAT_PROBLEM_MS, /* per subject: wall clock at which its problem began; 0 if none */
	PM_STAT_LAST_PROBLEM_MS = PM_STAT_PROBLEM_MS + PM_SUBJECTS - 1,
	/* Edition 3 had two figures here. */
	PM_STAT_OUTSIDE_CLEARS = PM_STAT_LAST_PROBLEM_MS + 3, /* of a port, by another tool */
	PM_STAT_COUNTS_FROM_MS, /* of the oldest reading in any total; 0 if none since a clear */
	PM_STAT_VERSION,	/* of the manager, as pm_version_number() gives it; 0 before 1.2 */
	PM_STAT_MASTER_SM,	/* the port GUID of the master, or 0 */
	PM_STAT_STANDBY_SMS,
	PM_STAT_MASTERLESS_MS, /* wall clock since which no SM has been master; 0 while one is */
	PM_STAT_INHERITED_MS,  /* when the last file that we inherited had been written */
	PM_STAT_ROUTES_MS, /* wall clock of the last change of the routes; 0 if they are unknown */
	PM_STATS
};

/* Rises when a reader may rely on cells or figures that earlier managers did not write. */
#define PM_EDITION 4

/* The first in which the manager itself alerts on lost switches, cables down and full counters. */
#define PM_EDITION_OF_LOSSES 2

/* What opensm is in the subnet. These numbers are in state files. */
enum pm_role { PM_ROLE_STARTING, PM_ROLE_MASTER, PM_ROLE_STANDBY, PM_ROLE_INACTIVE };

enum pm_stat_type {
	PM_AS_NUMBER,
	PM_AS_BOOLEAN,
	PM_AS_GUID,
	PM_AS_ROLE,
	PM_AS_VERSION,
	PM_AS_TIME, /* wall clock, in ms */
	PM_AS_MS,
	PM_AS_US,
	PM_AS_BYTES,
};

struct pm_stat {
	const char *name;  /* JSON key; NULL for a figure that only the manager needs */
	const char *label; /* in the status text; NULL if it is not there */
	uint8_t type;	   /* enum pm_stat_type */
};

extern const struct pm_stat pm_stats[PM_STATS];

/* "1.2.0" as a figure, and back. The text is "" for 0. */
uint64_t pm_version_number(const char *text);

struct pm_version_text {
	char text[24];
};

struct pm_version_text pm_version_text(uint64_t number);

const char *pm_role_name(uint64_t role);
const char *pm_subject_name(uint32_t subject);

#endif
