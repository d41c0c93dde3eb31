/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "fec_snapshot.h"

#include <string.h>

#include "osmperfmgr/db/fec_cells.h"
#include "osmperfmgr/signal/ber.h"

/* The bits of PM_CELL_FEC_RATE above the rate itself. */
enum { EARLIER_AT = 32, WORST_LANE_AT = 48, LOPSIDED_AT = 52, FLOOR_AT, READ_AT };

static uint64_t pack_rate(const struct pm_fec *fec)
{
	uint32_t rate;

	memcpy(&rate, &fec->raw_ber, sizeof(rate));
	return rate | (uint64_t)fec->earlier << EARLIER_AT |
	       (uint64_t)fec->worst_lane << WORST_LANE_AT | (uint64_t)fec->lopsided << LOPSIDED_AT |
	       (uint64_t)fec->ber_floor << FLOOR_AT | (uint64_t)fec->read << READ_AT;
}

static void unpack_rate(struct pm_fec *fec, uint64_t value)
{
	memcpy(&fec->raw_ber, &(uint32_t){ (uint32_t)value }, sizeof(fec->raw_ber));
	if (!(fec->raw_ber >= 0 && fec->raw_ber <= 1))
		fec->raw_ber = -1;
	fec->earlier = (uint16_t)PM_MIN(value >> EARLIER_AT & UINT16_MAX, pm_ber_level(1));
	fec->worst_lane = value >> WORST_LANE_AT & 0xf;
	fec->lopsided = value >> LOPSIDED_AT & 1;
	fec->ber_floor = value >> FLOOR_AT & 1;
	fec->read = value >> READ_AT & 1;
}

uint32_t pm_fec_to_cells(const struct pm_fec *fec, const struct pm_port *port,
			 struct pm_cell cells[PM_MOST_FEC_CELLS])
{
	if (!fec)
		return 0;

	uint32_t count = 0;

	for (uint32_t i = 0; i < PM_FEC_COUNTERS; i++) {
		uint64_t baseline = fec->baseline[i], total = pm_fec_total(fec, port, i);
		uint8_t id = (uint8_t)(PM_FIRST_FEC + i);

		if (baseline)
			cells[count++] = (struct pm_cell){ baseline, 0, PM_CELL_BASELINE, id };
		if (total != baseline)
			cells[count++] =
				(struct pm_cell){ total - baseline, 0, PM_CELL_CARRIED, id };
	}
	cells[count++] = (struct pm_cell){ .value = pack_rate(fec), .kind = PM_CELL_FEC_RATE };
	return count;
}

/* Whether it is one of those that stand for a record. */
static bool is_of_record(const struct pm_cell *cell)
{
	return cell->kind == PM_CELL_FEC_RATE ||
	       (cell->id - (uint32_t)PM_FIRST_FEC < PM_FEC_COUNTERS &&
		(cell->kind == PM_CELL_BASELINE || cell->kind == PM_CELL_CARRIED));
}

static void take_cell(struct pm_fec *fec, const struct pm_cell *cell)
{
	if (cell->kind == PM_CELL_FEC_RATE) {
		unpack_rate(fec, cell->value);
		return;
	}

	uint32_t i = cell->id - PM_FIRST_FEC;
	uint64_t total = ((uint64_t)fec->total_high[i] << 32 | fec->total_low[i]) + cell->value;

	if (cell->kind == PM_CELL_BASELINE)
		fec->baseline[i] = (uint32_t)cell->value;
	/* PM_CELL_FEC_TOP stays in the list, and has the bits above these. */
	fec->total_low[i] = (uint32_t)total;
	fec->total_high[i] = (uint16_t)(total >> 32);
}

bool pm_fec_from_cells(struct pm_db *db, const struct pm_port *port, struct pm_cell *cells,
		       uint32_t *count)
{
	uint32_t kept = 0;
	bool has_record = false;

	for (uint32_t i = 0; i < *count; i++)
		has_record |= cells[i].kind == PM_CELL_FEC_RATE && !cells[i].id;
	if (!has_record)
		return true;

	struct pm_fec *fec = pm_fec_add(db, port);

	if (!fec)
		return false;
	for (uint32_t i = 0; i < *count; i++) {
		if (is_of_record(&cells[i]))
			take_cell(fec, &cells[i]);
		else
			cells[kept++] = cells[i];
	}
	*count = kept;
	return true;
}
