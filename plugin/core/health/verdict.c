/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/verdict.h"

#include <stdio.h>
#include <stdlib.h>

#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/fabric/cluster.h"
#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/health/alerts.h"
#include "osmperfmgr/health/silences.h"
#include "osmperfmgr/util/hostlist_format.h"
#include "outage.h"

const char *pm_severity_name(enum pm_severity severity)
{
	static const char *const names[] = { "ok", "warning", "critical", "unknown" };

	return names[severity];
}

enum pm_severity pm_severity_of(pm_set alerts)
{
	PM_FOR_EACH_BIT(alert, alerts)
		if (!pm_alert_kinds[alert].warning)
			return PM_CRITICAL;
	return alerts ? PM_WARNING : PM_OK;
}

static uint64_t cables_in_switch_errors(const struct pm_db *db, const struct pm_node *node,
					const uint8_t *chosen)
{
	uint64_t cables = 0;

	PM_FOR_EACH_PORT(port, db, node)
		cables += pm_cells_get(port->cells, PM_CELL_SWITCH_ERRORS, 0) &&
			  (!chosen || chosen[port - db->ports]);
	return cables;
}

static uint64_t adapters_off_rail(const struct pm_db *db, const struct pm_node *node)
{
	uint64_t adapters = 0;

	PM_FOR_EACH_ADAPTER(adapter, db, node)
		adapters += pm_place(db, adapter).off_rail;
	return adapters;
}

uint64_t pm_alert_value(const struct pm_db *db, const struct pm_node *node,
			const struct pm_port *port, uint32_t alert)
{
	switch (alert) {
	case PM_ALERT_FLAPS:
		return pm_cable_flaps(db, port);
	case PM_ALERT_DEGRADED:
		return port->link.lanes;
	case PM_ALERT_SILENT:
		return node->unanswered_tries;
	case PM_ALERT_SWITCH_LOST:
		return pm_lost_with(db, node).hosts;
	case PM_ALERT_SWITCH_ERRORS:
		return cables_in_switch_errors(db, node, NULL);
	case PM_ALERT_ADAPTER_DOWN:
		return pm_host_cables(db, node).up;
	case PM_ALERT_WRONG_RAIL:
		return adapters_off_rail(db, node);
	case PM_ALERT_UNSTABLE:
		return pm_flaps_in_a_day(port);
	case PM_ALERT_COUNTER_STUCK:
		return pm_set_count(pm_port_full(db, port));
	default:
		return pm_alert_kinds[alert].counts ?
			       pm_recent_growth(port, pm_alert_kinds[alert].counter) :
			       1;
	}
}

struct pm_port_verdict pm_judge_port(const struct pm_db *db, const struct pm_node *node,
				     const struct pm_port *port)
{
	pm_set alerts = pm_port_present_alerts(db, port), silenced = 0;

	if (node->flags & PM_NODE_ALERT && port == pm_alert_port_of(db, node))
		alerts |= PM_BIT(PM_ALERT_SILENT);
	if (alerts & PM_NODE_ALERTS)
		silenced |= PM_NODE_ALERTS & pm_node_silenced(db, node);
	if (alerts & ~PM_NODE_ALERTS)
		silenced |= ~PM_NODE_ALERTS & pm_port_silenced(db, node, port);
	return (struct pm_port_verdict){ alerts & ~silenced, alerts & silenced };
}

static bool is_polled(const struct pm_node *node, const struct pm_port *port)
{
	return port->flags & PM_PORT_LINKED && !(node->flags & (PM_NODE_ABSENT | PM_NODE_IGNORED));
}

enum pm_port_trouble pm_port_trouble(const struct pm_db *db, const struct pm_node *node,
				     const struct pm_port *port)
{
	if (!is_polled(node, port))
		return PM_PORT_FINE;
	if (pm_port_overdue(db, node, port))
		return pm_node_is_internal(db, node) ? PM_PORT_FINE : PM_PORT_STALE;
	/* A link that has just come up waits for the SM. */
	return port->link.state == PM_LINK_ACTIVE || pm_port_noted(port, PM_NOTE_UNREAD) ||
			       pm_link_to_internal_node(db, node, port) ?
		       PM_PORT_FINE :
		       PM_PORT_INACTIVE;
}

bool pm_trouble_silenced(const struct pm_db *db, const struct pm_node *node,
			 const struct pm_port *port, enum pm_port_trouble trouble)
{
	return pm_port_silenced(db, node, port) &
	       PM_BIT(trouble == PM_PORT_STALE ? PM_ALERT_SILENT : PM_ALERT_LINK_DOWN);
}

