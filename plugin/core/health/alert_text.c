/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/alert_text.h"

#include <inttypes.h>

#include "osmperfmgr/util/text.h"

static void describe_figure(char *text, size_t size, const struct pm_db *db,
			    const struct pm_port_view *view, uint32_t alert)
{
	const struct pm_link *link = &view->port->link;
	const struct pm_port *peer = pm_port_peer(db, view->port);

	if (alert == PM_ALERT_SILENT) {
		snprintf(text, size, "%s", view->node->silences ? "no answer" : "not silent");
	} else if (alert == PM_ALERT_DEGRADED && view->degraded) {
		struct pm_link best = pm_link_best(link, &peer->link);

		snprintf(text, size, "%ux %s instead of %ux %s", link->lanes,
			 pm_speed_name(link->speed), best.lanes, pm_speed_name(best.speed));
	} else if (pm_alert_kinds[alert].counts) {
		snprintf(text, size, "%" PRIu64 " in %s",
			 alert == PM_ALERT_FLAPS ? pm_cable_flaps(db, view->port) :
						   view->recent[pm_alert_kinds[alert].counter],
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
	char figure[64];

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
