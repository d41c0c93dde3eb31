/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "recorder.h"

#include <stdlib.h>
#include <string.h>

#include "counting.h"
#include "osmperfmgr/db/clock.h"
#include "osmperfmgr/db/last_clear.h"
#include "osmperfmgr/db/ledger.h"
#include "store/past_events.h"
#include "store/port_facts.h"
#include "store/replay.h"

bool recorder_open(struct recorder *recorder, const char *path, struct limits limits,
		   uint64_t interval_ms, struct pm_error *error)
{
	*recorder = (struct recorder){ .limits = limits,
				       .interval_ms = interval_ms,
				       .interrupted = true };
	store_open(&recorder->store, path, true);
	recorder->last = sample_until(&recorder->store, INT64_MAX);
	timeline_read(&recorder->timeline, &recorder->store);
	if (recorder->store.failed)
		*error = recorder->store.error;
	return !recorder->store.failed;
}

static void unload(struct recorder *recorder)
{
	facts_clear(&recorder->stored);
	facts_clear(&recorder->now);
	recorder->stored.slots = recorder->now.slots = 0;
	pm_db_destroy(recorder->last_db);
	recorder->last_db = NULL;
	recorder->loaded = false;
}

void recorder_close(struct recorder *recorder)
{
	unload(recorder);
	free(recorder->slots.sorted);
	recorder->slots.sorted = NULL;
	store_close(&recorder->store, &(struct pm_error){ "" });
}

bool recorder_set_clock(struct recorder *recorder, struct clock_reading now, struct pm_error *error)
{
	struct timeline timeline = recorder->timeline;
	struct store *store = &recorder->store;

	STORE_RUN(store, "BEGIN");
	timeline_follow(&timeline, store, now);

	struct sample last = sample_until(store, INT64_MAX);

	if (!store_commit(store, error))
		return false;
	recorder->timeline = timeline;
	recorder->last = last;
	return true;
}

bool recorder_add_event(void *context, const struct pm_journal_entry *entry)
{
	struct recorder *recorder = context;
	int64_t time_ms = (int64_t)PM_MIN(entry->time_ms, (uint64_t)STORE_LATEST_MS);

	return past_event_insert(&recorder->store, entry,
				 timeline_date_event(&recorder->timeline, time_ms));
}

bool recorder_wants(const struct recorder *recorder, const struct pm_db *status)
{
	int64_t sampled_ms = recorder->timeline.sampled_ms;
	int64_t elapsed_ms = (int64_t)status->stat[PM_STAT_SWEEP_END_MS] - sampled_ms;
	int64_t quiet_ms =
		(int64_t)(status->stat[PM_STAT_TAKEN_MS] - recorder->interval_ms) - sampled_ms;

	if (!status->stat[PM_STAT_SWEEPS])
		return false;
	/* Sweeps that are one interval apart may come a little early. */
	return elapsed_ms > 0 &&
	       (elapsed_ms >= (int64_t)recorder->interval_ms * 9 / 10 || quiet_ms >= 0);
}

static void copy_fact(void *context, uint32_t fact, uint32_t slot, uint64_t value)
{
	fact_set(context, fact, slot, value);
}

/* The file is the recorder's only memory, so a kill at any instant loses nothing. */
static void read_file(struct recorder *recorder)
{
	struct store *store = &recorder->store;
	struct replay replay;

	recorder->last = sample_until(store, INT64_MAX);
	slots_read(&recorder->slots, store);
	replay_begin(&replay, store, recorder->last.id + 1);
	recorder->stored = replay.facts;
	replay.facts = (struct facts){ 0 };
	replay_end(&replay);
	recorder->now.slots = recorder->stored.slots;
	facts_each(&recorder->stored, &(struct fact_observer){ copy_fact, &recorder->now });
	recorder->loaded = true;
}

/* A snapshot in the middle of a sweep has readings that are newer than the end of the last. */
static int64_t sample_time_ms(const struct pm_db *db)
{
	int64_t time_ms = (int64_t)db->stat[PM_STAT_SWEEP_END_MS];

	for (uint32_t i = 0; i < db->port_count; i++)
		time_ms = PM_MAX(time_ms, db->ports[i].read_ms);
	return PM_MIN(time_ms, (int64_t)db->stat[PM_STAT_TAKEN_MS]);
}

static bool is_next_sweep(const struct sample *last, const struct sample *next)
{
	return next->manager == last->manager && next->sweeps == last->sweeps + 1;
}

/* The watch's readings cut a port's last rate short, and a clear may have erased them unseen. */
static bool was_spot_polled(const struct pm_db *before, const struct pm_db *db)
{
	return before && before->stat[PM_STAT_SPOT_POLLS] != db->stat[PM_STAT_SPOT_POLLS];
}

