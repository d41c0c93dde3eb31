/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Turns a reading into totals. docs/exactness.md gives the rules. */
#include "osmperfmgr/db/ledger.h"

/* A baseline that no later reading can be compared with. */
#define NO_BASELINE UINT64_MAX

/* A counter this wide does not regrow to exactly its old value by chance. */
#define TRUSTED_BITS 16

/* The link may be faster than we know, and readings are timed at our end. */
#define RATE_SLACK 2
#define TIME_SLACK_MS 1000

uint64_t pm_port_most_traffic(const struct pm_port *port, int64_t wall_ms)
{
	double seconds = (double)(PM_MAX(wall_ms - port->read_ms, 0) + TIME_SLACK_MS) / 1000;
	double words = pm_link_data_rate(&port->link) * RATE_SLACK * seconds / PM_WORD_BYTES;

	return words > 0 && words < 1e19 && port->read_ms ? (uint64_t)words : UINT64_MAX;
}

static void rebase(struct pm_ledger *ledger, uint32_t id, uint64_t baseline)
{
	ledger->carried[id] = pm_ledger_total(ledger, id) - baseline;
	ledger->baseline[id] = baseline;
}

/* Notes which registers a group's baselines now come from. Returns it, if those are other ones. */
static pm_set note_source(uint16_t *flags, const struct pm_sample *sample, pm_set group,
			  uint16_t narrow, uint16_t wide)
{
	uint16_t source = sample->wide & group ? wide : narrow, other = source ^ narrow ^ wide;
	bool changed = *flags & other;

	if (!(sample->counters & group))
		return 0;
	*flags = (*flags & ~other) | source;
	return changed ? group : 0;
}

static pm_set note_sources(uint16_t *flags, const struct pm_sample *sample)
{
	pm_set errors = note_source(flags, sample, PM_STANDARD_SET & ~PM_DATA_SET,
				    PM_PORT_NARROW_ERRORS, PM_PORT_WIDE_ERRORS);

	return errors |
	       note_source(flags, sample, PM_DATA_SET, PM_PORT_NARROW_DATA, PM_PORT_WIDE_DATA);
}

/* The narrow and the wide register of one counter need not agree. Returns what it changed. */
static pm_set follow_source(struct pm_ledger *ledger, const struct pm_sample *sample, pm_set moved)
{
	pm_set changed = 0;

	PM_FOR_EACH_BIT(id, moved) {
		bool both_zero = sample->counters & PM_BIT(id) && !sample->value[id] &&
				 !ledger->baseline[id];

		if (pm_counters[id].wide_at && !both_zero) {
			rebase(ledger, id, NO_BASELINE);
			changed |= PM_BIT(id);
		}
	}
	return changed;
}

/* How a sample compares with the baselines that are not 0. */
struct comparison {
	pm_set fell; /* with no clear of ours */
	pm_set stood, rose;
};

static struct comparison compare(const struct pm_ledger *ledger, const struct pm_sample *sample)
{
	struct comparison found = { 0 };

	PM_FOR_EACH_BIT(id, sample->counters & PM_STANDARD_SET & ~ledger->clear_sent) {
		uint64_t baseline = ledger->baseline[id], value = sample->value[id];

		if (!baseline || baseline == NO_BASELINE)
			continue;
		if (value < baseline)
			found.fell |= PM_BIT(id);
		else if (value > baseline)
			found.rose |= PM_BIT(id);
		else if (value != pm_narrow_max(id))
			found.stood |= PM_BIT(id);
	}
	return found;
}

/* Falling traffic gives a reset away. So does any other fall, unless a counter stood still. */
static bool shows_reset(struct comparison found, const struct pm_sample *sample, bool master_clears)
{
	pm_set narrow_data = PM_DATA_SET & pm_attributes[PM_PORT_COUNTERS].counters;

	/* A manager clears only narrow counters, and only those that are half full. */
	if (master_clears)
		return found.fell & sample->wide & PM_DATA_SET || !(narrow_data & ~found.fell);
	return found.fell & PM_DATA_SET || (found.fell && !found.stood);
}

/* After a reset, the counters that may have regrown past their baselines, and so lost counts. */
static pm_set marks_for_reset(const struct pm_ledger *ledger, const struct pm_port *port,
			      const struct pm_sample *sample, struct pm_reading_context context,
			      struct pm_growth *growth)
{
	struct comparison found = compare(ledger, sample);
	pm_set suspects = port->flags & PM_PORT_BLANK ? found.rose : 0, marks = 0;

	growth->reset = shows_reset(found, sample, context.master_clears);
	/* A standby's master clears single counters, maybe several at once, and leaves the rest. */
	if (context.master_clears && !growth->reset)
		growth->wiped = pm_set_count(found.fell & PM_ERROR_SET) > 1 &&
				!(found.stood & PM_ERROR_SET);
	else
		growth->wiped = pm_set_count(found.fell) > 1;
	if (growth->reset)
		suspects = (PM_STANDARD_SET & ~found.fell) | ledger->clear_sent;
	/* A state file may tell of clears of counters that we do not know. */
	PM_FOR_EACH_BIT(id, suspects & PM_TOTAL_SET) {
		uint64_t value =
			sample->counters & PM_BIT(id) ? sample->value[id] : ledger->baseline[id];

		if (ledger->baseline[id] && (!(PM_BIT(id) & PM_DATA_SET) ||
					     value <= pm_port_most_traffic(port, context.wall_ms)))
			marks |= PM_BIT(id);
	}
	return marks;
}

