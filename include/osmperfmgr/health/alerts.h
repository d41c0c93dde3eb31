/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* When alerts begin and end. */
#ifndef OSMPERFMGR_HEALTH_ALERTS_H
#define OSMPERFMGR_HEALTH_ALERTS_H

#include "osmperfmgr/config/config.h"
#include "osmperfmgr/health/events.h"
#include "osmperfmgr/health/port_alerts.h"
#include "osmperfmgr/health/view.h"

/* A link that is degraded or down alerts at the end that leads the cable. */

/*
 * How often the port's cable went down in the alert window, by the end that saw more. It leaves
 * out what a reboot explains, or may yet.
 */
uint64_t pm_cable_flaps(const struct pm_db *db, const struct pm_port *port);

/* True if so few nodes answer that the fault is at our end. Then none of them gets an alert. */
bool pm_nobody_answers(const struct pm_db *db);

/* Lets old growth go, and raises and clears alerts. "now" has the DB's wall clock. */
void pm_alerts_review(struct pm_db *db, const struct pm_config *config, struct pm_time now,
		      const struct pm_observer *observer);

/* The same after a new topology. Errors raise nothing, since a sweep may have read only some. */
void pm_alerts_review_topology(struct pm_db *db, const struct pm_config *config, struct pm_time now,
			       const struct pm_observer *observer);

/* The same after a spot poll. Reboots, and errors that came from elsewhere, wait for a sweep. */
void pm_alerts_review_between_sweeps(struct pm_db *db, const struct pm_config *config,
				     struct pm_time now, const struct pm_observer *observer);

/*
 * A cable has one alert for all its physical errors. Once that one has been silenced by name, this
 * raises the next that is over its threshold.
 */
void pm_alerts_uncover(struct pm_db *db, const struct pm_config *config, struct pm_time now,
		       const struct pm_observer *observer);

/* For a snapshot from before PM_EDITION_OF_LOSSES: adds the alerts that its manager lacks. */
void pm_alerts_complete(struct pm_db *db);

#endif
