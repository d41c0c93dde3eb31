/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The window of requests, and the phases of a sweep. */
#include "osmperfmgr/sweep/sweep.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "node_queue.h"
#include "osmperfmgr/db/inherit.h"
#include "osmperfmgr/health/alerts.h"
#include "osmperfmgr/util/trace.h"

/* A TID is a serial number above a slot's index, so a late reply matches nothing. */
#define SLOT_BITS 12
#define NO_SLOT UINT32_MAX
_Static_assert(PM_MAX_WINDOW <= 1 << SLOT_BITS, "a TID must hold any slot's index");

/* QP1 has 128 send entries, shared with the SA. The window opens as replies come. */
#define FIRST_BURST 64

/* Tries at silent nodes hold their slots for long, so they get this fraction of the window. */
#define PROBE_SHARE 8

/* How long after the kernel should have reported a timeout we stop waiting for it. */
#define DEADLINE_SLACK_MS 200

enum slot_state {
	FREE,
	READY, /* its poll has a request to send */
	SENT,
	ORPHANED, /* sent for a DB that has changed since */
};

struct slot {
	int64_t deadline_us;
	uint32_t tid;
	uint32_t next; /* in the free or the ready list */
	uint8_t state;
	bool probe; /* at a node that has not answered yet */
	struct pm_poll poll;
};

struct pm_sweep {
	struct pm_round round;
	struct pm_node_queue nodes;
	struct slot *slots;
	uint32_t slot_count, free, ready;
	uint32_t used, probes, orphans, allowance;
	uint32_t serial, generation;
	enum pm_phase phase;
	bool stopped;
	int64_t began_us, earliest_us;
};

