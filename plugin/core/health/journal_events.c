/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/journal_events.h"

#include <inttypes.h>
#include <string.h>

#include "open_alerts.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/health/alert_text.h"
#include "osmperfmgr/health/silences.h"
#include "osmperfmgr/health/verdict.h"
#include "osmperfmgr/util/text.h"

/* Scripts rely on these names. Events that have none are not kept. */
static const char *const event_names[] = {
	[PM_EVENT_ALERT_RAISED] = PM_RAISED_EVENT,  [PM_EVENT_ALERT_CLEARED] = PM_CLEARED_EVENT,
	[PM_EVENT_LINK_DOWN] = PM_LINK_DOWN_EVENT,  [PM_EVENT_LINK_UP] = PM_LINK_UP_EVENT,
	[PM_EVENT_FORGOTTEN] = "forgotten",	    [PM_EVENT_NODE_REBOOTED] = PM_REBOOTED_EVENT,
	[PM_EVENT_NODE_REPLACED] = "node_replaced", [PM_EVENT_NODE_EXPIRED] = "forgotten",
	[PM_EVENT_RECABLED] = "recabled",	    [PM_EVENT_CABLE_REPLACED] = "cable_replaced",
	[PM_EVENT_DOWN_REASON] = "down_reason",
};

static const char *const action_names[] = {
	[PM_JOURNAL_CLEAR] = "counters_cleared",
	[PM_JOURNAL_SILENCE] = "silenced",
	[PM_JOURNAL_UNSILENCE] = "unsilenced",
};

/* Where and when something has happened. */
struct scene {
	struct pm_journal *journal;
	struct pm_db *db;
	int64_t wall_ms;
	const struct pm_node *node;
	struct pm_port *port; /* NULL if it is of no port */
};

static struct pm_journal_port end_at(const struct pm_db *db, const struct pm_node *node,
				     uint8_t number)
{
	return (struct pm_journal_port){ pm_node_name(db, node), pm_node_type_name(node->type),
					 node->guid, number };
}

static void add(const struct scene *at, struct pm_journal_entry *entry)
{
	const struct pm_db *db = at->db;

	entry->time_ms = (uint64_t)at->wall_ms;
	if (at->port)
		entry->end[0] = end_at(db, at->node, pm_port_number(db, at->node, at->port));
	if (at->port && at->port->peer != PM_NO_NODE)
		entry->end[1] = end_at(db, &db->nodes[at->port->peer], at->port->peer_number);
	pm_journal_add(at->journal, entry);
}

static struct pm_journal_entry alert_entry(uint32_t alert, bool raised)
{
	return (struct pm_journal_entry){
		.event = event_names[raised ? PM_EVENT_ALERT_RAISED : PM_EVENT_ALERT_CLEARED],
		.alert = pm_alert_name(alert),
		.severity = pm_severity_name(pm_severity_of(PM_BIT(alert))),
		.value = raised,
	};
}

static bool is_silenced(const struct scene *at, uint32_t alert)
{
	return pm_silenced_at(at->db, at->node, PM_BIT(alert) & PM_NODE_ALERTS ? NULL : at->port,
			      alert, at->wall_ms);
}

/* Adds an event of an alert's life, which the entry names. */
static void describe_alert(const struct scene *at, uint32_t alert, struct pm_journal_entry entry)
{
	char text[PM_LOG_LINE_SIZE];
	struct pm_port_view view;
	bool begins = strcmp(entry.event, PM_CLEARED_EVENT) != 0;

	pm_port_view(&view, at->db, at->node, at->port);
	pm_alert_describe(text, at->db, &view, alert);
	entry.description = text;
	entry.silenced = is_silenced(at, alert);
	entry.value = entry.value ? pm_alert_value(at->db, at->node, at->port, alert) : 0;
	add(at, &entry);

	/* The DB remembers this, so that the end of the silence is told even after a restart. */
	pm_set others =
		pm_cells_get(at->port->cells, PM_CELL_ALERTS, PM_ALERTS_SILENCED) & ~PM_BIT(alert);

	pm_cells_set(&at->port->cells, PM_CELL_ALERTS, PM_ALERTS_SILENCED,
		     others | (begins && entry.silenced ? PM_BIT(alert) : 0));
}

