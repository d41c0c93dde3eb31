/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/alert_text.h"

#include <inttypes.h>
#include <string.h>

#include "alarms.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/fabric/cluster.h"
#include "osmperfmgr/health/subnet_managers.h"
#include "osmperfmgr/health/verdict.h"
#include "osmperfmgr/util/text.h"
#include "outage.h"

#define FIGURE_SIZE 448

/* Of the switches below this one, or at this cable, the one with the least share of its uplinks. */
static void describe_uplinks(char *text, size_t size, const struct pm_db *db,
			     const struct pm_node *node, const struct pm_port *only)
{
	struct pm_cable_count least = { 1, 1 };
	const struct pm_node *weakest = NULL;

	PM_FOR_EACH_PORT(port, db, node) {
		const struct pm_node *lower = pm_port_is_uplink(db, node, port) ?
						      node :
						      pm_node_at(db, pm_switch_beyond(db, port));

		if ((only && port != only) || !lower || lower->flags & PM_NODE_ABSENT ||
		    (lower != node && !pm_port_is_uplink(db, lower, pm_port_peer(db, port))))
			continue;

		struct pm_cable_count uplinks = pm_switch_uplinks(db, lower);

		if (uplinks.up * least.expected < least.up * uplinks.expected) {
			least = uplinks;
			weakest = lower;
		}
	}
	if (weakest)
		pm_append(text, size, "; %.*s has %u of %u uplinks left",
			  pm_text_fit(pm_node_name(db, weakest), 64), pm_node_name(db, weakest),
			  least.up, least.expected);
}

static void describe_loss(char *text, size_t size, const struct pm_db *db,
			  const struct pm_node *node)
{
	struct pm_loss loss = pm_lost_with(db, node);

	if (!(node->flags & PM_NODE_ABSENT))
		pm_append(text, size, "back");
	else if (loss.hosts)
		pm_append(text, size, "with %u host%s%s%s", loss.hosts, loss.hosts == 1 ? "" : "s",
			  *loss.host_names ? " " : "", loss.host_names);
	else
		pm_append(text, size, "with no host");
	if (loss.unnamed)
		pm_append(text, size, " (%u unnamed)", loss.unnamed);
	if (loss.partly)
		pm_append(text, size, " (%u still up on other adapters)", loss.partly);
	if (loss.switches)
		pm_append(text, size, " and %u more switch%s %s", loss.switches,
			  loss.switches == 1 ? "" : "es", loss.switch_names);
}

static void describe_sick_switch(char *text, size_t size, const struct pm_db *db,
				 const struct pm_node *node)
{
	uint64_t cables = pm_alert_value(db, node, NULL, PM_ALERT_SWITCH_ERRORS);
	const char *separator = ", at ports ";

	pm_append(text, size, "errors on %" PRIu64 " cables", cables);
	PM_FOR_EACH_PORT(port, db, node) {
		if (!pm_cells_get(port->cells, PM_CELL_SWITCH_ERRORS, 0))
			continue;
		pm_append(text, size, "%s%u", separator, pm_port_number(db, node, port));
		separator = ",";
	}
}

static void describe_rails(char *text, size_t size, const struct pm_db *db,
			   const struct pm_node *node)
{
	const struct pm_node *other = pm_swapped_with(db, node);
	const char *ours = pm_device_name(pm_node_name(db, node));
	const char *theirs = other ? pm_device_name(pm_node_name(db, other)) : "";

	if (other)
		pm_append(text, size,
			  "%.*s is on the switch of the other hosts' %.*s; %" PRIu64
			  " adapters are misplaced",
			  pm_text_fit(ours, 64), ours, pm_text_fit(theirs, 64), theirs,
			  pm_alert_value(db, node, NULL, PM_ALERT_WRONG_RAIL));
	else
		pm_append(text, size, "no swap is seen now");
}

static void describe_sm(char *text, size_t size, const struct pm_db *db, const struct pm_port *port,
			uint32_t alert)
{
	struct pm_sm sm;
	bool is_here = pm_sm_at(port, &sm) && !sm.misses;

	if (alert == PM_ALERT_STANDBY_LOST)
		pm_append(text, size,
			  is_here ? "the SM is back" : "a standby SM has gone from this port");
	else if (db->stat[PM_STAT_MASTER_SM])
		pm_append(text, size, "the SM at port 0x%016" PRIx64 " is master",
			  db->stat[PM_STAT_MASTER_SM]);
	else
		pm_append(text, size, "no SM is master%s",
			  sm.state == PM_SM_MASTER ? "; the last one was at this port" : "");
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

static void describe_residual(char *text, size_t size, const struct pm_db *db,
			      const struct pm_port *port, uint32_t alert)
{
	double ber = pm_alert_rate(db, port, alert);

	if (alert == PM_ALERT_SYMBOL_BER)
		pm_append(text, size, "%" PRIu64 " symbol errors in %s",
			  pm_recent_growth(port, PM_SYMBOL_ERR),
			  pm_duration_text(db->stat[PM_STAT_ALERT_WINDOW_MS]).text);
	else
		pm_append(text, size,
			  ber > 0 ? "inferred from uncorrectable blocks" :
				    "too few uncorrectable blocks for a rate");
	if (ber > 0)
		pm_append(text, size, ", a bit error rate of %.2g", ber);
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
		if (view->node->flags & PM_NODE_ABSENT)
			describe_uplinks(text, size, db, view->node, NULL);
	} else if (alert == PM_ALERT_SWITCH_ERRORS) {
		describe_sick_switch(text, size, db, view->node);
	} else if (alert == PM_ALERT_ADAPTER_DOWN) {
		struct pm_cable_count cables = pm_host_cables(db, view->node);

		snprintf(text, size, "%u of its host's %u cables are up", cables.up,
			 cables.expected);
	} else if (alert == PM_ALERT_WRONG_RAIL) {
		describe_rails(text, size, db, view->node);
	} else if (alert == PM_ALERT_UNSTABLE) {
		uint32_t flaps = pm_flaps_in_a_day(view->port);

		snprintf(text, size, "%s%u flaps in 24h",
			 flaps == PM_UNSTABLE_FLAPS ? "at least " : "", flaps);
	} else if (alert == PM_ALERT_NO_MASTER || alert == PM_ALERT_STANDBY_LOST) {
		describe_sm(text, size, db, view->port, alert);
	} else if (alert == PM_ALERT_COUNTER_STUCK) {
		describe_full(text, size, db, view->port);
	} else if (alert == PM_ALERT_RAW_BER) {
		describe_ber(text, size, pm_port_ber(db, view->port));
	} else if (PM_BIT(alert) & PM_BER_ALERTS) {
		describe_residual(text, size, db, view->port, alert);
	} else if (PM_BIT(alert) & PM_ALARMS) {
		pm_describe_alarm(text, size, db, view->node, view->port, alert);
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
	if (alert == PM_ALERT_LINK_DOWN && !(view->port->flags & PM_PORT_LINKED))
		describe_uplinks(text, size, db, view->node, view->port);
}

void pm_alert_describe(char text[PM_LOG_LINE_SIZE], const struct pm_db *db,
		       const struct pm_port_view *view, uint32_t alert)
{
	char figure[FIGURE_SIZE] = "";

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
