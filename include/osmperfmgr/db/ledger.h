/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A port's accounts: how they are kept, and how readings enter them. See docs/exactness.md. */
#ifndef OSMPERFMGR_DB_LEDGER_H
#define OSMPERFMGR_DB_LEDGER_H

#include "osmperfmgr/db/db.h"

/* A port's accounts, unpacked. A total is its baseline plus what is carried. */
struct pm_ledger {
	uint64_t baseline[PM_COUNTERS];
	uint64_t carried[PM_COUNTERS];
	pm_set lower_bound;
	pm_set clear_sent;
};

static inline uint64_t pm_ledger_total(const struct pm_ledger *ledger, uint32_t id)
{
	return ledger->baseline[id] + ledger->carried[id];
}

void pm_ledger_load(struct pm_ledger *ledger, const struct pm_db *db, const struct pm_port *port);

/* The same, but quicker: of counters other than these it may leave zeros. */
void pm_ledger_load_for(struct pm_ledger *ledger, const struct pm_db *db,
			const struct pm_port *port, pm_set counters);

/* The cells that storing these counters would add. With room for those it cannot fail. */
uint32_t pm_ledger_lacks(const struct pm_ledger *ledger, const struct pm_db *db,
			 const struct pm_port *port, pm_set counters);

/* Writes back these counters, and the marks: all of it or, if memory is short, none. */
bool pm_ledger_store(const struct pm_ledger *ledger, struct pm_db *db, struct pm_port *port,
		     pm_set counters);

/*
 * Moves the carried traffic counts from cells into the DB's array, if that takes less memory.
 * The caller is about to add "more_cells" of them.
 */
void pm_ledger_pack(struct pm_db *db, uint64_t more_cells);

static inline uint64_t pm_port_baseline(const struct pm_port *port, uint32_t id)
{
	if (PM_BIT(id) & PM_TRAFFIC_SET)
		return port->traffic[id - PM_FIRST_TRAFFIC];
	return port->cells ? pm_cells_get(port->cells, PM_CELL_BASELINE, (uint8_t)id) : 0;
}

static inline uint64_t pm_port_detail(const struct pm_port *port, uint32_t id)
{
	return pm_cells_get(port->cells, PM_CELL_DETAIL, (uint8_t)(id - PM_RCV_LOCAL_PHYSICAL));
}

/* Makes these totals lower bounds. */
void pm_port_mark(struct pm_port *port, pm_set counters);

/* Replaces a cell that holds a set of counters by marks on them. The cell leaves room for those. */
static inline void pm_port_mark_instead(struct pm_port *port, uint8_t kind)
{
	pm_set counters = pm_cells_get(port->cells, kind, 0);

	pm_cells_set(&port->cells, kind, 0, 0);
	pm_port_mark(port, counters);
}

/* More than a data counter can have grown since the port's last whole reading. */
uint64_t pm_port_most_traffic(const struct pm_port *port, int64_t wall_ms);

struct pm_growth {
	pm_set counters; /* those that grew */
	uint64_t amount[PM_COUNTERS];
	bool reset; /* the port's counters have begun again */
	bool wiped; /* several fell at once, which no manager's clear of one counter explains */
};

/* What is known about a reading besides its values. */
struct pm_reading_context {
	int64_t wall_ms;
	bool master_clears; /* we are a standby, so a narrow counter that falls is no surprise */
};

/* Books a sample. False, with nothing booked, if memory is short. */
bool pm_ledger_book(struct pm_db *db, struct pm_port *port, const struct pm_sample *sample,
		    struct pm_reading_context context, struct pm_growth *growth);

#endif
