/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "reading.h"

#include "osmperfmgr/db/clock.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/health/view.h"
#include "osmperfmgr/signal/measure_ber.h"
#include "osmperfmgr/state/inherit.h"
#include "watch_notes.h"

/* A port drops what is sent to it while its link is down, which is no fault of its own. */
static uint64_t discards_while_up(const struct pm_db *db, const struct pm_reading *reading,
				  const struct pm_growth *growth, uint64_t inactive_before)
{
	const struct pm_port *port = reading->port;
	uint64_t discards = growth->amount[PM_XMIT_DISCARDS];
	uint64_t inactive = pm_port_detail(port, PM_XMIT_INACTIVE);

	if ((!(port->flags & PM_PORT_LINKED) && pm_port_number(db, reading->node, port)) ||
	    pm_port_noted(port, PM_NOTE_UNREAD) || growth->amount[PM_LINK_DOWNED])
		return 0;
	if (inactive >= inactive_before)
		inactive -= inactive_before;
	return discards - PM_MIN(discards, inactive);
}

/* While we were away, a host may have rebooted many times. Its own end counts the true flaps. */
static bool downs_may_be_boots(const struct pm_db *db, const struct pm_port *port)
{
	return !(port->flags & PM_PORT_WATCHED) && port->peer != PM_NO_NODE &&
	       db->nodes[port->peer].type == PM_NODE_CA;
}

static void note_unseen_downs(const struct pm_db *db, struct pm_port *port)
{
	struct pm_port *far = pm_port_far_end(db, port);

	pm_port_note(port, PM_NOTE_MAY_HAVE_BOOTED, true);
	/* So the adapter has been up since. */
	if (far)
		pm_cells_set(&far->cells, PM_CELL_LEFT_BEHIND, 0, 0);
}

static void keep_recent(const struct pm_round *round, struct pm_port *port,
			const struct pm_growth *growth, uint64_t discards, int64_t wall_ms)
{
	/* XmitWait grows on every busy port, so it is kept only where it has a threshold. */
	pm_set wait = round->config->alert_at[PM_ALERT_XMIT_WAIT] ? PM_BIT(PM_XMIT_WAIT) : 0;
	uint64_t window_ms = round->config->alert_window_ms;

	PM_FOR_EACH_BIT(id, growth->counters & (PM_ERROR_SET | wait)) {
		uint64_t amount = id == PM_XMIT_DISCARDS ? discards : growth->amount[id];

		if (id == PM_LINK_DOWNED && downs_may_be_boots(round->db, port))
			note_unseen_downs(round->db, port);
		else if (PM_BIT(id) & PM_PHYSICAL_SET)
			pm_recent_add_open(port, (uint8_t)id, amount, wall_ms, window_ms);
		else if (amount)
			pm_recent_add(port, (uint8_t)id, amount, wall_ms, window_ms);
	}
}

static void note_reset(struct pm_port *port, int64_t interval_ms, int64_t wall_ms)
{
	uint64_t unjudged = pm_cells_get(port->cells, PM_CELL_RESET, 0);

	pm_port_stamp(port, PM_CELL_RESET, 0, PM_MAX(unjudged, pm_downs_of_boots(interval_ms)),
		      wall_ms);
	pm_port_note(port,
		     PM_NOTE_RESET | (pm_port_noted(port, PM_NOTE_UNREAD) ? PM_NOTE_REBOOTED : 0),
		     true);
}

/* A counter that only waits for our first clear is not stuck. */
static void note_full(const struct pm_round *round, const struct pm_reading *reading,
		      const struct pm_growth *growth)
{
	struct pm_port *port = reading->port;
	pm_set read = reading->sample.counters;
	pm_set full = pm_port_full(round->db, port) & read & ~growth->counters;
	pm_set waiting = reading->clear_later |
			 (reading->reread & pm_cells_get(port->cells, PM_CELL_CLEAR_WANTED, 0));

	if (pm_watch_filled_lately(round, port))
		full &= pm_cells_get(port->cells, PM_CELL_STILL_FULL, 0);
	PM_FOR_EACH_BIT(id, full & waiting)
		if (!pm_cells_get(port->cells, PM_CELL_CLEAR_TRIES, (uint8_t)id))
			full &= ~PM_BIT(id);
	pm_cells_set(&port->cells, PM_CELL_STILL_FULL, 0,
		     full | (pm_cells_get(port->cells, PM_CELL_STILL_FULL, 0) & ~read));
}

static void keep_rates(const struct pm_reading *reading, const struct pm_growth *growth,
		       int64_t interval_ms)
{
	for (uint32_t rate = 0, id = PM_FIRST_TRAFFIC; rate < PM_RATES; rate++, id++)
		if (reading->sample.counters & ~reading->reread & PM_BIT(id))
			reading->port->rate[rate] =
				(float)growth->amount[id] * 1000 / (float)interval_ms;
	if (reading->whole)
		reading->port->flags |= PM_PORT_RATES;
}

