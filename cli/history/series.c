/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "series.h"

#include <stdlib.h>
#include <time.h>

#include "../common/clock.h"
#include "osmperfmgr/config/alert_kinds.h"
#include "osmperfmgr/signal/stall.h"
#include "store/port_facts.h"
#include "store/replay.h"
#include "store/slots.h"
#include "store/upkeep.h"

/* Ports times samples that take about 0.3 s to read. Beyond that, hourly summaries are used. */
#define MOST_LOADS_READ 12000000

/* In memory, about 150 MiB. */
#define MOST_POINTS 2000000

struct reader {
	struct series *series;
	struct replay replay;
	uint32_t *slot_of;	     /* by port */
	struct pm_link *link_before; /* by port: as the step began */
	pm_set *filled;		     /* by port: FACT_FILLED before its last change */
	uint32_t *port_of;	     /* by slot: 1 more than its place among the ports, or 0 */
	uint32_t step;
	int64_t first_id; /* of the step's samples */
};

/* Steps begin on round times of the local clock. */
static int64_t step_number(int64_t time_ms, int64_t step_ms, int64_t offset_ms)
{
	return (time_ms + DAY_MS + offset_ms) / step_ms;
}

static int64_t offset_of(const struct coverage *coverage, int64_t step_ms)
{
	struct tm local = { 0 };

	localtime_r(&(time_t){ coverage->until_ms / 1000 }, &local);
	/* Steps of hours must not split the summaries, which follow the hours of UTC. */
	return step_ms < SUMMARY_MS ? local.tm_gmtoff * 1000 : local.tm_gmtoff / 3600 * SUMMARY_MS;
}

static int64_t count_steps(const struct coverage *coverage, int64_t step_ms)
{
	int64_t offset_ms = offset_of(coverage, step_ms);

	return step_number(coverage->until_ms - 1, step_ms, offset_ms) -
	       step_number(coverage->since_ms, step_ms, offset_ms) + 1;
}

int64_t series_step_ms(struct store *store, const struct coverage *coverage, uint32_t most_steps)
{
	static const int32_t round_s[] = { 1,	 2,    5,    10,    15,	   20,	  30,
					   60,	 120,  180,  300,   600,   900,	  1200,
					   1800, 3600, 7200, 10800, 21600, 43200, 86400 };
	int64_t samples = coverage->last.id - coverage->first.id + 1;
	int64_t spacing_ms = (coverage->last.time_ms - coverage->first.previous_ms) / samples;
	int64_t least_ms = PM_MIN(spacing_ms, coverage->last.period_ms) * 9 / 10, step_ms = 0;
	bool thinned = !STORE_RUN(store, "SELECT 1 FROM loads WHERE sample = ?", coverage->last.id);

	if (thinned || samples > MOST_LOADS_READ / (slots_count(store) + 1))
		least_ms = PM_MAX(least_ms, PM_MIN(SUMMARY_MS,
						   (coverage->until_ms - coverage->since_ms) / 4));
	for (size_t i = 0;
	     !step_ms || step_ms < least_ms || count_steps(coverage, step_ms) > most_steps; i++)
		step_ms = i < PM_ARRAY_SIZE(round_s) ? round_s[i] * INT64_C(1000) : 2 * step_ms;
	return step_ms;
}

static struct point *point_of(const struct series *series, uint32_t port, uint32_t step)
{
	return &series->points[(size_t)port * series->step_count + step];
}

static void mark_filled(struct point *point, pm_set filled)
{
	point->load_lower_bound |= (filled & rate_bit(PM_RATE_XMIT)) != 0;
	point->wait_lower_bound |= (filled & rate_bit(PM_RATE_WAIT)) != 0;
}

static void take_module_facts(struct point *point, const struct facts *facts, uint32_t slot)
{
	point->heat = (uint16_t)PM_MAX(point->heat, fact_of(facts, FACT_MODULE_HEAT, slot));
	point->rx_loss = (uint16_t)PM_MAX(point->rx_loss, fact_of(facts, FACT_RX_LOSS, slot));
	point->tx_loss = (uint16_t)PM_MAX(point->tx_loss, fact_of(facts, FACT_TX_LOSS, slot));
}

