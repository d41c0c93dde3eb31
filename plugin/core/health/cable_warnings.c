/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "cable_warnings.h"

#include "alarms.h"
#include "ber_alerts.h"
#include "osmperfmgr/health/port_alerts.h"
#include "thresholds.h"

/* The most telling first: what is left after correction matters more than what went in. */
static const uint32_t by_rank[] = { PM_ALERT_SYMBOL_BER, PM_ALERT_EFFECTIVE_BER, PM_ALERT_RAW_BER,
				    PM_ALERT_MODULE_ALARM };

/* Where both ends are over: the one that has the alert already, or else the worse. */
static bool is_our_alert(const struct pm_db *db, const struct pm_port *port,
			 const struct pm_port *far, uint32_t alert)
{
	bool ours = pm_port_alerts(port) & PM_BIT(alert),
	     theirs = pm_port_alerts(far) & PM_BIT(alert);

	if (ours != theirs)
		return ours;
	if (alert == PM_ALERT_MODULE_ALARM)
		return port <= far;

	double here = pm_alert_rate(db, port, alert), there = pm_alert_rate(db, far, alert);

	return here != there ? here > there : port <= far;
}

pm_set pm_keep_one_warning(const struct pm_review *review, const struct pm_node *node,
			   const struct pm_port *port, pm_set due)
{
	if (!(due & PM_CABLE_WARNINGS))
		return due;

	const struct pm_db *db = review->context.db;
	const struct pm_port *far = pm_port_far_end(db, port);
	pm_set theirs = 0, kept = due & ~PM_CABLE_WARNINGS;

	if (pm_cable_in_switch_errors(db, port))
		return kept;
	if (far) {
		const struct pm_node *peer = &db->nodes[port->peer];

		theirs = pm_counter_alerts(review, peer, far) |
			 pm_bers_over_thresholds(review, peer, far) | pm_alarms_due(db, peer, far);
		if (pm_port_lost(db, peer, far))
			theirs &= pm_port_alerts(far);
	}

	pm_set above = (due | theirs) & PM_DAMAGE_ALERTS;

	for (size_t i = 0; i < PM_ARRAY_SIZE(by_rank); i++) {
		pm_set alert = PM_BIT(by_rank[i]);
		/* One that is silenced does not stand for one that would count. */
		bool covered = above && (pm_not_silenced(review, node, port, above) ||
					 !pm_not_silenced(review, node, port, alert));

		if (!covered && (!(theirs & alert) || is_our_alert(db, port, far, by_rank[i])))
			kept |= due & alert;
		above |= (due | theirs) & alert;
	}
	return kept;
}
