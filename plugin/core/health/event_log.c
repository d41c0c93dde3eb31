/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/event_log.h"

#include <inttypes.h>
#include <stdarg.h>

#include "osmperfmgr/health/silences.h"
#include "osmperfmgr/health/verdict.h"

/* A port that an event is about. */
struct subject {
	struct pm_event_log *log;
	struct pm_db *db;
	struct pm_node *node;
	struct pm_port *port;
	int64_t mono_us, wall_ms;
};

PM_PRINTF(2, 3) static void write_line(const struct pm_event_log *log, const char *format, ...)
{
	char line[PM_LOG_LINE_SIZE + 32];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	log->write(log->context, line);
}

static bool may_write_error(const struct subject *about)
{
	struct pm_event_log *log = about->log;
	bool allowed = pm_quota_take(&log->error_lines, log->config->log_lines, about->mono_us);

	log->dropped += !allowed;
	return allowed;
}

static struct pm_cable_text where(const struct subject *about, bool with_peer)
{
	return pm_cable_text(about->db, about->node, about->port, with_peer);
}

static const char *iba_name(uint32_t id)
{
	return pm_counters[id].iba ? pm_counters[id].iba : pm_counters[id].name;
}

static pm_set growth_to_log(const struct pm_config *config, const struct pm_reading_event *reading)
{
	pm_set grown = reading->growth->counters & ~PM_DATA_SET;

	if (!config->log_xmit_wait ||
	    reading->growth->amount[PM_XMIT_WAIT] < config->xmit_wait_threshold)
		grown &= ~PM_BIT(PM_XMIT_WAIT);
	return config->log_errors && reading->report_growth ? grown : 0;
}

/* The built-in's line, with its function's name, since sites match on all of it. */
static void log_growth(const struct subject *about, const struct pm_reading_event *reading)
{
	PM_FOR_EACH_BIT(id, growth_to_log(about->log->config, reading))
		if (pm_counters[id].log_code && may_write_error(about))
			write_line(
				about->log, "perfmgr_log_errors: ERR %04X: %s : %" PRIu64 " : %s",
				pm_counters[id].log_code, iba_name(id), reading->growth->amount[id],
				where(about, id != PM_XMIT_WAIT).text);
}

static bool is_silenced(const struct subject *about, const struct pm_port *port, uint32_t alert)
{
	return pm_silenced_at(about->db, about->node, PM_BIT(alert) & PM_NODE_ALERTS ? NULL : port,
			      alert, about->wall_ms);
}

/* False if the line must wait for a later minute. */
static bool log_alert(const struct subject *about, struct pm_port *port, uint32_t alert,
		      bool raised)
{
	struct pm_event_log *log = about->log;
	char text[PM_LOG_LINE_SIZE];
	struct pm_port_view view;

	if (!pm_quota_take(&log->alert_lines, log->config->log_lines, about->mono_us)) {
		log->caught_up = false;
		return false;
	}
	pm_port_view(&view, about->db, about->node, port);
	pm_alert_describe(text, about->db, &view, alert);

	bool silenced = raised && is_silenced(about, port, alert);
	pm_set others = pm_cells_get(port->cells, PM_CELL_ALERTS, PM_ALERTS_LOGGED_SILENCED) &
			~PM_BIT(alert);

	pm_cells_set(&port->cells, PM_CELL_ALERTS, PM_ALERTS_LOGGED_SILENCED,
		     silenced ? others | PM_BIT(alert) : others);
	write_line(log, "osmperfmgr: alert %s: %s",
		   silenced ? "silenced" :
		   raised   ? "raised" :
			      "cleared",
		   text);
	return true;
}

