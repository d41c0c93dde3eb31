/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The one rule, which every output follows: all is OK only when nothing needs a person.
 * docs/verdict.md has it as a table. "Now" is the DB's PM_STAT_TAKEN_MS.
 */
#ifndef OSMPERFMGR_HEALTH_VERDICT_H
#define OSMPERFMGR_HEALTH_VERDICT_H

#include "osmperfmgr/config/alert_kinds.h"
#include "osmperfmgr/health/view.h"

/* A monitoring plugin's exit codes. */
enum pm_severity { PM_OK, PM_WARNING, PM_CRITICAL, PM_UNKNOWN };

/* "ok", "warning", "critical", "unknown". */
const char *pm_severity_name(enum pm_severity severity);

/* Of the worst of these alerts. */
enum pm_severity pm_severity_of(pm_set alerts);

/* For a reader's DB: finds the cluster, expires old growth, and adds what edition 0 lacks. */
void pm_verdict_prepare(struct pm_db *db);

/* Sets of enum pm_alert. An alert is in one or the other. */
struct pm_port_verdict {
	pm_set active, silenced;
};

/* With the node's own alerts, at the one port that stands for it. */
struct pm_port_verdict pm_judge_port(const struct pm_db *db, const struct pm_node *node,
				     const struct pm_port *port);

/* A cabled port that needs a person although no alert says so. */
enum pm_port_trouble { PM_PORT_FINE, PM_PORT_STALE, PM_PORT_INACTIVE };

/* Silenced or not. A silence of silent_node covers the first, and one of link_down the second. */
enum pm_port_trouble pm_port_trouble(const struct pm_db *db, const struct pm_node *node,
				     const struct pm_port *port);
bool pm_trouble_silenced(const struct pm_db *db, const struct pm_node *node,
			 const struct pm_port *port, enum pm_port_trouble trouble);

struct pm_active_alert {
	const struct pm_node *node; /* both NULL for PM_ALERT_MANAGER_PROBLEM */
	const struct pm_port *port;
	uint64_t value;	  /* see pm_alert_value() */
	int64_t since_ms; /* 0 if unknown */
	uint8_t id;	  /* enum pm_alert */
	uint8_t subject;  /* of the manager's problem: enum pm_subject */
	uint8_t urgency;  /* the first key of the order */
	bool silenced;
};

/* What the alert counts: docs/verdict.md has the list. */
uint64_t pm_alert_value(const struct pm_db *db, const struct pm_node *node,
			const struct pm_port *port, uint32_t alert);

struct pm_judgement {
	enum pm_severity severity;
	const char *unknown; /* why the manager cannot tell, or NULL */
	uint32_t active, silenced;
	uint32_t polled, stale, inactive; /* cabled ports; the last two if not silenced */
	uint32_t down;			  /* cables of the chosen hosts that are not up */
	char down_hosts[200];		  /* those hosts, as a hostlist */
	struct pm_active_alert *alerts;	  /* worst first, and the silenced last; to be freed */
};

/*
 * On what pm_choose() gave, or for NULL on the whole fabric and the manager. False if memory is
 * short. "unknown" is the reader's own reason to doubt the DB, or NULL.
 */
bool pm_judge(struct pm_judgement *verdict, const struct pm_db *db, const uint8_t *chosen,
	      const char *unknown);

/* What the manager has problems with: a set of enum pm_subject. */
pm_set pm_problem_subjects(const struct pm_db *db);

/* Why no counters are coming, or NULL. */
const char *pm_why_not_sweeping(const struct pm_db *db);

#endif
