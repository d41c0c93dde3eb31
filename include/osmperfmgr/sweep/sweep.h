/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The sweep, as a state machine with no thread, socket or clock. Its driver repeats: hand over what
 * has arrived, call pm_sweep_advance(), and send what pm_sweep_next() gives. It does so while the
 * phase is not idle or requests are outstanding: tries at silent nodes do not hold a sweep open.
 *
 * The DB and the settings may change between any two calls.
 */
#ifndef OSMPERFMGR_SWEEP_SWEEP_H
#define OSMPERFMGR_SWEEP_SWEEP_H

#include "osmperfmgr/config/config.h"
#include "osmperfmgr/health/events.h"
#include "osmperfmgr/ib/pma.h"

enum pm_phase {
	PM_PHASE_IDLE,
	PM_PHASE_READING,
	PM_PHASE_SAVING, /* error counters need a clear: save the DB, then call pm_sweep_saved() */
	PM_PHASE_CLEARING,
};

enum pm_clear_policy { PM_CLEAR_NOTHING, PM_CLEAR_AT_ONCE, PM_CLEAR_AFTER_SAVE };

struct pm_request {
	struct pm_address to;
	uint32_t timeout_ms; /* of each try */
	uint32_t retries;    /* by the kernel */
	uint8_t mad[PM_MAD_SIZE];
};

struct pm_sweep;

/* Keeps the three pointers. TIDs are derived from a count that starts at first_serial. */
struct pm_sweep *pm_sweep_create(struct pm_db *db, const struct pm_config *config,
				 const struct pm_observer *observer, uint32_t first_serial);
void pm_sweep_destroy(struct pm_sweep *sweep);

/* The local port's P_Key table, in host order. Until it is given, index 0 holds 0xffff. */
bool pm_sweep_set_pkeys(struct pm_sweep *sweep, const uint16_t *pkeys, uint32_t count);

/* Takes effect with the next request. It starts as PM_CLEAR_NOTHING. */
void pm_sweep_set_policy(struct pm_sweep *sweep, enum pm_clear_policy policy);

/* Only while idle. False if memory is short. */
bool pm_sweep_begin(struct pm_sweep *sweep, struct pm_time now);

/* False if nothing may be sent now. */
bool pm_sweep_next(struct pm_sweep *sweep, struct pm_time now, struct pm_request *request);

/* Any bytes at all may come here, at any time. */
void pm_sweep_on_reply(struct pm_sweep *sweep, struct pm_time now, const uint8_t *mad,
		       size_t length);

/* The kernel gave up waiting. */
void pm_sweep_on_timeout(struct pm_sweep *sweep, struct pm_time now, uint32_t tid);

/* The request was not sent. */
void pm_sweep_on_refusal(struct pm_sweep *sweep, struct pm_time now, uint32_t tid);

/* Gives up on requests past their deadline, and ends a phase that has no more to do. */
void pm_sweep_advance(struct pm_sweep *sweep, struct pm_time now);

/* Call pm_sweep_advance() no later than this, in mono_us. INT64_MAX if nothing is outstanding. */
int64_t pm_sweep_deadline(const struct pm_sweep *sweep);

/* Leaves PM_PHASE_SAVING, whether or not the save worked. */
void pm_sweep_saved(struct pm_sweep *sweep);

/* Abandons the sweep. All that is still sent is the reading that follows a clear. */
void pm_sweep_stop(struct pm_sweep *sweep);

enum pm_phase pm_sweep_phase(const struct pm_sweep *sweep);

/* Requests on the wire, or ready for pm_sweep_next() as the next step at a port. */
uint32_t pm_sweep_outstanding(const struct pm_sweep *sweep);

#endif
