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
#include "osmperfmgr/ib/lid_check.h"
#include "osmperfmgr/ib/pma.h"

enum pm_phase {
	PM_PHASE_IDLE,
	PM_PHASE_READING,
	PM_PHASE_CHECKING, /* readings wait: see pm_sweep_claims() */
	PM_PHASE_SAVING,   /* counters need a clear: save the DB, then call pm_sweep_saved() */
	PM_PHASE_CLEARING,
};

enum pm_clear_policy {
	PM_CLEAR_NOTHING,
	PM_CLEAR_BY_MASTER, /* nothing either, but another manager may */
	PM_CLEAR_AT_ONCE,
	PM_CLEAR_AFTER_SAVE,
};

/* What was wrong at our own end in the last sweep. */
enum pm_sweep_trouble {
	PM_SWEEP_FINE,
	PM_SWEEP_UNSENT,     /* the kernel refused requests, or never said what became of them */
	PM_SWEEP_UNANSWERED, /* see pm_nobody_answers() */
};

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

/*
 * Whether a LID may have moved since the DB's topology was taken. If so, readings are held until
 * their LIDs have been checked. Set it after receiving replies and before handing them over.
 */
void pm_sweep_doubt_lids(struct pm_sweep *sweep, bool doubted);

/* Only while idle. False if memory is short. */
bool pm_sweep_begin(struct pm_sweep *sweep, struct pm_time now);

/*
 * Only while idle. A spot poll takes just the ports with PM_PORT_SPOT through the same phases.
 * It is no sweep: it counts as none, makes no port stale, and leaves silent nodes alone.
 */
bool pm_sweep_begin_spot(struct pm_sweep *sweep, struct pm_time now);

/* Spot polls raise no alerts. Once this is true, pm_sweep_review() judges what they have read. */
bool pm_sweep_review_due(const struct pm_sweep *sweep);
void pm_sweep_review(struct pm_sweep *sweep, struct pm_time now);

/*
 * Only while idle, after a sweep: lets the watch send its glances, until a phase begins or it is
 * paused. True if it has chosen ports for pm_sweep_begin_spot().
 */
bool pm_sweep_watch(struct pm_sweep *sweep, struct pm_time now, int64_t next_sweep_us);
void pm_sweep_pause_watch(struct pm_sweep *sweep);

/* After taking requests: when pm_sweep_watch() next has work, in mono_us, or INT64_MAX. */
int64_t pm_sweep_watch_deadline(const struct pm_sweep *sweep);

/* Whether glances are out, whose replies are worth waiting for. */
bool pm_sweep_glancing(const struct pm_sweep *sweep);

/* After a new topology. The watch reads the cables that have gone down or come up. */
void pm_sweep_links_changed(struct pm_sweep *sweep);

/* False if nothing may be sent now. */
bool pm_sweep_next(struct pm_sweep *sweep, struct pm_time now, struct pm_request *request);

/* Any bytes at all may come here, at any time. */
void pm_sweep_on_reply(struct pm_sweep *sweep, struct pm_time now, const uint8_t *mad,
		       size_t length);

/* The kernel sent it, and gave up waiting. */
void pm_sweep_on_timeout(struct pm_sweep *sweep, struct pm_time now, uint32_t tid);

/* The request was not sent. */
void pm_sweep_on_refusal(struct pm_sweep *sweep, struct pm_time now, uint32_t tid);

/* Gives up on requests past their deadline, and ends a phase that has no more to do. */
void pm_sweep_advance(struct pm_sweep *sweep, struct pm_time now);

/* Call pm_sweep_advance() no later than this, in mono_us. INT64_MAX if nothing is outstanding. */
int64_t pm_sweep_deadline(const struct pm_sweep *sweep);

/*
 * In PM_PHASE_CHECKING: the LIDs that readings so far may have come from, sorted and to be freed.
 * Find out who has them now, and give them to pm_sweep_checked() before asking again. NULL if
 * memory is short.
 */
struct pm_lid_claim *pm_sweep_claims(struct pm_sweep *sweep, uint32_t *count);

/* Books the readings whose LIDs have not moved. True if a new topology is needed. */
bool pm_sweep_checked(struct pm_sweep *sweep, struct pm_time now, const struct pm_lid_claim *claims,
		      uint32_t count);

/* Leaves PM_PHASE_SAVING. The clears that waited are made only if the save worked. */
void pm_sweep_saved(struct pm_sweep *sweep, bool worked);

/* Abandons the sweep. All that is still sent is the reading that follows a clear. */
void pm_sweep_stop(struct pm_sweep *sweep);

enum pm_phase pm_sweep_phase(const struct pm_sweep *sweep);
enum pm_sweep_trouble pm_sweep_trouble(const struct pm_sweep *sweep);

/* Requests on the wire, or ready for pm_sweep_next() as the next step at a port. */
uint32_t pm_sweep_outstanding(const struct pm_sweep *sweep);

#endif