/* The DB remembers what the log last said, so that a restart neither repeats nor skips a line. */
static void log_port_alerts(const struct subject *about)
{
	struct pm_port *port = about->port;
	pm_set active = pm_port_alerts(port);
	pm_set logged = pm_cells_get(port->cells, PM_CELL_ALERTS, PM_ALERTS_LOGGED);

	PM_FOR_EACH_BIT(alert, active ^ logged)
		if (alert >= PM_ALERTS || !pm_alert_kinds[alert].name ||
		    log_alert(about, port, alert, active & PM_BIT(alert)))
			logged ^= PM_BIT(alert);
	pm_cells_set(&port->cells, PM_CELL_ALERTS, PM_ALERTS_LOGGED, logged);
}

static void log_node_alert(const struct subject *about)
{
	struct pm_node *node = about->node;
	bool active = node->flags & PM_NODE_ALERT, logged = node->flags & PM_NODE_ALERT_LOGGED;

	if (active != logged &&
	    log_alert(about, pm_alert_port_of(about->db, node), PM_ALERT_SILENT, active))
		node->flags ^= PM_NODE_ALERT_LOGGED;
}

static void catch_up(struct subject *about)
{
	about->log->caught_up = true;
	PM_FOR_EACH_NODE(node, about->db) {
		about->node = node;
		log_node_alert(about);
		PM_FOR_EACH_PORT(port, about->db, node) {
			about->port = port;
			if (port->cells)
				log_port_alerts(about);
		}
	}
}

/* An alert that outlasts its silence counts from then on, so the log raises it. */
static void log_ended_silences(struct subject *about)
{
	PM_FOR_EACH_NODE(node, about->db) {
		about->node = node;
		PM_FOR_EACH_PORT(port, about->db, node) {
			if (!port->cells)
				continue;

			pm_set alerts = pm_port_alerts(port) |
					(node->flags & PM_NODE_ALERT ? PM_BIT(PM_ALERT_SILENT) : 0);

			PM_FOR_EACH_BIT(alert, alerts & pm_cells_get(port->cells, PM_CELL_ALERTS,
								     PM_ALERTS_LOGGED_SILENCED))
				if (!is_silenced(about, port, alert))
					log_alert(about, port, alert, true);
		}
	}
}

static void end_sweep(struct subject *about)
{
	struct pm_event_log *log = about->log;

	if (log->dropped && pm_quota_take(&log->summaries, 1, about->mono_us)) {
		write_line(log,
			   "osmperfmgr: %" PRIu64 " more lines were not logged (max_log_lines)",
			   log->dropped);
		log->dropped = 0;
	}
	if (!log->caught_up)
		catch_up(about);
	log_ended_silences(about);
}

void pm_event_log_read(void *context, struct pm_db *db, const struct pm_event *event)
{
	struct subject about = { .log = context,
				 .db = db,
				 .mono_us = event->time.mono_us,
				 .wall_ms = event->time.wall_ms };

	if (event->type == PM_EVENT_SWEEP_ENDED) {
		end_sweep(&about);
		return;
	}
	if (event->type == PM_EVENT_READING && !growth_to_log(about.log->config, &event->reading))
		return;
	about.node = pm_db_find(db, event->guid);
	about.port = pm_node_port(db, about.node, event->number);
	switch (event->type) {
	case PM_EVENT_READING:
		log_growth(&about, &event->reading);
		break;
	case PM_EVENT_ALERT_RAISED:
	case PM_EVENT_ALERT_CLEARED:
		log_node_alert(&about);
		log_port_alerts(&about);
		break;
	case PM_EVENT_CLEAR_IGNORED:
		if (may_write_error(&about))
			write_line(about.log,
				   "osmperfmgr: %s does not clear; trying less often : %s",
				   iba_name(event->counter), where(&about, false).text);
		break;
	case PM_EVENT_OUTSIDE_CLEAR:
		if (may_write_error(&about))
			write_line(
				about.log,
				"osmperfmgr: another tool is clearing counters, so errors may go unseen : %s",
				where(&about, false).text);
		break;
	case PM_EVENT_LID_MOVED:
		if (may_write_error(&about))
			write_line(about.log, "osmperfmgr: LID %u is now another port's : %s",
				   event->lid, where(&about, false).text);
		break;
	default:
		break;
	}
}
