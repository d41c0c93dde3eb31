/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The phases of a sweep: read every port, check the LIDs, save, clear, and check again. */
#include "osmperfmgr/sweep/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "address.h"
#include "fec_plan.h"
#include "glance.h"
#include "held.h"
#include "node_queue.h"
#include "osmperfmgr/db/clock.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/health/alerts.h"
#include "osmperfmgr/health/forget.h"
#include "osmperfmgr/signal/ber.h"
#include "osmperfmgr/state/inherit.h"
#include "osmperfmgr/util/trace.h"
#include "watch.h"
#include "watch_notes.h"
#include "window.h"

/* Requests in a row that the kernel does not send, before we say so and before we stop trying. */
#define UNSENT_FOR_TROUBLE 4
#define UNSENT_FOR_GIVING_UP 64

/* How long we sweep before any node is forgotten, unless forget_after is shorter. */
#define FORGET_GRACE_MS 86400000

struct pm_sweep {
	struct pm_round round;
	struct pm_node_queue queues;
	struct pm_window window;
	uint32_t generation; /* of the DB, as the polls under way know it */
	uint32_t unsent;     /* requests in a row */
	enum pm_phase phase;
	enum pm_sweep_trouble trouble;
	bool kernel_trouble; /* in this sweep */
	bool outage;	     /* nobody has answered since an earlier sweep */
	bool read_twice;     /* in this sweep, for ports that did not answer the check */
	bool stopped;
	int64_t began_us, first_began_us;
};

struct pm_sweep *pm_sweep_create(struct pm_db *db, const struct pm_config *config,
				 const struct pm_observer *observer, uint32_t first_serial)
{
	struct pm_sweep *sweep = calloc(1, sizeof(*sweep));

	if (!sweep)
		return NULL;
	sweep->round = (struct pm_round){ .db = db, .config = config, .observer = observer };
	sweep->queues.round = &sweep->round;
	sweep->generation = db->generation;
	pm_window_init(&sweep->window, first_serial);
	pm_poll_forget_abandoned(&sweep->round);
	if (!pm_node_queue_reset(&sweep->queues) ||
	    !pm_sweep_set_pkeys(sweep, &(uint16_t){ PM_DEFAULT_PKEY }, 1)) {
		pm_sweep_destroy(sweep);
		return NULL;
	}
	return sweep;
}

void pm_sweep_destroy(struct pm_sweep *sweep)
{
	if (!sweep)
		return;
	pm_node_queue_free(&sweep->queues);
	pm_window_free(&sweep->window);
	pm_watch_free(&sweep->round.watch);
	free(sweep->round.pkeys);
	free(sweep->round.held);
	free(sweep);
}

bool pm_sweep_set_pkeys(struct pm_sweep *sweep, const uint16_t *pkeys, uint32_t count)
{
	struct pm_round *round = &sweep->round;
	uint16_t *copy = count ? reallocarray(round->pkeys, count, sizeof(*copy)) : NULL;

	if (!copy)
		return false;
	round->pkeys = memcpy(copy, pkeys, count * sizeof(*copy));
	round->pkey_count = count;

	int32_t index = pm_pkey_index(round, PM_DEFAULT_PKEY);

	round->default_pkey_index = (uint16_t)PM_MAX(index, 0);
	return true;
}

void pm_sweep_set_policy(struct pm_sweep *sweep, enum pm_clear_policy policy)
{
	sweep->round.policy = policy;
}

void pm_sweep_doubt_lids(struct pm_sweep *sweep, bool doubted)
{
	sweep->round.lids_doubted = doubted;
}

static void begin_pass(struct pm_sweep *sweep, bool second_pass)
{
	sweep->phase = second_pass ? PM_PHASE_CLEARING : PM_PHASE_READING;
	if (sweep->queues.turns)
		pm_node_queue_resume(&sweep->queues, second_pass);
}