static struct sample next_sample(const struct recorder *recorder, const struct pm_db *db)
{
	const struct sample *last = &recorder->last;
	int64_t time_ms =
		PM_MAX(sample_time_ms(db) + recorder->timeline.lead_ms, last->time_ms + 1);
	uint64_t sweep_ms = PM_MAX(db->stat[PM_STAT_PERIOD_MS], db->stat[PM_STAT_SWEEP_US] / 1000);
	struct sample next = { .id = last->id + 1,
			       .time_ms = time_ms,
			       .previous_ms = last->id ? last->time_ms : time_ms,
			       .period_ms = (int64_t)PM_MAX(sweep_ms, recorder->interval_ms),
			       .manager = db->stat[PM_STAT_PORT_GUID],
			       .sweeps = db->stat[PM_STAT_SWEEPS],
			       .edition = db->stat[PM_STAT_EDITION] };

	int64_t due_ms = sample_expiry_ms(last) + PM_MAX(next.period_ms - last->period_ms, 0);

	if (!last->id)
		return next;
	if (sample_time_ms(db) - recorder->timeline.sampled_ms > due_ms - last->time_ms ||
	    (recorder->interrupted && !is_next_sweep(last, &next)))
		next.flags |= SAMPLE_AFTER_GAP;
	else if (time_ms > due_ms)
		next.flags |= SAMPLE_AFTER_GAP | SAMPLE_AFTER_LEAP;
	return next;
}

/* What the counters of a port's rates have done since an earlier snapshot. */
struct progress {
	int64_t ms; /* 0 if it is unknown */
	uint64_t count[PM_RATES];
	pm_set were_full;
};

static struct progress progress_since(const struct pm_db *before, const struct pm_port_view *view)
{
	const struct pm_node *node = before ? pm_db_find(before, view->node->guid) : NULL;
	const struct pm_port *old = node ? pm_node_port(before, node, view->number) : NULL;
	struct progress progress = { 0 };
	struct pm_ledger ledger;

	if (!old || !old->read_ms || old->read_ms >= view->port->read_ms ||
	    node->reset_s != view->node->reset_s ||
	    pm_last_clear(before, old).id != pm_last_clear(view->db, view->port).id)
		return progress;
	pm_ledger_load_for(&ledger, before, old, PM_TRAFFIC_SET);
	for (uint32_t rate = 0, id = PM_FIRST_TRAFFIC; rate < PM_RATES; rate++, id++) {
		if (view->total[id] < pm_ledger_total(&ledger, id))
			return (struct progress){ 0 };
		progress.count[rate] = view->total[id] - pm_ledger_total(&ledger, id);
		if (ledger.baseline[id] == pm_narrow_max(id))
			progress.were_full |= PM_BIT(id);
	}
	progress.ms = view->port->read_ms - old->read_ms;
	return progress;
}

/*
 * Whether a 32-bit counter filled up since the last sample. The view knows only of the last sweep,
 * so growth by half of the range also counts as filling.
 */
static bool has_filled(const struct pm_port_view *view, uint32_t rate,
		       const struct progress *progress)
{
	bool of_wait = rate == PM_RATE_WAIT;

	return view->lower_bound & rate_bit(rate) &&
	       view->port->flags & (of_wait ? PM_PORT_NARROW_ERRORS : PM_PORT_NARROW_DATA) &&
	       ((of_wait ? view->wait_filled : view->data_filled) ||
		progress->count[rate] >= UINT32_MAX / 2 || progress->were_full & rate_bit(rate));
}

/*
 * The manager's rates are those of its last sweep, and a sample may cover several. Returns the
 * counters whose rates are lower bounds.
 */
static pm_set measure_loads(struct load loads[PM_RATES], const struct pm_port_view *view,
			    const struct pm_db *before, bool averages)
{
	double rates[PM_RATES] = { [PM_RATE_WAIT] = view->wait_ticks,
				   [PM_RATE_XMIT] = view->xmit_bytes / PM_WORD_BYTES,
				   [PM_RATE_RCV] = view->rcv_bytes / PM_WORD_BYTES };
	struct progress progress =
		progress_since(averages || view->lower_bound ? before : NULL, view);
	pm_set filled = 0;

	for (uint32_t rate = 0, id = PM_FIRST_TRAFFIC; rate < PM_RATES; rate++, id++) {
		bool full = view->lower_bound & PM_BIT(id) &&
			    pm_port_baseline(view->port, id) == pm_narrow_max(id);

		if (progress.ms && (full || (averages && rates[rate] >= 0)))
			rates[rate] = (double)progress.count[rate] * 1000 / (double)progress.ms;
		else if (full)
			rates[rate] = 0;
		if (full || has_filled(view, rate, &progress))
			filled |= PM_BIT(id);
		if (rates[rate] >= 0)
			load_add(&loads[rate], (float)rates[rate], (float)rates[rate], 1);
	}
	return filled;
}

/*
 * Stores this sample's time on the manager's clock. Returns how far that was stepped since the last
 * sample.
 */