struct pm_sweep *pm_sweep_create(struct pm_db *db, const struct pm_config *config,
				 const struct pm_observer *observer, uint32_t first_serial)
{
	struct pm_sweep *sweep = calloc(1, sizeof(*sweep));

	if (!sweep)
		return NULL;
	sweep->round = (struct pm_round){ .db = db, .config = config, .observer = observer };
	sweep->nodes.round = &sweep->round;
	sweep->free = sweep->ready = NO_SLOT;
	sweep->serial = first_serial;
	sweep->generation = db->generation;
	sweep->earliest_us = INT64_MAX;
	if (!pm_node_queue_reset(&sweep->nodes) ||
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
	pm_node_queue_free(&sweep->nodes);
	free(sweep->round.pkeys);
	free(sweep->slots);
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

static void push(struct pm_sweep *sweep, uint32_t *list, struct slot *slot, enum slot_state state)
{
	slot->state = state;
	slot->next = *list;
	*list = (uint32_t)(slot - sweep->slots);
}

static void set_probe(struct pm_sweep *sweep, struct slot *slot, bool probe)
{
	sweep->probes = sweep->probes - slot->probe + probe;
	slot->probe = probe;
}

static void release(struct pm_sweep *sweep, struct slot *slot)
{
	set_probe(sweep, slot, false);
	sweep->orphans -= slot->state == ORPHANED;
	sweep->used--;
	push(sweep, &sweep->free, slot, FREE);
}

/* Every entry point begins here: no poll may touch a DB that has moved under it. */
static void follow_generation(struct pm_sweep *sweep)
{
	if (sweep->generation == sweep->round.db->generation)
		return;
	sweep->generation = sweep->round.db->generation;
	sweep->ready = NO_SLOT;
	for (uint32_t i = 0; i < sweep->slot_count; i++) {
		struct slot *slot = &sweep->slots[i];

		if (slot->state == READY) {
			release(sweep, slot);
		} else if (slot->state == SENT) {
			set_probe(sweep, slot, false);
			slot->state = ORPHANED;
			sweep->orphans++;
		}
	}
	if (pm_node_queue_reset(&sweep->nodes) &&
	    (sweep->phase == PM_PHASE_READING || sweep->phase == PM_PHASE_CLEARING))
		pm_node_queue_resume(&sweep->nodes, sweep->phase == PM_PHASE_CLEARING);
}

static bool fit_window(struct pm_sweep *sweep)
{
	uint32_t window = (uint32_t)PM_MIN(sweep->round.config->window, PM_MAX_WINDOW);

	if (window > sweep->slot_count) {
		struct slot *slots = reallocarray(sweep->slots, window, sizeof(*slots));

		if (!slots)
			return false;
		sweep->slots = slots;
		for (uint32_t i = window; i-- > sweep->slot_count;) {
			slots[i].probe = false;
			push(sweep, &sweep->free, &slots[i], FREE);
		}
		sweep->slot_count = window;
	}
	/* Tries at silent nodes may still be out from the last sweep. */
	sweep->allowance = PM_MIN(window, sweep->used + FIRST_BURST);
	return true;
}

bool pm_sweep_begin(struct pm_sweep *sweep, struct pm_time now)
{
	struct pm_round *round = &sweep->round;

	follow_generation(sweep);
	if (!fit_window(sweep) || (!sweep->nodes.turns && !pm_node_queue_reset(&sweep->nodes)))
		return false;
	round->db->stat[PM_STAT_PERIOD_MS] = round->config->period_ms;
	round->db->stat[PM_STAT_ALERT_WINDOW_MS] = round->config->alert_window_ms;
	round->lines_left = round->config->log_lines;
	round->clears_wanted = false;
	sweep->phase = PM_PHASE_READING;
	sweep->stopped = false;
	sweep->began_us = now.mono_us;
	PM_TRACE(sweep_start, round->db->stat[PM_STAT_SWEEPS] + 1);
	pm_node_queue_begin(&sweep->nodes);
	return true;
}

static void finish(struct pm_sweep *sweep, struct pm_time now)
{
	struct pm_round *round = &sweep->round;
	struct pm_db *db = round->db;

	for (uint32_t i = 0; i < db->port_count; i++)
		if (db->ports[i].flags & PM_PORT_DUE)
			db->ports[i].flags |= PM_PORT_MISSED;
	pm_inherit_settle(db);
	if (round->lines_dropped) {
		round->lines_left = 1;
		pm_round_log(round,
			     "osmperfmgr: %" PRIu64
			     " more lines of this sweep were not logged (max_log_lines)",
			     round->lines_dropped);
		round->lines_dropped = 0;
	}
	pm_alerts_review(db, round->config, now.wall_ms, round->observer);
	db->stat[PM_STAT_SWEEPS]++;
	db->stat[PM_STAT_SWEEP_US] = (uint64_t)(now.mono_us - sweep->began_us);
	db->stat[PM_STAT_SWEEP_END_MS] = (uint64_t)now.wall_ms;
	sweep->phase = PM_PHASE_IDLE;
	sweep->nodes.second_pass = false;
	PM_TRACE(sweep_end, db->stat[PM_STAT_SWEEPS], db->stat[PM_STAT_SWEEP_US]);
}

static void end_phase_if_done(struct pm_sweep *sweep, struct pm_time now)
{
	if (sweep->used > sweep->probes + sweep->orphans || sweep->nodes.ready.head != PM_NO_NODE)
		return;
	if (sweep->phase == PM_PHASE_READING && sweep->round.clears_wanted)
		sweep->phase = PM_PHASE_SAVING;
	else if (sweep->phase == PM_PHASE_READING || sweep->phase == PM_PHASE_CLEARING)
		finish(sweep, now);
}

static void carry_on(struct pm_sweep *sweep, struct slot *slot, struct pm_time now)
{
	struct pm_poll *poll = &slot->poll;

	if (poll->answered)
		set_probe(sweep, slot, false);
	pm_node_queue_heard(&sweep->nodes, poll);
	if (poll->step == PM_STEP_DONE) {
		pm_poll_end(&sweep->round, poll, now.wall_ms);
		release(sweep, slot);
	} else {
		push(sweep, &sweep->ready, slot, READY);
	}
}

/* A poll under way goes before a new one, which keeps a clear close to its reading. */
static struct slot *take_slot(struct pm_sweep *sweep)
{
	struct pm_node_queue *nodes = &sweep->nodes;
	uint64_t window = PM_MIN(sweep->allowance, sweep->round.config->window);
	struct slot *slot;

	if (sweep->ready != NO_SLOT) {
		slot = &sweep->slots[sweep->ready];
		sweep->ready = slot->next;
		return slot;
	}
	if (sweep->stopped || sweep->free == NO_SLOT || sweep->used >= window)
		return NULL;
	slot = &sweep->slots[sweep->free];
	if (sweep->probes < PM_MAX(window / PROBE_SHARE, 1) &&
	    pm_node_queue_next(nodes, &nodes->silent, &slot->poll))
		set_probe(sweep, slot, true);
	else if (!pm_node_queue_next(nodes, &nodes->ready, &slot->poll))
		return NULL;
	sweep->free = slot->next;
	sweep->used++;
	return slot;
}

bool pm_sweep_next(struct pm_sweep *sweep, struct pm_time now, struct pm_request *request)
{
	struct slot *slot;

	follow_generation(sweep);
	while ((slot = take_slot(sweep))) {
		slot->tid = sweep->serial++ << SLOT_BITS | (uint32_t)(slot - sweep->slots);
		if (sweep->stopped && slot->poll.step != PM_STEP_VERIFY)
			slot->poll.step = PM_STEP_DONE;
		if (!pm_poll_request(&sweep->round, &slot->poll, slot->tid, request)) {
			carry_on(sweep, slot, now);
			continue;
		}

		int64_t wait_ms = (int64_t)request->timeout_ms * (request->retries + 1);

		slot->state = SENT;
		slot->deadline_us = now.mono_us + (wait_ms + DEADLINE_SLACK_MS) * 1000;
		sweep->earliest_us = PM_MIN(sweep->earliest_us, slot->deadline_us);
		return true;
	}
	end_phase_if_done(sweep, now);
	return false;
}

/* The poll that waits for this TID, or NULL. */
static struct slot *claim(struct pm_sweep *sweep, uint32_t tid)
{
	uint32_t index = tid & (PM_BIT(SLOT_BITS) - 1);

	follow_generation(sweep);
	if (index >= sweep->slot_count)
		return NULL;

	struct slot *slot = &sweep->slots[index];

	if (slot->state < SENT || slot->tid != tid)
		return NULL;
	if (sweep->allowance < sweep->slot_count)
		sweep->allowance++;
	if (slot->state == SENT)
		return slot;
	release(sweep, slot);
	return NULL;
}

void pm_sweep_on_reply(struct pm_sweep *sweep, struct pm_time now, const uint8_t *mad,
		       size_t length)
{
	struct slot *slot = length >= PM_MAD_HEADER_SIZE ? claim(sweep, pm_mad_tid(mad)) : NULL;

	if (slot) {
		pm_poll_on_reply(&sweep->round, &slot->poll, mad, length);
		carry_on(sweep, slot, now);
	}
}

static void on_silence(struct pm_sweep *sweep, struct pm_time now, uint32_t tid, bool timed_out)
{
	struct slot *slot = claim(sweep, tid);

	if (slot) {
		PM_TRACE(mad_timeout, slot->poll.node->guid, slot->poll.number, tid, timed_out);
		pm_poll_on_silence(&sweep->round, &slot->poll, timed_out);
		carry_on(sweep, slot, now);
	}
}

void pm_sweep_on_timeout(struct pm_sweep *sweep, struct pm_time now, uint32_t tid)
{
	on_silence(sweep, now, tid, true);
}

void pm_sweep_on_refusal(struct pm_sweep *sweep, struct pm_time now, uint32_t tid)
{
	on_silence(sweep, now, tid, false);
}

void pm_sweep_advance(struct pm_sweep *sweep, struct pm_time now)
{
	follow_generation(sweep);
	if (now.mono_us >= sweep->earliest_us) {
		sweep->earliest_us = INT64_MAX;
		for (uint32_t i = 0; i < sweep->slot_count; i++) {
			const struct slot *slot = &sweep->slots[i];

			if (slot->state < SENT)
				continue;
			if (slot->deadline_us <= now.mono_us)
				pm_sweep_on_timeout(sweep, now, slot->tid);
			else
				sweep->earliest_us = PM_MIN(sweep->earliest_us, slot->deadline_us);
		}
	}
	end_phase_if_done(sweep, now);
}

int64_t pm_sweep_deadline(const struct pm_sweep *sweep)
{
	return sweep->used ? sweep->earliest_us : INT64_MAX;
}

void pm_sweep_saved(struct pm_sweep *sweep)
{
	follow_generation(sweep);
	if (sweep->phase != PM_PHASE_SAVING)
		return;
	sweep->phase = PM_PHASE_CLEARING;
	if (sweep->nodes.turns)
		pm_node_queue_resume(&sweep->nodes, true);
}

void pm_sweep_stop(struct pm_sweep *sweep)
{
	struct pm_db *db = sweep->round.db;

	sweep->stopped = true;
	sweep->round.policy = PM_CLEAR_NOTHING;
	/* A snapshot has no room for a inherited. */
	pm_inherit_settle(db);
	sweep->phase = PM_PHASE_IDLE;
	/* No Set will follow these wishes, so a later start need not doubt them. */
	for (uint32_t i = 0; i < db->port_count; i++)
		pm_cells_drop(db->ports[i].cells, PM_BIT(PM_CELL_CLEAR_WANTED), UINT32_MAX);
}

enum pm_phase pm_sweep_phase(const struct pm_sweep *sweep)
{
	return sweep->phase;
}

uint32_t pm_sweep_outstanding(const struct pm_sweep *sweep)
{
	return sweep->used;
}