pm_set pm_problem_subjects(const struct pm_db *db)
{
	pm_set subjects = 0;

	for (uint32_t subject = 0; subject < PM_SUBJECTS; subject++)
		subjects |= db->stat[PM_STAT_PROBLEM_MS + subject] ? PM_BIT(subject) : 0;
	return subjects;
}

void pm_verdict_prepare(struct pm_db *db)
{
	pm_cluster_update(db);
	if (db->stat[PM_STAT_EDITION] < PM_EDITION_OF_LOSSES)
		pm_alerts_complete(db);
	pm_recent_expire_all(db, (int64_t)db->stat[PM_STAT_TAKEN_MS]);
}

const char *pm_why_not_sweeping(const struct pm_db *db)
{
	if (!db->stat[PM_STAT_ENABLED])
		return "the manager is disabled";
	if (!db->stat[PM_STAT_BOUND])
		return "the manager is not bound to its port";
	return db->stat[PM_STAT_SWEEPS] ? NULL : "the manager has not finished a sweep";
}

struct tally {
	struct pm_judgement *verdict;
	const struct pm_db *db;
	const uint8_t *chosen;
	uint32_t room;
	pm_set active; /* kinds */
	bool any_fresh, failed;
	const char *down_names[256]; /* the first of the adapters with a cable down */
	uint32_t down_count;
};

/* Among equals, what is lost comes before what is in error. */
static uint32_t urgency(const struct pm_active_alert *alert)
{
	const struct pm_alert_kind *kind = &pm_alert_kinds[alert->id];
	bool lost = alert->id == PM_ALERT_SWITCH_LOST || alert->id == PM_ALERT_LINK_DOWN ||
		    alert->id == PM_ALERT_NO_MASTER || alert->id == PM_ALERT_SWITCH_ERRORS;
	bool physical = kind->counts && PM_BIT(kind->counter) & PM_PHYSICAL_SET;

	return 8U * !alert->silenced + 4U * !kind->warning + 2U * (lost || !alert->node) + physical;
}

static void add_alert(struct tally *tally, struct pm_active_alert alert)
{
	struct pm_judgement *verdict = tally->verdict;
	uint32_t count = verdict->active + verdict->silenced;

	if (count == tally->room) {
		struct pm_active_alert *more =
			reallocarray(verdict->alerts, 2 * (size_t)count + 16, sizeof(*more));

		tally->failed |= !more;
		if (!more)
			return;
		verdict->alerts = more;
		tally->room = 2 * count + 16;
	}
	alert.urgency = (uint8_t)urgency(&alert);
	verdict->alerts[count] = alert;
	verdict->active += !alert.silenced;
	verdict->silenced += alert.silenced;
	tally->active |= alert.silenced ? 0 : PM_BIT(alert.id);
}

/* Whoever asks about a host must hear that its switch is lost. */
static bool outage_chosen(struct tally *tally, const struct pm_node *node)
{
	const struct pm_db *db = tally->db;
	struct pm_outage outage;
	bool chosen = false;

	if (!pm_outage_open(&outage, db)) {
		tally->failed = true;
		return false;
	}
	pm_outage_gather(&outage, db, node);
	for (uint32_t i = 0; i < outage.count; i++)
		PM_FOR_EACH_PORT(port, db, &db->nodes[outage.nodes[i]])
			chosen |= tally->chosen[port - db->ports];
	pm_outage_close(&outage);
	return chosen;
}

static bool alert_chosen(struct tally *tally, const struct pm_node *node,
			 const struct pm_port *port, uint32_t alert)
{
	if (tally->chosen && alert == PM_ALERT_SWITCH_ERRORS)
		return cables_in_switch_errors(tally->db, node, tally->chosen);
	if (tally->chosen && alert == PM_ALERT_SWITCH_ALARM)
		return tally->chosen[port - tally->db->ports] & PM_CHOSEN_NODE;
	if (!tally->chosen || tally->chosen[port - tally->db->ports])
		return true;
	if (alert == PM_ALERT_SILENT)
		PM_FOR_EACH_PORT(each, tally->db, node)
			if (tally->chosen[each - tally->db->ports])
				return true;
	return alert == PM_ALERT_SWITCH_LOST && outage_chosen(tally, node);
}

static void add_alerts(struct tally *tally, const struct pm_node *node, const struct pm_port *port)
{
	struct pm_port_verdict found = pm_judge_port(tally->db, node, port);

	PM_FOR_EACH_BIT(id, found.active | found.silenced) {
		int64_t since_s = id == PM_ALERT_SWITCH_LOST ?
					  node->left_s :
					  pm_port_when(port, PM_CELL_ALERT_SINCE, (uint8_t)id);

		if (alert_chosen(tally, node, port, id))
			add_alert(tally, (struct pm_active_alert){
						 .node = node,
						 .port = port,
						 .value = pm_alert_value(tally->db, node, port, id),
						 .since_ms = since_s * 1000,
						 .id = (uint8_t)id,
						 .silenced = found.silenced & PM_BIT(id) });
	}
}