static void observe(void *context, uint32_t fact, uint32_t slot, uint64_t value)
{
	const struct reader *reader = context;
	const struct facts *facts = &reader->replay.facts;

	if (!reader->port_of[slot])
		return;

	struct point *point = point_of(reader->series, reader->port_of[slot] - 1, reader->step);

	if (fact_is_growth(fact)) {
		point->errors = pm_capped_sum(point->errors, value);
		point->errors_lower_bound |= growth_lower_bound(facts, fact, slot) != 0;
	} else if (fact == FACT_BER) {
		point->raw_ber = PM_MAX(point->raw_ber, ber_of_fact(value));
	} else if (fact == FACT_MODULE_HEAT) {
		point->heat = (uint16_t)PM_MAX(point->heat, value);
	} else if (fact == FACT_RX_LOSS) {
		point->rx_loss = (uint16_t)PM_MAX(point->rx_loss, value);
	} else if (fact == FACT_TX_LOSS) {
		point->tx_loss = (uint16_t)PM_MAX(point->tx_loss, value);
	} else if (fact == FACT_LANES) {
		point->ber_lower_bound |= ber_is_lower_bound(facts, slot);
	} else if (fact == FACT_FILLED) {
		/* The old value held during this step, unless it ended at the first sample. */
		if (reader->replay.sample.id > reader->first_id)
			mark_filled(point, reader->filled[reader->port_of[slot] - 1]);
		reader->filled[reader->port_of[slot] - 1] = value;
	}
}

static struct figure scaled(const struct load *load, bool filled, double factor, double most)
{
	if (load_known_mean(load, filled) < 0 || factor <= 0)
		return (struct figure){ -1, -1 };
	return (struct figure){ PM_MIN(load_mean(load) * factor, most),
				PM_MIN(load->peak * factor, most) };
}

static struct pm_link link_now(const struct reader *reader, uint32_t port)
{
	return link_of_fact(fact_of(&reader->replay.facts, FACT_LINK, reader->slot_of[port]));
}

static struct pm_link faster(struct pm_link a, struct pm_link b)
{
	return pm_link_data_rate(&a) > pm_link_data_rate(&b) ? a : b;
}

/* A port that could not be read has not counted 0, and neither has a counter that is full. */
static void mark_point(struct point *point, const struct reader *reader, uint32_t slot)
{
	const struct facts *facts = &reader->replay.facts;

	point->unread = !point->errors &&
			(!fact_of(facts, FACT_PRESENT, slot) ||
			 !fact_of(facts, FACT_COUNTED, slot) || fact_of(facts, FACT_STALE, slot));
	point->errors_lower_bound |=
		fact_of(facts, FACT_INCOMPLETE, slot) >= (uint64_t)reader->first_id ||
		fact_of(facts, FACT_ALERTS, slot) & PM_BIT(PM_ALERT_COUNTER_STUCK);
	point->ber_lower_bound |= ber_is_lower_bound(facts, slot);
}

/* A link that slowed or dropped in the step has carried its load at the rate that it had. */
static void finish_point(const struct reader *reader, uint32_t index)
{
	const struct replay *replay = &reader->replay;
	struct point *point = point_of(reader->series, index, reader->step);
	uint32_t slot = reader->slot_of[index];
	const struct load *loads = replay->loads.of[slot];
	struct pm_port port = { .link = faster(reader->link_before[index],
					       link_now(reader, index)) };
	double capacity = pm_link_data_rate(&port.link);
	struct pm_node node = { 0 };

	node_from_facts(&node, &replay->facts, slot);
	reader->filled[index] = fact_of(&replay->facts, FACT_FILLED, slot);
	mark_filled(point, reader->filled[index]);
	point->bytes = scaled(&loads[PM_RATE_XMIT], point->load_lower_bound, PM_WORD_BYTES,
			      (double)UINT64_MAX);
	point->utilisation = scaled(&loads[PM_RATE_XMIT], point->load_lower_bound,
				    capacity > 0 ? PM_WORD_BYTES / capacity : -1, 1);
	point->wait_ticks =
		scaled(&loads[PM_RATE_WAIT], point->wait_lower_bound, 1, (double)UINT64_MAX);
	point->stall = (struct figure){ pm_port_stall(&node, &port, point->wait_ticks.mean),
					pm_port_stall(&node, &port, point->wait_ticks.peak) };
	point->raw_ber =
		PM_MAX(point->raw_ber, ber_of_fact(fact_of(&replay->facts, FACT_BER, slot)));
	take_module_facts(point, &replay->facts, slot);
	mark_point(point, reader, slot);
}