static void tell_alert(const struct scene *at, uint32_t alert, bool raised)
{
	describe_alert(at, alert, alert_entry(alert, raised));
}

static const struct pm_open_alert *open_alert(const struct scene *at, uint32_t alert)
{
	return pm_open_alert(pm_journal_open_alerts(at->journal), at->node->guid,
			     pm_port_number(at->db, at->node, at->port), alert);
}

/* After a kill, the state file may lack an alert that the journal has raised. */
static bool is_raised_already(const struct scene *at, uint32_t alert)
{
	const struct pm_open_alert *open = open_alert(at, alert);

	return open && !open->silenced;
}

static void review_silences(const struct scene *at, pm_set active)
{
	pm_set before = pm_cells_get(at->port->cells, PM_CELL_ALERTS, PM_ALERTS_SILENCED),
	       silenced = 0;

	/* Hooks ignore a silenced alert, so it is raised again when its silence ends. */
	PM_FOR_EACH_BIT(alert, active)
		if (is_silenced(at, alert))
			silenced |= PM_BIT(alert);
		else if (before & PM_BIT(alert))
			tell_alert(at, alert, true);
	if (silenced != before)
		pm_cells_set(&at->port->cells, PM_CELL_ALERTS, PM_ALERTS_SILENCED, silenced);
}

static void visit_ports(struct scene *at, void (*visit)(const struct scene *at, pm_set active))
{
	PM_FOR_EACH_NODE(node, at->db) {
		PM_FOR_EACH_PORT(port, at->db, node) {
			if (!port->cells && !(node->flags & PM_NODE_ALERT))
				continue;
			at->node = node;
			at->port = port;
			visit(at, pm_alerts_at(at->db, node, port));
		}
	}
}

/* Tells of the active alerts that came from a state file, if this journal does not know them. */
static void open_missing(const struct scene *at, pm_set active)
{
	PM_FOR_EACH_BIT(alert, active) {
		struct pm_journal_entry entry = alert_entry(alert, true);
		const struct pm_cell *since =
			pm_cells_find(at->port->cells, PM_CELL_ALERT_SINCE, (uint8_t)alert);
		uint64_t dropped_ms = pm_journal_dropped_ms(at->journal);

		if (open_alert(at, alert))
			continue;
		/* A journal that was full may have raised it, and dropped that event since. */
		if (since && (since->value == PM_RAISED_BY_OTHER_MANAGER ||
			      (dropped_ms && since->when <= dropped_ms / 1000))) {
			entry.event = "alert_inherited";
			entry.value = 0;
		}
		describe_alert(at, alert, entry);
	}
}

static bool is_active(const struct pm_db *db, const struct pm_node *node,
		      const struct pm_open_alert *open)
{
	PM_FOR_EACH_PORT(port, db, node)
		if ((PM_BIT(open->alert) & PM_NODE_ALERTS ||
		     pm_port_number(db, node, port) == open->number) &&
		    pm_alerts_at(db, node, port) & PM_BIT(open->alert))
			return true;
	return false;
}

static void close_if_over(struct scene *at, const struct pm_open_alert *open)
{
	struct pm_journal_entry entry = alert_entry(open->alert, false);
	char text[PM_LOG_LINE_SIZE];

	at->node = pm_db_find(at->db, open->guid);
	at->port = at->node ? pm_node_port(at->db, at->node, open->number) : NULL;
	if (at->port) {
		if (!is_active(at->db, at->node, open))
			tell_alert(at, open->alert, false);
		return;
	}
	snprintf(text, sizeof(text),
		 "%s : no longer known : node (NodeGUID: 0x%" PRIx64 ") : port %u", entry.alert,
		 open->guid, open->number);
	entry.description = text;
	entry.end[0] = (struct pm_journal_port){ .guid = open->guid, .number = open->number };
	add(at, &entry);
}