/* Returns how much the total grows. */
static uint64_t step(struct pm_ledger *ledger, uint32_t id, uint64_t value)
{
	uint64_t baseline = ledger->baseline[id];
	bool ours = ledger->clear_sent & PM_BIT(id);

	if (baseline == NO_BASELINE) {
		ledger->lower_bound |= PM_BIT(id);
		rebase(ledger, id, value);
		return 0;
	}
	ledger->baseline[id] = value;
	if (value < baseline) {
		/* Someone else's clear came at an unknown time after our last reading. */
		if (!ours)
			ledger->lower_bound |= PM_BIT(id);
		ledger->carried[id] += baseline;
		return value;
	}
	/* Our clear was lost, or it ran and has been overtaken. Count the smaller answer. */
	if (ours && (value > baseline || pm_counters[id].bits < TRUSTED_BITS))
		ledger->lower_bound |= PM_BIT(id);
	return value - baseline;
}

static void keep_optional(struct pm_port *port, const struct pm_sample *sample)
{
	pm_set optional = sample->counters & ~PM_STANDARD_SET & ~PM_FEC_SET;

	PM_FOR_EACH_BIT(id, sample->counters & PM_DETAIL_SET)
		pm_cells_set(&port->cells, PM_CELL_DETAIL, (uint8_t)(id - PM_RCV_LOCAL_PHYSICAL),
			     sample->value[id]);
	if (optional & PM_TOTAL_SET)
		pm_cells_include(&port->cells, PM_CELL_READ, 0, optional & PM_TOTAL_SET);
}

static bool is_full(const struct pm_sample *sample, uint32_t id)
{
	return sample->value[id] == (sample->wide & PM_BIT(id) ? UINT64_MAX : pm_narrow_max(id));
}

/* Most readings are of a port that has counted nothing but traffic, and goes on doing so. */
static bool is_plain(const struct pm_port *port, const struct pm_sample *sample)
{
	if (port->cells || port->flags & (PM_PORT_BLANK | PM_PORT_BASELINE_SUSPECT) ||
	    sample->counters & ~PM_STANDARD_SET)
		return false;
	PM_FOR_EACH_BIT(id, sample->counters & ~PM_TRAFFIC_SET & ~sample->zeros)
		if (sample->value[id])
			return false;
	PM_FOR_EACH_BIT(id, sample->counters & PM_TRAFFIC_SET)
		if (sample->value[id] < port->traffic[id - PM_FIRST_TRAFFIC] || is_full(sample, id))
			return false;
	return true;
}

/* The fast path for such a reading, which gives the same result without unpacking a ledger. */
static void book_plain(struct pm_port *port, const struct pm_sample *sample,
		       struct pm_growth *growth)
{
	pm_set grown = 0;

	PM_FOR_EACH_BIT(id, sample->counters & PM_TRAFFIC_SET) {
		uint64_t value = sample->value[id],
			 *baseline = &port->traffic[id - PM_FIRST_TRAFFIC];

		grown |= (pm_set)(value != *baseline) << id;
		growth->amount[id] = value - *baseline;
		*baseline = value;
	}
	growth->counters = grown;
}

bool pm_ledger_book(struct pm_db *db, struct pm_port *port, const struct pm_sample *sample,
		    struct pm_reading_context context, struct pm_growth *growth)
{
	struct pm_ledger ledger;
	uint16_t flags = port->flags;
	pm_set new_source = note_sources(&flags, sample), moved = 0;

	*growth = (struct pm_growth){ 0 };
	/* A first reading holds counts of any age. */
	if (!port->read_ms)
		db->stat[PM_STAT_COUNTS_FROM_MS] = 1;
	else if (!db->stat[PM_STAT_COUNTS_FROM_MS])
		db->stat[PM_STAT_COUNTS_FROM_MS] = (uint64_t)context.wall_ms;
	if (flags == port->flags && is_plain(port, sample)) {
		book_plain(port, sample, growth);
		return true;
	}
	pm_ledger_load_for(&ledger, db, port, sample->counters);

	pm_set rebased = follow_source(&ledger, sample, new_source);

	ledger.lower_bound |= marks_for_reset(&ledger, port, sample, context, growth);
	PM_FOR_EACH_BIT(id, sample->counters & PM_TOTAL_SET) {
		uint64_t value = sample->value[id];

		if (value && is_full(sample, id))
			ledger.lower_bound |= PM_BIT(id);
		if (value == ledger.baseline[id] && !(ledger.clear_sent & PM_BIT(id)))
			continue;
		growth->amount[id] = step(&ledger, id, value);
		growth->counters |= growth->amount[id] ? PM_BIT(id) : 0;
		moved |= PM_BIT(id);
	}
	/* Traffic counters are cleared with no save first, so saved ones may have missed clears. */
	if (flags & PM_PORT_BASELINE_SUSPECT)
		ledger.lower_bound |= moved & PM_TRAFFIC_SET & ~sample->wide;
	if (sample->counters & PM_ERROR_SET & PM_STANDARD_SET)
		flags &= ~PM_PORT_BASELINE_SUSPECT;
	ledger.clear_sent &= ~sample->counters;
	if (!pm_ledger_store(&ledger, db, port, moved | rebased))
		return false;
	port->flags = flags;
	keep_optional(port, sample);
	return true;
}
