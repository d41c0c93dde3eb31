/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/signal/measure_ber.h"

#include "osmperfmgr/db/fec_cells.h"
#include "osmperfmgr/db/ledger.h"
#include "osmperfmgr/signal/ber.h"
#include "osmperfmgr/signal/residual.h"

#define FULL UINT32_MAX
#define BLOCKS (PM_FEC_CORRECTED - PM_FIRST_FEC)
#define UNCORRECTABLE (PM_FEC_UNCORRECTABLE - PM_FIRST_FEC)
#define SYMBOLS (PM_FEC_SYMBOLS - PM_FIRST_FEC)

/* Readings are timed at our end, to the millisecond. */
#define SHORTEST_MS 10

/* A rate is rough with fewer counts than this, in a shorter time than this. */
#define ROUGH_COUNTS 100
#define ROUGH_MS 60000

/* One lane stands out if it has so many times the errors of the next, and too many for chance. */
#define LOPSIDED_RATIO 10
#define LOPSIDED_LEAST 100

/* The earlier level follows a rise slowly, so that a cable that fades for days still shows it. */
#define DAY_MS INT64_C(86400000)
#define FOLLOWS_RISE_MS (7 * DAY_MS)
#define FOLLOWS_FALL_MS DAY_MS

/* A counter that is cleared between all our readings shows a fall in one of so many. */
#define MOST_DOUBTS 6

/* What the counters show since the last reading. */
struct change {
	uint64_t of_port, of_lanes; /* two counts of the same corrections */
	uint64_t worst, next_worst;
	uint32_t worst_lane, full_lanes;
	bool fell;
};

static uint32_t last_of_lane(const struct pm_fec *fec, const struct pm_port *port, uint32_t lane)
{
	return lane < PM_FEC_USUAL_LANES ?
		       fec->lane[lane] :
		       (uint32_t)pm_cells_get(port->cells, PM_CELL_FEC_LANE, (uint8_t)lane);
}

static uint32_t lanes_of(const struct pm_port *port)
{
	return PM_MIN(port->link.lanes, PM_MOST_LANES);
}

/* After a fall, all that the counters hold is new. */
static struct change compare(const struct pm_fec *fec, const struct pm_port *port,
			     const struct pm_sample *sample)
{
	struct change change = { .fell = sample->value[PM_FEC_SYMBOLS] < fec->baseline[SYMBOLS] };

	for (uint32_t lane = 0; lane < lanes_of(port); lane++)
		change.fell |= sample->lane[lane] < last_of_lane(fec, port, lane);
	change.of_port = sample->value[PM_FEC_SYMBOLS] - (change.fell ? 0 : fec->baseline[SYMBOLS]);
	for (uint32_t lane = 0; lane < lanes_of(port); lane++) {
		uint64_t growth =
			sample->lane[lane] - (change.fell ? 0 : last_of_lane(fec, port, lane));
		bool full = sample->lane[lane] == FULL;
		uint64_t rank = full ? FULL : growth;

		change.of_lanes += growth;
		change.full_lanes += full;
		change.next_worst = PM_MAX(change.next_worst, PM_MIN(rank, change.worst));
		if (rank > change.worst) {
			change.worst = rank;
			change.worst_lane = lane;
		}
	}
	return change;
}

static double bits_per_second(const struct pm_port *port)
{
	return pm_link_signal_rate(&port->link) * 8;
}

double pm_fec_counts_per_second(const struct pm_fec *fec, const struct pm_port *port)
{
	return PM_MAX(fec->raw_ber, 0) * bits_per_second(port);
}

int64_t pm_fec_age_ms(const struct pm_fec *fec, int64_t mono_us)
{
	return fec->read_at_ms ? (int32_t)((uint32_t)(mono_us / 1000) - fec->read_at_ms) : -1;
}

/* Moves the earlier level towards the rate that is about to be replaced. */
static void follow_level(struct pm_fec *fec, int64_t now_ms, int64_t interval_ms)
{
	if (fec->raw_ber < 0 || fec->ber_floor || fec->rough)
		return;

	int64_t level = pm_ber_level(PM_MAX(fec->raw_ber, PM_LEAST_BER));
	int64_t gap = level - fec->earlier, pace_ms = gap > 0 ? FOLLOWS_RISE_MS : FOLLOWS_FALL_MS;

	/* By the clock, so that steps of less than one level still add up. */
	if (fec->earlier && interval_ms < pace_ms)
		level = fec->earlier + gap * (now_ms % pace_ms + interval_ms) / pace_ms -
			gap * (now_ms % pace_ms) / pace_ms;
	fec->earlier = (uint16_t)level;
}

static void take_worst_lane(struct pm_fec *fec, const struct pm_port *port, struct change change)
{
	/* Of several lanes that are full, none can be told to be the worst. */
	if (change.full_lanes > 1)
		return;
	fec->worst_lane = change.worst ? change.worst_lane + 1 : 0;
	fec->lopsided = lanes_of(port) > 1 && change.worst >= LOPSIDED_LEAST &&
			change.worst >= LOPSIDED_RATIO * change.next_worst;
}

static float rate_of(const struct pm_port *port, struct change change, int64_t interval_ms)
{
	double bits = bits_per_second(port) * (double)interval_ms / 1000;

	return (float)PM_MIN((double)PM_MAX(change.of_port, change.of_lanes) / bits, 1);
}