/* No poll may touch a DB that has moved under it. What they have not booked is read again. */
static void follow_generation(struct pm_sweep *sweep)
{
	if (sweep->generation == sweep->round.db->generation)
		return;
	sweep->generation = sweep->round.db->generation;
	pm_window_orphan_all(&sweep->window);
	pm_poll_forget_abandoned(&sweep->round);
	pm_held_abandon(&sweep->round);
	pm_watch_follow_db(&sweep->round);
	pm_node_queue_reset(&sweep->queues);
	if (sweep->phase != PM_PHASE_IDLE && !sweep->round.spot)
		pm_fec_plan(&sweep->round);
	if (sweep->phase != PM_PHASE_IDLE && sweep->phase != PM_PHASE_SAVING)
		begin_pass(sweep, sweep->queues.second_pass);
}

/* Every entry point that has the time begins here. */
static void enter(struct pm_sweep *sweep, struct pm_time now)
{
	sweep->round.now = (struct pm_time){ now.mono_us, pm_db_now(sweep->round.db, now) };
	follow_generation(sweep);
}

/* At a start the clock may be wrong, and the hosts may be yet to come back. */
static void forget_expired(struct pm_sweep *sweep, struct pm_time now)
{
	struct pm_round *round = &sweep->round;
	int64_t forget_ms = (int64_t)round->config->forget_ms;

	now.wall_ms = pm_db_now(round->db, now);
	if (!sweep->began_us)
		sweep->first_began_us = now.mono_us;
	if ((now.mono_us - sweep->first_began_us) / 1000 >= PM_MIN(forget_ms, FORGET_GRACE_MS))
		pm_forget_expired(round->db, now.wall_ms - forget_ms, now, round->observer);
}

static bool begin_reading(struct pm_sweep *sweep, struct pm_time now, bool spot)
{
	struct pm_round *round = &sweep->round;

	enter(sweep, now);
	if (!pm_window_open(&sweep->window, round->config->window) ||
	    (!sweep->queues.turns && !pm_node_queue_reset(&sweep->queues)))
		return false;
	/* Readings are still held only if a silent node answered after the last sweep ended. */
	pm_held_drop(round);
	round->spot = spot;
	round->first_pass = true;
	round->clears_wanted = round->save_wanted = round->suspicion_settled = false;
	sweep->phase = PM_PHASE_READING;
	sweep->stopped = sweep->kernel_trouble = sweep->read_twice = false;
	sweep->unsent = 0;
	return true;
}

bool pm_sweep_begin(struct pm_sweep *sweep, struct pm_time now)
{
	struct pm_round *round = &sweep->round;

	forget_expired(sweep, now);
	if (!begin_reading(sweep, now, false))
		return false;
	round->db->stat[PM_STAT_PERIOD_MS] = round->config->period_ms;
	round->db->stat[PM_STAT_ALERT_WINDOW_MS] = round->config->alert_window_ms;
	sweep->began_us = now.mono_us;
	PM_TRACE(sweep_start, round->db->stat[PM_STAT_SWEEPS] + 1);
	pm_watch_sweep_begins(round);
	pm_fec_plan(round);
	pm_node_queue_begin(&sweep->queues);
	return true;
}

bool pm_sweep_begin_spot(struct pm_sweep *sweep, struct pm_time now)
{
	struct pm_db *db = sweep->round.db;

	if (!begin_reading(sweep, now, true))
		return false;
	for (struct pm_port *port = db->ports; port != db->ports + db->port_count; port++) {
		if (!(port->flags & PM_PORT_SPOT))
			continue;

		struct pm_port *far = pm_port_far_end(db, port);

		/* Whether the cable's downs were a reboot is not judged before a sweep reads it. */
		port->flags = (port->flags & ~PM_PORT_FEC_DUE) | PM_PORT_DUE;
		if (pm_fec_refill_in(&sweep->round, port))
			port->flags |= PM_PORT_FEC_DUE;
		if (far && far->lid && !(db->nodes[port->peer].flags & PM_NODE_IGNORED))
			far->flags |= PM_PORT_DUE;
	}
	db->stat[PM_STAT_SPOT_POLLS]++;
	sweep->round.watch.allowed = false;
	begin_pass(sweep, false);
	return true;
}