/* A step that lies between two samples has the rates of the later one, which covers it. */
static void fill_backwards(struct series *series, uint32_t step, uint32_t ports, int64_t from_ms)
{
	for (; step && !series->steps[step - 1].recorded &&
	       series->steps[step - 1].until_ms > from_ms;
	     step--) {
		series->steps[step - 1].recorded = true;
		for (uint32_t port = 0; port < ports; port++) {
			*point_of(series, port, step - 1) = *point_of(series, port, step);
			point_of(series, port, step - 1)->errors = 0;
		}
	}
}

static void read_step(struct reader *reader, uint32_t ports)
{
	static const struct point unknown = { { -1, -1 }, { -1, -1 },	 { -1, -1 },
					      { -1, -1 }, .raw_ber = -1, .unread = true };
	struct series *series = reader->series;
	struct replay *replay = &reader->replay;
	struct step *step = &series->steps[reader->step];
	struct sample first = replay->next;

	for (uint32_t port = 0; port < ports; port++) {
		*point_of(series, port, reader->step) = unknown;
		reader->link_before[port] = link_now(reader, port);
	}
	if (!first.id || first.time_ms > step->until_ms)
		return;
	reader->first_id = first.id;
	replay_through(replay, sample_until(replay->store, step->until_ms).id,
		       &(struct fact_observer){ observe, reader });
	step->recorded = true;
	for (uint32_t port = 0; port < ports && !replay->store->failed; port++)
		finish_point(reader, port);
	if (!(first.flags & SAMPLE_AFTER_GAP))
		fill_backwards(series, reader->step, ports, first.previous_ms);
}

static void find_slots(struct reader *reader, const struct pm_port_view *ports, uint32_t count)
{
	struct store *store = reader->replay.store;
	struct slots slots = { 0 };

	slots_read(&slots, store);
	for (uint32_t i = 0; i < count && !store->failed; i++) {
		const struct slot *found = slot_find(&slots, ports[i].node->guid, ports[i].number);

		if (!found) {
			store_damaged(store, "a port is missing");
			break;
		}
		reader->slot_of[i] = found->slot;
		reader->port_of[found->slot] = i + 1;
	}
	free(slots.sorted);
}

static bool lay_out(struct series *series, struct store *store, const struct coverage *coverage,
		    uint32_t port_count)
{
	int64_t step_ms = series->step_ms, offset_ms = offset_of(coverage, step_ms);
	int64_t count = count_steps(coverage, step_ms);
	int64_t end_ms =
		step_number(coverage->since_ms, step_ms, offset_ms) * step_ms - DAY_MS - offset_ms;

	if (count > MOST_POINTS / (port_count + 1))
		return store_fail(
			store, "that is over %d points: choose fewer cables or a longer --interval",
			MOST_POINTS);
	series->steps = calloc((size_t)count + 1, sizeof(*series->steps));
	series->points = calloc((size_t)count * port_count + 1, sizeof(*series->points));
	if (!store_has_memory(store, series->steps && series->points))
		return false;
	for (; series->step_count < count; end_ms += step_ms)
		series->steps[series->step_count++] =
			(struct step){ PM_MAX(end_ms, coverage->since_ms),
				       PM_MIN(end_ms + step_ms, coverage->until_ms), false };
	return true;
}

void series_read(struct series *series, struct store *store, const struct coverage *coverage,
		 int64_t step_ms, const struct pm_port_view *ports, uint32_t port_count)
{
	struct reader reader = { .series = series };

	*series = (struct series){ .step_ms = step_ms };
	if (!lay_out(series, store, coverage, port_count))
		return;
	replay_begin(&reader.replay, store, coverage->first.id);
	reader.slot_of = calloc((size_t)port_count + 1, sizeof(*reader.slot_of));
	reader.port_of = calloc((size_t)reader.replay.facts.slots + 1, sizeof(*reader.port_of));
	reader.link_before = calloc((size_t)port_count + 1, sizeof(*reader.link_before));
	reader.filled = calloc((size_t)port_count + 1, sizeof(*reader.filled));
	if (store_has_memory(store, reader.filled && reader.slot_of && reader.link_before &&
					    reader.port_of)) {
		find_slots(&reader, ports, port_count);
		for (; reader.step < series->step_count && !store->failed; reader.step++)
			read_step(&reader, port_count);
	}
	replay_end(&reader.replay);
	free(reader.filled);
	free(reader.slot_of);
	free(reader.link_before);
	free(reader.port_of);
}

void series_free(struct series *series)
{
	free(series->steps);
	free(series->points);
}