static void take_rate(struct pm_fec *fec, const struct pm_port *port,
		      const struct pm_sample *sample, struct change change, float ber)
{
	bool port_full = sample->value[PM_FEC_SYMBOLS] == FULL;
	/* Each lane has a counter of its own, and those last longer than the port's. */
	bool hidden = change.full_lanes || (port_full && !change.of_lanes);
	/* Below HDR a link may run with no correction, and then its zeros say nothing. */
	bool corrects = port->link.speed >= PM_HDR || pm_fec_total(fec, port, BLOCKS);

	if (!hidden || change.of_lanes)
		take_worst_lane(fec, port, change);
	/* Behind a full counter, what was last seen stands until the counts show more. */
	if (hidden)
		ber = PM_MAX(ber, fec->raw_ber);
	fec->ber_floor = hidden || port_full || change.fell;
	fec->raw_ber = ber > 0 || (corrects && !fec->ber_floor) ? ber : -1;
}

/* At a high rate, the counter can regrow past its last reading after the master's clear. */
static bool may_hide_clear(const struct pm_fec *fec, const struct pm_port *port,
			   int64_t interval_ms)
{
	double expected = pm_fec_counts_per_second(fec, port) * (double)interval_ms / 1000;
	double last = fec->baseline[SYMBOLS];

	return last + expected > FULL / 2.0 && last < 2 * expected;
}

/* True if the master's clear may explain a low rate. A repair looks the same, but lasts. */
static bool blames_master(const struct pm_fec *fec, struct pm_port *port, struct change change,
			  float ber, int64_t interval_ms)
{
	uint64_t doubts = pm_cells_get(port->cells, PM_CELL_FEC_DOUBTS, 0);
	bool doubted = !change.fell && doubts < MOST_DOUBTS && ber < fec->raw_ber / 2 &&
		       may_hide_clear(fec, port, interval_ms);

	pm_cells_set(&port->cells, PM_CELL_FEC_DOUBTS, 0, doubted ? doubts + 1 : 0);
	return change.fell || doubted;
}

static void measure_effective(const struct pm_fec *fec, struct pm_port *port,
			      const struct pm_sample *sample, int64_t interval_ms, bool cleared)
{
	uint64_t now = sample->value[PM_FEC_UNCORRECTABLE], last = fec->baseline[UNCORRECTABLE];

	/* A link loses blocks as it goes down and as it trains. */
	if (sample->counters & PM_BIT(PM_LINK_DOWNED) &&
	    sample->value[PM_LINK_DOWNED] > pm_port_baseline(port, PM_LINK_DOWNED))
		return;
	pm_count_uncorrectable(port, now < last ? now : now - last, interval_ms,
			       cleared || now < last || now == FULL);
}

static void measure(struct pm_fec *fec, struct pm_port *port, const struct pm_sample *sample,
		    struct pm_ber_context context)
{
	int64_t interval_ms = pm_fec_age_ms(fec, context.mono_us);
	bool was_measured = fec->measured;

	fec->measured = interval_ms > 0 && bits_per_second(port) > 0;
	if (!fec->measured)
		return;

	struct change change = compare(fec, port, sample);
	float ber = rate_of(port, change, interval_ms);
	bool by_master =
		context.master_clears && blames_master(fec, port, change, ber, interval_ms);

	measure_effective(fec, port, sample, interval_ms, by_master || change.fell);
	/* Someone else's clear has taken some of the counts, so a lower rate shows nothing. */
	if (was_measured && (by_master || change.fell) && ber < fec->raw_ber) {
		fec->measured = by_master;
		return;
	}
	follow_level(fec, context.mono_us / 1000, interval_ms);
	take_rate(fec, port, sample, change, ber);
	fec->rough =
		PM_MAX(change.of_port, change.of_lanes) < ROUGH_COUNTS && interval_ms < ROUGH_MS;
}

void pm_measure_ber(struct pm_db *db, struct pm_port *port, const struct pm_sample *sample,
		    struct pm_ber_context context)
{
	struct pm_fec *fec = pm_fec_add(db, port);

	if (!fec)
		return;

	int64_t interval_ms = pm_fec_age_ms(fec, context.mono_us);

	/* The lanes keep their last readings, so the next rate covers this moment too. */
	if (!context.reread && interval_ms >= 0 && interval_ms < SHORTEST_MS)
		return;
	if (!context.reread)
		measure(fec, port, sample, context);
	/* Our clear lets the next reading give the rate that full counters have hidden. */
	else if (fec->ber_floor && sample->value[PM_FEC_CORRECTED] < fec->baseline[BLOCKS])
		fec->measured = false;
	for (uint32_t lane = 0; lane < lanes_of(port); lane++)
		if (lane < PM_FEC_USUAL_LANES)
			fec->lane[lane] = sample->lane[lane];
		else
			pm_cells_set(&port->cells, PM_CELL_FEC_LANE, (uint8_t)lane,
				     sample->lane[lane]);
	fec->read_at_ms = PM_MAX((uint32_t)(context.mono_us / 1000), 1);
	fec->read = true;
	fec->blank = false;
}

void pm_fec_note_reset(struct pm_db *db, struct pm_port *port)
{
	struct pm_fec *fec = pm_fec_find(db, port);

	for (uint32_t i = 0; fec && i < PM_FEC_COUNTERS; i++)
		if (fec->baseline[i])
			pm_port_mark(port, PM_BIT(PM_FIRST_FEC + i));
	if (fec)
		fec->measured = false;
}