static bool book_sample(struct pm_round *round, const struct pm_reading *reading)
{
	const struct pm_sample *sample = &reading->sample;
	struct pm_port *port = reading->port;
	int64_t wall_ms = pm_db_time_of(round->db, reading->mono_us);
	int64_t interval_ms = port->read_ms ? PM_MAX(wall_ms - port->read_ms, 0) : 0;
	struct pm_reading_context context = { wall_ms, round->policy == PM_CLEAR_BY_MASTER };
	uint64_t inactive = pm_port_detail(port, PM_XMIT_INACTIVE);
	struct pm_growth growth;

	if (sample->counters & PM_FEC_SET)
		pm_measure_ber(
			round->db, port, sample,
			(struct pm_ber_context){ reading->mono_us, reading->reread & PM_FEC_SET,
						 context.master_clears ||
							 round->config->clears == PM_CLEARS_FULL });
	if (!pm_ledger_book(round->db, port, sample, context, &growth))
		return false;

	bool judged = port->flags & PM_PORT_INHERITED &&
		      pm_inherit_sample(round->db, reading->node, port, sample, context);

	if (reading->report_growth && !judged)
		keep_recent(round, port, &growth,
			    discards_while_up(round->db, reading, &growth, inactive), wall_ms);
	if (growth.reset) {
		note_reset(port, interval_ms, wall_ms);
		pm_fec_note_reset(round->db, port);
	}
	/* Counters that are new to us, or restarted lately, may show no fall after a boot. */
	if (pm_port_noted(port, PM_NOTE_UNREAD) && port->flags & PM_PORT_LINKED &&
	    (!(port->flags & PM_PORT_WATCHED) ||
	     (reading->node->type == PM_NODE_CA && pm_cells_get(port->cells, PM_CELL_BOOTED, 0))))
		pm_port_note(port, PM_NOTE_MAY_HAVE_BOOTED, true);
	/* The link may be down still, though no topology has shown it. */
	if (round->spot && growth.counters & PM_BIT(PM_LINK_DOWNED))
		pm_port_note(port, PM_NOTE_UNREAD, true);
	if (growth.wiped)
		pm_port_note(port, PM_NOTE_WIPED, true);
	if (port->cells)
		note_full(round, reading, &growth);
	if (round->watch.ports)
		pm_watch_note_reading(round, reading, &growth, interval_ms);
	/* A small fabric can be swept twice in a millisecond. */
	if (port->read_ms && wall_ms >= port->read_ms && (reading->whole || !reading->last))
		keep_rates(reading, &growth, PM_MAX(interval_ms, 1));
	if (sample->counters & PM_ERROR_SET)
		port->flags |= PM_PORT_WATCHED;
	pm_emit(round->observer, round->db, reading->node, port,
		&(struct pm_event){
			.type = PM_EVENT_READING,
			.time = { reading->mono_us, wall_ms },
			.reading = { .counters = sample->counters,
				     .growth = &growth,
				     .tids = reading->tids,
				     .interval_s = (uint32_t)((interval_ms + 500) / 1000),
				     .between_sweeps = round->spot,
				     .report_growth = reading->report_growth } });
	return true;
}

/* Only at booking, so that no state file has a planned clear without the reading before it. */
static void note_wanted_clears(const struct pm_round *round, const struct pm_reading *reading)
{
	struct pm_cells **cells = &reading->port->cells;
	/* The reading that follows a Set of other counters plans nothing, and changes no plan. */
	pm_set planned = reading->sample.counters & ~reading->reread;
	pm_set wanted = pm_cells_get(*cells, PM_CELL_CLEAR_WANTED, 0) & ~planned;

	if (round->policy >= PM_CLEAR_AT_ONCE)
		wanted |= reading->clear_later;
	pm_cells_set(cells, PM_CELL_CLEAR_WANTED, 0, wanted);
}

bool pm_reading_book(struct pm_round *round, const struct pm_reading *reading)
{
	struct pm_port *port = reading->port;

	if (reading->last)
		port->flags &= ~PM_PORT_BUSY;
	if (reading->sample.counters && !book_sample(round, reading))
		return false;
	if (port->cells || reading->clear_later)
		note_wanted_clears(round, reading);
	if (reading->whole) {
		port->read_ms = pm_db_time_of(round->db, reading->mono_us);
		port->flags &= ~(PM_PORT_MISSED | PM_PORT_BLANK);
	}
	/* A boot takes a link down several times, so only a sweep's reading settles what it was. */
	if (reading->whole && !round->spot) {
		port->flags &= ~PM_PORT_DUE;
		if (port->cells)
			pm_port_note(port, PM_NOTE_UNREAD, false);
	}
	return !reading->then_cleared ||
	       pm_cells_include(&port->cells, PM_CELL_CLEAR_SENT, 0, reading->then_cleared);
}