void pm_journal_match_alerts(struct pm_journal *journal, struct pm_db *db, int64_t wall_ms,
			     bool db_is_whole)
{
	struct scene at = { .journal = journal, .db = db, .wall_ms = wall_ms };
	struct pm_open_alert *open = TAILQ_FIRST(&pm_journal_open_alerts(journal)->list);

	for (struct pm_open_alert *next; open && db_is_whole; open = next) {
		next = TAILQ_NEXT(open, by_age);
		close_if_over(&at, open);
	}
	visit_ports(&at, open_missing);
}

/* Adds to the text where this end was cabled before, if it has moved. */
static void add_former_peer(char text[PM_LOG_LINE_SIZE], const struct pm_db *db,
			    const struct pm_node *node, const struct pm_port *port)
{
	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		const struct pm_cell *cell = &port->cells->cell[i];
		const struct pm_node *former =
			cell->kind == PM_CELL_FORMER_PEER ? pm_db_find(db, cell->value) : NULL;

		if (former)
			pm_append(text, PM_LOG_LINE_SIZE, " : \"%.*s\" was on \"%.*s\" port %u",
				  pm_text_fit(pm_node_name(db, node), 64), pm_node_name(db, node),
				  pm_text_fit(pm_node_name(db, former), 64),
				  pm_node_name(db, former), cell->id);
	}
}

void pm_journal_record(struct pm_journal *journal, struct pm_db *db, const struct pm_event *event)
{
	struct scene at = { .journal = journal, .db = db, .wall_ms = event->time.wall_ms };
	const char *name =
		event->type < PM_ARRAY_SIZE(event_names) ? event_names[event->type] : NULL;

	if (event->type == PM_EVENT_SWEEP_ENDED)
		visit_ports(&at, review_silences);
	if (!name)
		return;
	at.node = pm_db_find(db, event->guid);
	at.port = pm_node_port(db, at.node, event->number);
	if (event->type == PM_EVENT_ALERT_RAISED || event->type == PM_EVENT_ALERT_CLEARED) {
		bool raised = event->type == PM_EVENT_ALERT_RAISED;

		if (!raised || !is_raised_already(&at, event->alert))
			tell_alert(&at, event->alert, raised);
		return;
	}

	struct pm_cable_text cable = pm_cable_text(db, at.node, at.port, true);

	char text[PM_LOG_LINE_SIZE];

	snprintf(text, sizeof(text), "%s%s",
		 event->type == PM_EVENT_NODE_EXPIRED ?
			 "gone for longer than forget_after, so its totals are dropped : " :
			 "",
		 cable.text);
	if (event->type == PM_EVENT_CABLE_REPLACED || event->type == PM_EVENT_DOWN_REASON)
		snprintf(text, sizeof(text), "%s : %s", event->text, cable.text);
	if (event->type == PM_EVENT_RECABLED) {
		add_former_peer(text, db, &db->nodes[at.port->peer], pm_port_peer(db, at.port));
		add_former_peer(text, db, at.node, at.port);
	}
	add(&at, &(struct pm_journal_entry){ .event = name, .description = text });
}

/* A port that has never had a cable counts only if it was named itself. */
static bool stands_for_chosen_cable(const struct pm_db *db, const struct pm_node *node,
				    const struct pm_port *port, const uint8_t *chosen)
{
	uint8_t how = chosen[port - db->ports];

	if (how && pm_port_far_end(db, port))
		return pm_port_leads_cable(db, node, port);
	return how && pm_port_listed(port) && (port->peer != PM_NO_NODE || how & PM_CHOSEN_PORT);
}

