/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/fec.h"

#include <stdlib.h>

#include "osmperfmgr/db/fec_cells.h"

#define TOTAL_BITS 48

/* Where the port's record is, or would be. */
static uint32_t position(const struct pm_db *db, uint32_t port)
{
	/* Records are sorted by port, so the number of ports without one bounds the search. */
	uint32_t without = db->port_count - db->fec_count;
	uint32_t low = port > without ? port - without : 0, high = PM_MIN(port, db->fec_count);

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (db->fec[middle].port < port)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct pm_fec *pm_fec_search(const struct pm_db *db, uint32_t port)
{
	uint32_t at = position(db, port);

	return at < db->fec_count && db->fec[at].port == port ? &db->fec[at] : NULL;
}

static bool set_room(struct pm_db *db, uint32_t room)
{
	struct pm_fec *array = reallocarray(db->fec, room, sizeof(*array));

	if (!array)
		return false;
	db->fec = array;
	db->fec_room = room;
	return true;
}

/* Gives every port a place at once. Inserting records one by one would take quadratic time. */
static bool spread(struct pm_db *db)
{
	uint32_t left = db->fec_count;

	if (!set_room(db, db->port_count))
		return false;
	for (uint32_t port = db->port_count; port--;) {
		if (left && db->fec[left - 1].port == port)
			db->fec[port] = db->fec[--left];
		else
			db->fec[port] = (struct pm_fec){ .port = port, .raw_ber = -1 };
	}
	db->fec_count = db->port_count;
	return true;
}

struct pm_fec *pm_fec_add(struct pm_db *db, const struct pm_port *port)
{
	struct pm_fec *fec = pm_fec_place(db, port);

	if (!fec && spread(db))
		fec = &db->fec[port - db->ports];
	if (fec)
		fec->used = true;
	return fec;
}

void pm_fec_trim(struct pm_db *db)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < db->fec_count; i++)
		if (db->fec[i].used && kept++ != i)
			db->fec[kept - 1] = db->fec[i];
	db->fec_count = kept;
	if (!kept) {
		free(db->fec);
		db->fec = NULL;
		db->fec_room = 0;
	} else if (kept < db->fec_room) {
		set_room(db, kept);
	}
}

uint64_t pm_fec_total(const struct pm_fec *fec, const struct pm_port *port, uint32_t counter)
{
	return pm_cells_get(port->cells, PM_CELL_FEC_TOP, (uint8_t)counter) << TOTAL_BITS |
	       (uint64_t)fec->total_high[counter] << 32 | fec->total_low[counter];
}

void pm_fec_set_total(struct pm_fec *fec, struct pm_port *port, uint32_t counter, uint64_t total)
{
	fec->total_low[counter] = (uint32_t)total;
	fec->total_high[counter] = (uint16_t)(total >> 32);
	pm_cells_set(&port->cells, PM_CELL_FEC_TOP, (uint8_t)counter, total >> TOTAL_BITS);
}

pm_set pm_fec_full(const struct pm_db *db, const struct pm_port *port)
{
	const struct pm_fec *fec = pm_fec_find(db, port);
	uint32_t most = 0;

	if (!fec || !fec->measured || port->link.state == PM_LINK_DOWN)
		return 0;
	for (uint32_t lane = 0; lane < PM_FEC_USUAL_LANES; lane++)
		most = PM_MAX(most, fec->lane[lane]);
	if (fec->baseline[PM_FEC_SYMBOLS - PM_FIRST_FEC] == UINT32_MAX)
		return !most || most == UINT32_MAX ? PM_BIT(PM_FEC_SYMBOLS) : 0;
	return most == UINT32_MAX ? PM_BIT(PM_FEC_CORRECTED) : 0;
}

void pm_fec_interrupt(struct pm_db *db, const struct pm_port *port)
{
	struct pm_fec *fec = pm_fec_find(db, port);

	if (fec) {
		fec->read_at_ms = 0;
		fec->measured = false;
	}
}

void pm_fec_drop_rate(struct pm_db *db, struct pm_port *port)
{
	struct pm_fec *fec = pm_fec_find(db, port);

	if (fec)
		fec->raw_ber = -1;
	pm_cells_drop(port->cells, PM_BIT(PM_CELL_EFFECTIVE), UINT32_MAX);
}

void pm_fec_start_over(struct pm_db *db, struct pm_port *port)
{
	struct pm_fec *fec = pm_fec_find(db, port);

	pm_fec_interrupt(db, port);
	pm_fec_drop_rate(db, port);
	if (fec)
		fec->earlier = 0;
}

static void take_marks(struct pm_port *port, const struct pm_port *theirs, uint8_t kind)
{
	pm_cells_include(&port->cells, kind, 0, pm_cells_get(theirs->cells, kind, 0) & PM_FEC_SET);
}

pm_set pm_fec_inherit(struct pm_db *db, struct pm_port *port, const struct pm_db *saved,
		      const struct pm_port *theirs)
{
	const struct pm_fec *from = pm_fec_find(saved, theirs);
	struct pm_fec *fec = from && from->read ? pm_fec_add(db, port) : NULL;

	if (!fec)
		return 0;
	if (fec->read) {
		fec->earlier = fec->earlier ? fec->earlier : from->earlier;
		return PM_FEC_SET;
	}
	*fec = *from;
	fec->port = (uint32_t)(port - db->ports);
	/* If its cells have been moved to the port, they hold the top bits and marks already. */
	if (!theirs->cells)
		return 0;
	for (uint32_t i = 0; i < PM_FEC_COUNTERS; i++)
		pm_fec_set_total(fec, port, i, pm_fec_total(from, theirs, i));
	take_marks(port, theirs, PM_CELL_LOWER_BOUND);
	take_marks(port, theirs, PM_CELL_CLEAR_SENT);
	return 0;
}
