/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The alerts that rest on a cable's recent errors and flaps. */
#ifndef PLUGIN_CORE_HEALTH_THRESHOLDS_H
#define PLUGIN_CORE_HEALTH_THRESHOLDS_H

#include "review.h"

/* As much of a counter's recent growth as a new alert may rest on. */
uint64_t pm_certain_growth(const struct pm_review *review, const struct pm_node *node,
			   const struct pm_port *port, uint8_t id);

/* Those that are due at this end, by its counters alone. */
pm_set pm_over_thresholds(const struct pm_review *review, const struct pm_node *node,
			  const struct pm_port *port);

/* The same, with one alert for all of a cable's damage, or none if its switch has one. */
pm_set pm_counter_alerts(const struct pm_review *review, const struct pm_node *node,
			 const struct pm_port *port);

/* Those of these alerts that no silence covers. */
pm_set pm_not_silenced(const struct pm_review *review, const struct pm_node *node,
		       const struct pm_port *port, pm_set alerts);

/*
 * A packet that one cable spoils is counted again at each later hop, as a remote physical error.
 * This takes such counts out of the recent growth, where damage at a switch's port explains them.
 */
void pm_excuse_remote_errors(struct pm_db *db);

#endif