static bool a_few_are_chosen(const struct pm_db *db, const uint8_t *chosen)
{
	uint32_t count = 0;

	PM_FOR_EACH_NODE(node, db)
		PM_FOR_EACH_PORT(port, db, node)
			count += stands_for_chosen_cable(db, node, port, chosen);
	return count && count <= PM_MOST_CABLES_TOLD;
}

static void tell_order(const struct scene *at, const struct pm_journal_order *order,
		       const char *place)
{
	const struct pm_silence *silence = order->silence;
	bool of_one = order->action != PM_JOURNAL_CLEAR && silence->alert != PM_EVERY_ALERT;
	const char *alerts = of_one ? pm_alert_name(silence->alert) : "every alert";
	char text[PM_LOG_LINE_SIZE];

	if (order->action == PM_JOURNAL_SILENCE)
		snprintf(text, sizeof(text), "%s : for %s%s%s : %s", alerts,
			 order->for_ms ? pm_duration_text(order->for_ms).text : "ever",
			 *silence->reason ? ", " : "", silence->reason, place);
	else if (order->action == PM_JOURNAL_UNSILENCE)
		snprintf(text, sizeof(text), "%s : %s", alerts, place);
	else
		snprintf(text, sizeof(text), "%s%s%s", silence->reason,
			 *silence->reason ? " : " : "", place);
	add(at, &(struct pm_journal_entry){ .event = action_names[order->action],
					    .alert = of_one ? alerts : NULL,
					    .description = text });
}

static void tell_order_by_cable(struct scene *at, const struct pm_journal_order *order)
{
	PM_FOR_EACH_NODE(node, at->db) {
		PM_FOR_EACH_PORT(port, at->db, node) {
			if (!stands_for_chosen_cable(at->db, node, port, order->chosen))
				continue;
			at->node = node;
			at->port = port;
			tell_order(at, order, pm_cable_text(at->db, node, port, true).text);
		}
	}
}

void pm_journal_record_order(struct pm_journal *journal, struct pm_db *db,
			     const struct pm_journal_order *order, int64_t wall_ms)
{
	struct scene at = { .journal = journal, .db = db, .wall_ms = wall_ms };

	if (order->action == PM_JOURNAL_NOTHING)
		return;
	if (order->chosen && a_few_are_chosen(db, order->chosen))
		tell_order_by_cable(&at, order);
	else
		tell_order(&at, order, order->pattern ? order->pattern : "the whole fabric");
	visit_ports(&at, review_silences);
}

void pm_journal_record_problem(struct pm_journal *journal, const char *subject, const char *text,
			       int64_t wall_ms)
{
	char line[PM_LOG_LINE_SIZE];
	struct pm_journal_entry entry = alert_entry(PM_ALERT_MANAGER_PROBLEM, text);

	if (text)
		snprintf(line, sizeof(line), "%s : %s: %s", entry.alert, subject, text);
	else
		snprintf(line, sizeof(line), "%s : none is left", entry.alert);
	entry.description = line;
	add(&(struct scene){ .journal = journal, .wall_ms = wall_ms }, &entry);
}

static bool follow_problem(void *open, const struct pm_journal_entry *entry)
{
	if (entry->severity && entry->alert &&
	    !strcmp(entry->alert, pm_alert_name(PM_ALERT_MANAGER_PROBLEM)))
		*(bool *)open = !strcmp(entry->event, PM_RAISED_EVENT);
	return true;
}

bool pm_journal_has_open_problem(const struct pm_journal *journal)
{
	bool open = false;

	pm_journal_each(journal, follow_problem, &open);
	return open;
}

void pm_journal_print(FILE *out, const char *time, const struct pm_journal_entry *entry)
{
	fprintf(out, "%-20s %-17s %s%s\n", time, entry->event, entry->silenced ? "(silenced) " : "",
		entry->description);
}