/* Once for all of an interval's, so that the cables of a failing switch are judged together. */
bool pm_sweep_review_due(const struct pm_sweep *sweep)
{
	const struct pm_watch *watch = &sweep->round.watch;

	return watch->unreviewed && watch->stage == PM_WATCH_IDLE && sweep->phase == PM_PHASE_IDLE;
}

void pm_sweep_review(struct pm_sweep *sweep, struct pm_time now)
{
	struct pm_round *round = &sweep->round;

	enter(sweep, now);
	round->watch.unreviewed = false;
	pm_alerts_review_between_sweeps(round->db, round->config, round->now, round->observer);
}

void pm_sweep_links_changed(struct pm_sweep *sweep)
{
	sweep->round.watch.links_changed = true;
}

bool pm_sweep_watch(struct pm_sweep *sweep, struct pm_time now, int64_t next_sweep_us)
{
	struct pm_round *round = &sweep->round;

	enter(sweep, now);
	round->watch.allowed = true;
	/* Each stage finds out afresh how much the local port can take. */
	if (pm_watch_deadline(round) <= now.mono_us)
		pm_window_open(&sweep->window, round->config->window);
	return pm_watch_advance(round, next_sweep_us);
}

void pm_sweep_pause_watch(struct pm_sweep *sweep)
{
	sweep->round.watch.allowed = false;
}

int64_t pm_sweep_watch_deadline(const struct pm_sweep *sweep)
{
	return pm_watch_deadline(&sweep->round);
}

bool pm_sweep_glancing(const struct pm_sweep *sweep)
{
	return sweep->round.watch.glances;
}

/* Drop pending clears, or the next start marks these counters as lower bounds. */
static void drop_wanted_clears(struct pm_db *db)
{
	for (uint32_t i = 0; i < db->port_count; i++)
		pm_cells_drop(db->ports[i].cells, PM_BIT(PM_CELL_CLEAR_WANTED), UINT32_MAX);
}

static void finish_spot(struct pm_sweep *sweep)
{
	struct pm_round *round = &sweep->round;

	for (uint32_t i = 0; i < round->db->port_count; i++)
		round->db->ports[i].flags &= ~PM_PORT_SPOT;
	if (round->clears_wanted)
		drop_wanted_clears(round->db);
	round->watch.unreviewed = !sweep->stopped;
	pm_watch_spot_poll_ends(round);
	sweep->phase = PM_PHASE_IDLE;
	sweep->queues.second_pass = round->spot = false;
}

static void finish(struct pm_sweep *sweep)
{
	struct pm_round *round = &sweep->round;
	struct pm_db *db = round->db;

	for (struct pm_port *port = db->ports; port != db->ports + db->port_count; port++) {
		if (!(port->flags & PM_PORT_DUE))
			continue;
		port->flags |= PM_PORT_MISSED;
		/* It gave no reading either, so it does not just ignore the check of LIDs. */
		pm_port_note(port, PM_NOTE_UNCHECKED, false);
	}
	if (round->clears_wanted)
		drop_wanted_clears(db);
	pm_inherit_settle(db);
	pm_watch_sweep_ends(round);
	pm_fec_trim(db);
	pm_db_find_median_bers(db);
	pm_alerts_review(db, round->config, round->now, round->observer);
	db->stat[PM_STAT_SWEEPS]++;
	db->stat[PM_STAT_SWEEP_US] = (uint64_t)(round->now.mono_us - sweep->began_us);
	db->stat[PM_STAT_SWEEP_END_MS] = (uint64_t)round->now.wall_ms;
	sweep->phase = PM_PHASE_IDLE;
	sweep->queues.second_pass = false;
	sweep->outage = pm_nobody_answers(db);
	sweep->trouble = sweep->kernel_trouble ? PM_SWEEP_UNSENT :
			 sweep->outage	       ? PM_SWEEP_UNANSWERED :
						 PM_SWEEP_FINE;
	round->observer->event(
		round->observer->context, db,
		&(struct pm_event){ .type = PM_EVENT_SWEEP_ENDED, .time = round->now });
	PM_TRACE(sweep_end, db->stat[PM_STAT_SWEEPS], db->stat[PM_STAT_SWEEP_US]);
}