static int64_t note_clock(struct recorder *recorder, const struct pm_db *db)
{
	if (!recorder->now.slots)
		return 0;

	uint64_t then_ms =
		PM_MIN(fact_of(&recorder->now, FACT_CLOCK_MS, 0), (uint64_t)STORE_LATEST_MS);
	int64_t step_s =
		then_ms ? whole_seconds(recorder->timeline.sampled_ms - (int64_t)then_ms) : 0;

	fact_set(&recorder->now, FACT_CLOCK_MS, 0, (uint64_t)sample_time_ms(db));
	if (step_s && recorder->last_db)
		pm_db_shift_times(recorder->last_db, step_s);
	return step_s;
}

static void take_ports(struct recorder *recorder, struct sample *next, const struct pm_db *db,
		       const uint32_t *slot_of, struct loads *loads)
{
	/* After an interruption, a restarted manager may have the next sweep number by chance. */
	struct last_sample last = { recorder->timeline.sampled_ms, note_clock(recorder, db),
				    !recorder->interrupted &&
					    is_next_sweep(&recorder->last, next) &&
					    !was_spot_polled(recorder->last_db, db) };
	bool continuous = next->manager == recorder->last.manager &&
			  (!(next->flags & SAMPLE_AFTER_GAP) || next->flags & SAMPLE_AFTER_LEAP);
	const struct pm_db *before = continuous ? recorder->last_db : NULL;
	bool after_damage = next->flags & SAMPLE_INCOMPLETE;
	struct pm_port_view view;

	for (uint32_t slot = 0; slot < recorder->now.slots; slot++)
		fact_set(&recorder->now, FACT_PRESENT, slot, false);
	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			uint32_t slot = slot_of[port - db->ports];

			pm_port_view(&view, db, node, port);
			port_to_facts(&recorder->now, slot_of, &view);
			if (view.known & PM_ERROR_SET &&
			    (!count_port(&recorder->now, slot, db, &view, last) || after_damage)) {
				next->flags |= SAMPLE_INCOMPLETE;
				fact_set(&recorder->now, FACT_INCOMPLETE, slot, (uint64_t)next->id);
			}
			if (port->read_ms > last.time_ms)
				fact_set(&recorder->now, FACT_FILLED, slot,
					 measure_loads(loads->of[slot], &view, before,
						       !last.was_previous_sweep));
		}
	}
}

static void write_sample(struct recorder *recorder, struct sample *next, const struct pm_db *db)
{
	struct store *store = &recorder->store;
	uint32_t *slot_of = slots_assign(&recorder->slots, store, db);
	struct bytes block = { 0 };
	struct loads loads = { 0 };

	if (slot_of &&
	    store_has_memory(store, facts_widen(&recorder->now, recorder->slots.count) &&
					    loads_reset(&loads, recorder->slots.count))) {
		take_ports(recorder, next, db, slot_of, &loads);
		if (next->flags & SAMPLE_KEYFRAME)
			facts_clear(&recorder->stored);
		store_has_memory(store, facts_encode(&recorder->stored, &recorder->now, &block));
		sample_insert(store, next, &block);
		store_has_memory(store, loads_encode(&loads, &recorder->now, &block));
		store_put_block(store,
				STORE_QUERY(store, "INSERT INTO loads VALUES (?, ?)", next->id),
				&block);
		names_write(store, db, recorder->last_db, next->id);
	}
	free(loads.of);
	free(slot_of);
}

/* Damage must not end the recording: a keyframe needs nothing that came before it. */
static void restart_after_damage(struct recorder *recorder, struct sample *next)
{
	recorder->store.failed = recorder->store.damaged = false;
	unload(recorder);
	recorder->loaded = slots_read(&recorder->slots, &recorder->store);
	next->flags |= SAMPLE_KEYFRAME | SAMPLE_INCOMPLETE;
}

bool recorder_add(struct recorder *recorder, struct pm_db *db, int64_t now_ms,
		  struct pm_error *error)
{
	struct store *store = &recorder->store;
	struct timeline timeline = recorder->timeline;

	STORE_RUN(store, "BEGIN IMMEDIATE");
	if (!recorder->loaded)
		read_file(recorder);

	struct sample before = recorder->last, next = next_sample(recorder, db);

	if (!before.id || upkeep_before(store, &recorder->limits, &before, &next))
		next.flags |= SAMPLE_KEYFRAME;
	if (store->damaged)
		restart_after_damage(recorder, &next);
	write_sample(recorder, &next, db);
	upkeep_after(store, &recorder->limits, now_ms + timeline.lead_ms);
	timeline.sampled_ms = sample_time_ms(db);
	timeline_write(&timeline, store);
	pm_db_destroy(recorder->last_db);
	recorder->last_db = db;
	recorder->interrupted = !store_commit(store, error);
	recorder->last = recorder->interrupted ? before : next;
	if (recorder->interrupted)
		unload(recorder);
	else
		recorder->timeline = timeline;
	return !recorder->interrupted;
}
