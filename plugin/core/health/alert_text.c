/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/alert_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/health/verdict.h"
#include "osmperfmgr/util/hostlist_format.h"
#include "osmperfmgr/util/text.h"
#include "outage.h"

/* So that a line has room for both of these, and for the two longest names. */
#define HOSTS_SIZE 200
#define SWITCHES_SIZE 100
#define FIGURE_SIZE 384

uint32_t pm_names_lost_with(char *text, size_t size, const struct pm_db *db,
			    const struct pm_node *node, bool switches)
{
	const char **names = NULL;
	struct pm_outage outage = { 0 };
	uint32_t count = 0;

	if (pm_switch_lost(db, node) && pm_outage_open(&outage, db)) {
		pm_outage_gather(&outage, db, node);
		names = (const char **)calloc(outage.count, sizeof(*names));
	}
	for (uint32_t i = 1; names && i < outage.count; i++)
		if ((db->nodes[outage.nodes[i]].type == PM_NODE_SWITCH) == switches)
			names[count++] = pm_node_name(db, &db->nodes[outage.nodes[i]]);
	pm_hostlist_compress(text, size, names, count);
	free((void *)names);
	pm_outage_close(&outage);
	return count;
}

static void describe_loss(char *text, size_t size, const struct pm_db *db,
			  const struct pm_node *node)
{
	char hosts[HOSTS_SIZE], switches[SWITCHES_SIZE];
	uint32_t host_count = pm_names_lost_with(hosts, sizeof(hosts), db, node, false);
	uint32_t switch_count = pm_names_lost_with(switches, sizeof(switches), db, node, true);
	int used;

	if (!(node->flags & PM_NODE_ABSENT))
		used = snprintf(text, size, "back");
	else if (host_count)
		used = snprintf(text, size, "with %u host%s %s", host_count,
				host_count == 1 ? "" : "s", hosts);
	else
		used = snprintf(text, size, "with no host");
	if (switch_count)
		snprintf(text + used, size - (size_t)used, " and %u more switch%s %s", switch_count,
			 switch_count == 1 ? "" : "es", switches);
}

static void describe_full(char *text, size_t size, const struct pm_db *db,
			  const struct pm_port *port)
{
	pm_set full = pm_port_full(db, port);

	if (full)
		snprintf(text, size,
			 "%s %s full; set \"hardware_clears always\", or run perfquery %s-R",
			 pm_counters[__builtin_ctzll(full)].name,
			 pm_set_count(full) > 1 ? "and others are" : "is",
			 full & PM_ERROR_SET ? "" : "--extended_speeds ");
	else
		snprintf(text, size, "no counter is full");
}

static void describe_ber(char *text, size_t size, struct pm_ber ber)
{
	int used = ber.raw < 0 ? snprintf(text, size,
					  "raw bit error rate not measured since it was high") :
				 snprintf(text, size, "raw bit error rate %s%.2g",
					  ber.lower_bound ? "at least " : "", ber.raw);

	if (ber.worst_lane != PM_NO_LANE)
		snprintf(text + used, size - (size_t)used, ", worst on lane %d", ber.worst_lane);
}

static void describe_figure(char *text, size_t size, const struct pm_db *db,
			    const struct pm_port_view *view, uint32_t alert)
{
	const struct pm_link *link = &view->port->link;
	const struct pm_port *peer = pm_port_peer(db, view->port);

	if (alert == PM_ALERT_SILENT) {
		bool silent = view->node->unanswered_tries || view->node->flags & PM_NODE_ALERT;

		snprintf(text, size, "%s", silent ? "no answer" : "not silent");
	} else if (alert == PM_ALERT_SWITCH_LOST) {
		describe_loss(text, size, db, view->node);
	} else if (alert == PM_ALERT_COUNTER_STUCK) {
		describe_full(text, size, db, view->port);
	} else if (alert == PM_ALERT_RAW_BER) {
		describe_ber(text, size, pm_port_ber(db, view->port));
	} else if (alert == PM_ALERT_DEGRADED && view->degraded) {
		struct pm_link best = pm_link_best(link, &peer->link);

		snprintf(text, size, "%ux %s instead of %ux %s", link->lanes,
			 pm_speed_name(link->speed), best.lanes, pm_speed_name(best.speed));
	} else if (pm_alert_kinds[alert].counts) {
		bool filled = alert != PM_ALERT_FLAPS &&
			      pm_recent_lower_bounds(view) & PM_BIT(pm_alert_kinds[alert].counter);

		snprintf(text, size, "%s%" PRIu64 " in %s", filled ? "at least " : "",
			 pm_alert_value(db, view->node, view->port, alert),
			 pm_duration_text(db->stat[PM_STAT_ALERT_WINDOW_MS]).text);
	} else if (link->lanes) {
		snprintf(text, size, "%ux %s", link->lanes, pm_speed_name(link->speed));
	} else {
		snprintf(text, size, "%s", pm_link_state_name(link->state));
	}
}

void pm_alert_describe(char text[PM_LOG_LINE_SIZE], const struct pm_db *db,
		       const struct pm_port_view *view, uint32_t alert)
{
	char figure[FIGURE_SIZE];

	describe_figure(figure, sizeof(figure), db, view, alert);
	snprintf(text, PM_LOG_LINE_SIZE, "%s : %s : %s", pm_alert_name(alert), figure,
		 pm_cable_text(db, view->node, view->port, true).text);
}

struct pm_cable_text pm_cable_text(const struct pm_db *db, const struct pm_node *node,
				   const struct pm_port *port, bool with_peer)
{
	struct pm_cable_text cable;
	int size = snprintf(cable.text, sizeof(cable.text),
			    "node \"%s\" (NodeGUID: 0x%" PRIx64 ") : port %u",
			    pm_node_name(db, node), node->guid, pm_port_number(db, node, port));

	if (with_peer && port->peer != PM_NO_NODE) {
		const struct pm_node *peer = &db->nodes[port->peer];

		snprintf(cable.text + size, sizeof(cable.text) - (size_t)size,
			 " connected to \"%s\" (NodeGUID: 0x%" PRIx64 ") : port %u",
			 pm_node_name(db, peer), peer->guid, port->peer_number);
	}
	return cable;
}