static bool given_up(const struct pm_sweep *sweep)
{
	return sweep->unsent >= UNSENT_FOR_GIVING_UP;
}

/* After a pass whose readings have all been booked or dropped. */
static void end_pass(struct pm_sweep *sweep)
{
	sweep->round.first_pass = false;
	if (sweep->queues.second_pass || !sweep->round.clears_wanted || given_up(sweep))
		(sweep->round.spot ? finish_spot : finish)(sweep);
	else if (sweep->round.save_wanted)
		sweep->phase = PM_PHASE_SAVING;
	else
		begin_pass(sweep, true);
}

static void end_phase_if_done(struct pm_sweep *sweep)
{
	const struct pm_window *window = &sweep->window;

	if ((sweep->phase != PM_PHASE_READING && sweep->phase != PM_PHASE_CLEARING) ||
	    window->used > window->probes + window->orphans ||
	    (sweep->queues.ready.head != PM_NO_NODE && !given_up(sweep)))
		return;
	if (sweep->round.held_count)
		sweep->phase = PM_PHASE_CHECKING;
	else
		end_pass(sweep);
}

/* What the nodes missed while nobody answered was not their fault, so all are tried again. */
static void end_outage(struct pm_sweep *sweep)
{
	if (pm_nobody_answers(sweep->round.db))
		return;
	sweep->outage = false;
	PM_FOR_EACH_NODE(node, sweep->round.db) {
		node->unanswered_tries = PM_MIN(node->unanswered_tries, 1);
		node->rest = 0;
	}
}

static void continue_poll(struct pm_sweep *sweep, struct pm_slot *slot)
{
	struct pm_poll *poll = &slot->poll;

	if (poll->answered)
		pm_window_end_probe(&sweep->window, slot);
	pm_node_queue_heard(&sweep->queues, poll);
	if (sweep->outage && poll->answered)
		end_outage(sweep);
	if (poll->step != PM_STEP_DONE) {
		pm_window_make_ready(&sweep->window, slot);
		return;
	}
	pm_poll_end(&sweep->round, poll);
	if (poll->abandoned)
		pm_window_abandon(&sweep->window, slot);
	else
		pm_window_release(&sweep->window, slot);
	if (sweep->stopped)
		pm_held_drop(&sweep->round);
}

static struct pm_slot *begin_poll(struct pm_sweep *sweep, bool probe)
{
	struct pm_node_queue *queues = &sweep->queues;
	struct pm_slot *slot =
		pm_window_vacancy(&sweep->window, sweep->round.config->window, probe);

	if (!slot ||
	    !pm_node_queue_next(queues, probe ? &queues->silent : &queues->ready, &slot->poll))
		return NULL;
	pm_window_occupy(&sweep->window, slot, probe);
	return slot;
}

/* Glances hold no phase open and take only the share of the window that probes have. */
static struct pm_slot *begin_glances(struct pm_sweep *sweep)
{
	struct pm_slot *slot = pm_window_vacancy(&sweep->window, sweep->round.config->window, true);

	if (!slot || !pm_watch_next_glance(&sweep->round, &slot->poll))
		return NULL;
	pm_window_occupy(&sweep->window, slot, true);
	sweep->round.watch.glances++;
	return slot;
}

static void end_glances(struct pm_sweep *sweep, struct pm_slot *slot)
{
	pm_window_release(&sweep->window, slot);
	sweep->round.watch.glances--;
}

