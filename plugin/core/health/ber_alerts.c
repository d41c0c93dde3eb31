/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "ber_alerts.h"

#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/signal/residual.h"
#include "thresholds.h"

/* It clears at half, so a rate near the threshold gives one alert and not many. */
static pm_set if_over(const struct pm_port *port, uint32_t alert, double ber, double threshold)
{
	bool active = ber > 0 && pm_port_alerts(port) & PM_BIT(alert);
	bool over = active ? (float)ber > (float)threshold / 2 : (float)ber >= (float)threshold;

	return threshold > 0 && over ? PM_BIT(alert) : 0;
}

/* A cable that is bad enough to drop must not take its alert with it. */
static pm_set outlasting_the_link(const struct pm_review *review, const struct pm_port *port)
{
	const struct pm_config *config = review->config;
	const struct pm_fec *fec = pm_fec_find(review->context.db, port);
	int64_t down_ms = pm_port_when(port, PM_CELL_DOWN, 0) * INT64_C(1000);
	pm_set kept = 0;

	if (review->context.now.wall_ms - (down_ms ? down_ms : port->read_ms) >=
	    (int64_t)config->alert_window_ms)
		return 0;
	if (config->alert_raw_ber > 0 && fec && fec->raw_ber >= 0)
		kept |= PM_BIT(PM_ALERT_RAW_BER);
	if (config->alert_effective_ber > 0 && pm_port_effective_ber(port) > 0)
		kept |= PM_BIT(PM_ALERT_EFFECTIVE_BER);
	if (config->alert_symbol_ber > 0 && pm_recent_growth(port, PM_SYMBOL_ERR))
		kept |= PM_BIT(PM_ALERT_SYMBOL_BER);
	return kept & pm_port_alerts(port);
}

pm_set pm_bers_over_thresholds(const struct pm_review *review, const struct pm_node *node,
			       const struct pm_port *port)
{
	const struct pm_db *db = review->context.db;
	const struct pm_config *config = review->config;

	if (port->link.state == PM_LINK_DOWN)
		return port->cells ? outlasting_the_link(review, port) : 0;

	pm_set due =
		if_over(port, PM_ALERT_RAW_BER, pm_port_raw_ber(db, port), config->alert_raw_ber);

	if (!port->cells)
		return due;

	uint64_t errors = pm_port_alerts(port) & PM_BIT(PM_ALERT_SYMBOL_BER) ?
				  pm_recent_growth(port, PM_SYMBOL_ERR) :
				  pm_certain_growth(review, node, port, PM_SYMBOL_ERR);

	return due |
	       if_over(port, PM_ALERT_EFFECTIVE_BER, pm_port_effective_ber(port),
		       config->alert_effective_ber) |
	       if_over(port, PM_ALERT_SYMBOL_BER, pm_symbol_ber_of(db, port, errors),
		       config->alert_symbol_ber);
}
