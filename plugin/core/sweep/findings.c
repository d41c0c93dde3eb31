/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What follows from a poll: rates, history, log lines and the event for other plugins. */
#include <inttypes.h>
#include <stdarg.h>

#include "osmperfmgr/health/alerts.h"
#include "port_poll.h"

void pm_round_log(struct pm_round *round, const char *format, ...)
{
	char line[PM_LOG_LINE_SIZE];
	va_list arguments;

	if (!round->lines_left) {
		round->lines_dropped++;
		return;
	}
	round->lines_left--;
	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	round->observer->log(round->observer->context, line);
}

/* The built-in's line, with its function's name, since sites match on all of it. */
static void log_growth(struct pm_round *round, const struct pm_poll *poll, uint32_t id)
{
	const struct pm_config *config = round->config;
	bool wait = id == PM_XMIT_WAIT;

	if (!config->log_errors || !pm_counters[id].log_code)
		return;
	if (wait && (!config->log_xmit_wait || poll->growth[id] < config->xmit_wait_threshold))
		return;
	pm_round_log(round, "perfmgr_log_errors: ERR %04X: %s : %" PRIu64 " : %s",
		     pm_counters[id].log_code, pm_counters[id].iba, poll->growth[id],
		     pm_cable_text(round->db, poll->node, poll->port, !wait).text);
}

static void record_news(struct pm_round *round, struct pm_poll *poll, int64_t wall_ms)
{
	PM_FOR_EACH_BIT(id, poll->read & ~PM_DATA_MASK) {
		if (!poll->growth[id])
			continue;
		log_growth(round, poll, id);
		/* XmitWait grows on every busy port, so it has history only where it is wanted. */
		if (id != PM_XMIT_WAIT || round->config->alert_at[id])
			pm_recent_add(poll->port, (uint8_t)id, poll->growth[id], wall_ms,
				      round->config->alert_window_ms);
	}
}

static void record_reading(struct pm_poll *poll, int64_t interval_ms, int64_t wall_ms)
{
	struct pm_port *port = poll->port;

	if (interval_ms > 0) {
		for (uint32_t rate = 0; rate < PM_RATES; rate++)
			port->rate[rate] = (float)poll->growth[PM_FIRST_TRAFFIC + rate] * 1000 /
					   (float)interval_ms;
		port->flags |= PM_PORT_RATES;
	}
	port->read_ms = wall_ms;
	port->flags &= ~(PM_PORT_DUE | PM_PORT_MISSED | PM_PORT_INHERITED);
}

void pm_poll_end(struct pm_round *round, struct pm_poll *poll, int64_t wall_ms)
{
	struct pm_port *port = poll->port;
	int64_t interval_ms = port->read_ms ? PM_MAX(wall_ms - port->read_ms, 0) : 0;

	port->flags &= ~PM_PORT_BUSY;
	if (!poll->read)
		return;
	if (poll->report_growth)
		record_news(round, poll, wall_ms);
	if (poll->read & PM_ERROR_MASK)
		port->flags |= PM_PORT_WATCHED;
	if (round->observer->reading)
		round->observer->reading(
			round->observer->context,
			&(struct pm_reading){ .guid = poll->node->guid,
					      .name = pm_node_name(round->db, poll->node),
					      .growth = poll->growth,
					      .mask = poll->read,
					      .interval_s = (uint32_t)((interval_ms + 500) / 1000),
					      .number = poll->number });
	if (!poll->second_pass && !poll->incomplete && poll->read & PM_DATA_MASK)
		record_reading(poll, interval_ms, wall_ms);
}