/* A poll under way goes before a new one, which keeps a clear close to its reading. */
static struct pm_slot *take_slot(struct pm_sweep *sweep)
{
	struct pm_slot *slot = pm_window_take_ready(&sweep->window);

	if (slot || sweep->stopped || given_up(sweep))
		return slot;
	slot = begin_poll(sweep, true);
	if (!slot)
		slot = begin_poll(sweep, false);
	return slot || !sweep->round.watch.allowed ? slot : begin_glances(sweep);
}

static bool next_request(struct pm_sweep *sweep, struct pm_request *request)
{
	struct pm_round *round = &sweep->round;
	struct pm_slot *slot;

	while ((slot = take_slot(sweep))) {
		struct pm_poll *poll = &slot->poll;
		uint32_t tid = pm_window_next_tid(&sweep->window, slot);
		bool glance = poll->step == PM_STEP_GLANCE;

		if (sweep->stopped && !glance && poll->step != PM_STEP_VERIFY)
			poll->step = PM_STEP_DONE;
		if (glance) {
			pm_glance_request(round, poll, tid, request);
		} else if (!pm_poll_request(round, poll, tid, request)) {
			continue_poll(sweep, slot);
			continue;
		}
		round->watch.credit -= glance || round->spot;
		round->db->stat[PM_STAT_WATCH_MADS] += glance || round->spot;
		pm_window_sent(&sweep->window, slot, request, round->now.mono_us);
		return true;
	}
	return false;
}

bool pm_sweep_next(struct pm_sweep *sweep, struct pm_time now, struct pm_request *request)
{
	enum pm_phase phase;

	enter(sweep, now);
	do {
		if (next_request(sweep, request))
			return true;
		phase = sweep->phase;
		end_phase_if_done(sweep);
	} while (sweep->phase == PM_PHASE_CLEARING && phase != PM_PHASE_CLEARING);
	return false;
}

/* The kernel has told us of this slot, which may be NULL. True if its poll still waits. */
static bool note_outcome(struct pm_sweep *sweep, struct pm_slot *slot, bool was_sent)
{
	if (!slot)
		return false;
	if (was_sent) {
		pm_window_outcome(&sweep->window, slot, sweep->round.now.mono_us);
		sweep->unsent = given_up(sweep) ? sweep->unsent : 0;
	}
	if (slot->state == PM_SLOT_SENT)
		return true;
	pm_window_release(&sweep->window, slot);
	return false;
}

void pm_sweep_on_reply(struct pm_sweep *sweep, struct pm_time now, const uint8_t *mad,
		       size_t length)
{
	enter(sweep, now);

	if (length < PM_MAD_HEADER_SIZE)
		return;

	struct pm_slot *slot = pm_window_find(&sweep->window, pm_mad_tid(mad));

	if (slot && slot->state == PM_SLOT_ABANDONED)
		pm_poll_on_late_outcome(&sweep->round, &slot->poll, mad, length);
	if (!note_outcome(sweep, slot, true))
		return;
	if (slot->poll.step != PM_STEP_GLANCE) {
		pm_poll_on_reply(&sweep->round, &slot->poll, mad, length);
		continue_poll(sweep, slot);
	} else if (pm_glance_on_reply(&sweep->round, &slot->poll, mad, length)) {
		pm_window_make_ready(&sweep->window, slot);
	} else {
		end_glances(sweep, slot);
	}
}

