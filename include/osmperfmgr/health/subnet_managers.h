/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The subnet managers that topologies have shown, and the alerts for those that go. */
#ifndef OSMPERFMGR_HEALTH_SUBNET_MANAGERS_H
#define OSMPERFMGR_HEALTH_SUBNET_MANAGERS_H

#include "osmperfmgr/health/events.h"

/* What is known of the SM at a port. */
struct pm_sm {
	uint8_t state; /* enum pm_sm_state, as it last answered */
	uint8_t priority;
	uint8_t misses;	  /* topologies in a row in which it did not answer */
	bool was_standby; /* and has not been master or inactive since */
};

/* One miss may be a lost SMP. */
#define PM_SM_GONE 2

/* False if the port has none. */
bool pm_sm_at(const struct pm_port *port, struct pm_sm *sm);

/* "master", "standby", "gone" and so on. */
const char *pm_sm_state_name(struct pm_sm sm);

struct pm_event_context;

/* Brings the alerts into line with the last topology, as after a merge. */
void pm_sms_review_alerts(const struct pm_event_context *context);

/* After the DB has taken this topology: follows its SMs, for no_master and standby_lost. */
void pm_sms_review(struct pm_db *db, const struct pm_topology *topology, struct pm_time now,
		   const struct pm_observer *observer);

#endif