static void count_trouble(struct tally *tally, const struct pm_node *node,
			  const struct pm_port *port)
{
	const struct pm_db *db = tally->db;
	struct pm_judgement *verdict = tally->verdict;
	enum pm_port_trouble trouble = pm_port_trouble(db, node, port);

	tally->any_fresh |= trouble != PM_PORT_STALE && !pm_port_noted(port, PM_NOTE_UNREAD);
	if (tally->chosen && !tally->chosen[port - db->ports])
		return;
	verdict->polled++;
	if (trouble == PM_PORT_FINE || pm_trouble_silenced(db, node, port, trouble))
		return;
	verdict->stale += trouble == PM_PORT_STALE;
	verdict->inactive += trouble == PM_PORT_INACTIVE;
}

/* A host that is off pages nobody, but whoever asks about it must not hear OK. */
static void count_down_cables(struct tally *tally, const struct pm_node *node)
{
	const struct pm_db *db = tally->db;
	struct pm_judgement *verdict = tally->verdict;
	uint32_t down = 0;
	bool asked = false;

	PM_FOR_EACH_PORT(port, db, node) {
		if (!(tally->chosen[port - db->ports] & (PM_CHOSEN_NODE | PM_CHOSEN_PORT)))
			continue;
		asked = true;
		down += pm_port_far_end(db, port) &&
			(!(port->flags & PM_PORT_LINKED) || port->link.state != PM_LINK_ACTIVE);
	}
	if (!asked || !pm_node_is_adapter(db, node))
		return;
	/* It is off even if its cables have been forgotten. */
	if (!down && node->flags & PM_NODE_ABSENT && !pm_host_cables(db, node).expected)
		down = 1;
	verdict->down += down;
	if (down && tally->down_count < PM_ARRAY_SIZE(tally->down_names))
		tally->down_names[tally->down_count++] = pm_node_name(db, node);
}

static int worst_first(const void *left, const void *right)
{
	const struct pm_active_alert *a = left, *b = right;

	if (a->urgency != b->urgency)
		return a->urgency > b->urgency ? -1 : 1;
	if (a->value != b->value)
		return a->value > b->value ? -1 : 1;
	if (a->port != b->port)
		return (uintptr_t)a->port < (uintptr_t)b->port ? -1 : 1;
	return a->id != b->id ? a->id - b->id : a->subject - b->subject;
}

bool pm_judge(struct pm_judgement *verdict, const struct pm_db *db, const uint8_t *chosen,
	      const char *unknown)
{
	struct tally tally = { .verdict = verdict, .db = db, .chosen = chosen };

	*verdict = (struct pm_judgement){ .unknown = unknown ? unknown : pm_why_not_sweeping(db) };
	PM_FOR_EACH_BIT(subject, chosen ? 0 : pm_problem_subjects(db))
		add_alert(&tally,
			  (struct pm_active_alert){
				  .id = PM_ALERT_MANAGER_PROBLEM,
				  .value = 1,
				  .since_ms = (int64_t)db->stat[PM_STAT_PROBLEM_MS + subject],
				  .subject = (uint8_t)subject });
	PM_FOR_EACH_NODE(node, db) {
		if (chosen)
			count_down_cables(&tally, node);
		PM_FOR_EACH_PORT(port, db, node) {
			add_alerts(&tally, node, port);
			if (is_polled(node, port))
				count_trouble(&tally, node, port);
		}
	}
	if (tally.failed) {
		free(verdict->alerts);
		return false;
	}
	if (verdict->alerts)
		qsort(verdict->alerts, verdict->active + verdict->silenced,
		      sizeof(*verdict->alerts), worst_first);
	if (!verdict->unknown && !tally.any_fresh)
		verdict->unknown = "no port has fresh counters";
	pm_hostlist_compress(verdict->down_hosts, sizeof(verdict->down_hosts), tally.down_names,
			     tally.down_count);
	if (!verdict->unknown && !verdict->polled && !verdict->alerts)
		verdict->unknown = "no cable is up there";
	verdict->severity = pm_severity_of(tally.active);
	if (verdict->unknown && verdict->severity != PM_CRITICAL)
		verdict->severity = PM_UNKNOWN;
	else if (verdict->severity == PM_OK &&
		 (verdict->stale || verdict->inactive || verdict->down))
		verdict->severity = PM_WARNING;
	return true;
}