static void on_no_reply(struct pm_sweep *sweep, uint32_t tid, enum pm_no_reply cause)
{
	struct pm_slot *slot = pm_window_find(&sweep->window, tid);

	if (slot && slot->state == PM_SLOT_ABANDONED)
		pm_poll_on_late_outcome(&sweep->round, &slot->poll, NULL, 0);
	if (!note_outcome(sweep, slot, cause == PM_NO_REPLY_TIMEOUT))
		return;
	PM_TRACE(mad_timeout, slot->poll.reading.node->guid, slot->poll.number, tid,
		 cause != PM_NO_REPLY_REFUSED);
	if (slot->poll.step == PM_STEP_GLANCE) {
		pm_glance_on_no_reply(&sweep->round, &slot->poll, cause);
		end_glances(sweep, slot);
		return;
	}
	if (cause != PM_NO_REPLY_TIMEOUT && ++sweep->unsent >= UNSENT_FOR_TROUBLE)
		sweep->kernel_trouble = true;
	pm_poll_on_no_reply(&sweep->round, &slot->poll, cause);
	continue_poll(sweep, slot);
}

void pm_sweep_on_timeout(struct pm_sweep *sweep, struct pm_time now, uint32_t tid)
{
	enter(sweep, now);
	on_no_reply(sweep, tid, PM_NO_REPLY_TIMEOUT);
}

void pm_sweep_on_refusal(struct pm_sweep *sweep, struct pm_time now, uint32_t tid)
{
	enter(sweep, now);
	on_no_reply(sweep, tid, PM_NO_REPLY_REFUSED);
}

static void expire(void *sweep, struct pm_slot *slot)
{
	if (!slot->patience_ms) {
		on_no_reply(sweep, slot->tid, PM_NO_REPLY_UNREPORTED);
		return;
	}
	pm_poll_abandon(&slot->poll);
	continue_poll(sweep, slot);
}

void pm_sweep_advance(struct pm_sweep *sweep, struct pm_time now)
{
	enter(sweep, now);
	pm_window_expire(&sweep->window, now.mono_us, expire, sweep);
	end_phase_if_done(sweep);
}

int64_t pm_sweep_deadline(const struct pm_sweep *sweep)
{
	return sweep->window.used ? sweep->window.earliest_us : INT64_MAX;
}

struct pm_lid_claim *pm_sweep_claims(struct pm_sweep *sweep, uint32_t *count)
{
	follow_generation(sweep);
	return pm_held_claims(&sweep->round, count);
}

bool pm_sweep_checked(struct pm_sweep *sweep, struct pm_time now, const struct pm_lid_claim *claims,
		      uint32_t count)
{
	enter(sweep, now);
	/* The readings that it was about may have been dropped since. */
	if (!sweep->round.claimed)
		return false;

	bool moved = pm_held_settle(&sweep->round, claims, count);

	if (sweep->round.second_reading_wanted && sweep->round.first_pass && !sweep->read_twice) {
		sweep->read_twice = true;
		sweep->phase = PM_PHASE_READING;
		pm_node_queue_repeat_unchecked(&sweep->queues);
	} else {
		end_pass(sweep);
	}
	return moved;
}

void pm_sweep_saved(struct pm_sweep *sweep, bool worked)
{
	follow_generation(sweep);
	if (sweep->phase != PM_PHASE_SAVING)
		return;
	if (!worked)
		drop_wanted_clears(sweep->round.db);
	begin_pass(sweep, true);
}

void pm_sweep_stop(struct pm_sweep *sweep)
{
	follow_generation(sweep);
	sweep->stopped = true;
	sweep->round.watch.allowed = false;
	if (sweep->round.spot)
		finish_spot(sweep);
	if (sweep->round.policy != PM_CLEAR_BY_MASTER)
		sweep->round.policy = PM_CLEAR_NOTHING;
	sweep->phase = PM_PHASE_IDLE;
	pm_held_drop(&sweep->round);
	/* A snapshot has no room for a second set of accounts. */
	pm_inherit_settle(sweep->round.db);
	drop_wanted_clears(sweep->round.db);
}

enum pm_phase pm_sweep_phase(const struct pm_sweep *sweep)
{
	return sweep->phase;
}

enum pm_sweep_trouble pm_sweep_trouble(const struct pm_sweep *sweep)
{
	return sweep->trouble;
}

uint32_t pm_sweep_outstanding(const struct pm_sweep *sweep)
{
	return sweep->window.used;
}
