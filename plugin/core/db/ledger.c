/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Where a port's accounts are kept. */
#include "osmperfmgr/db/ledger.h"

#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/db/fec.h"

static void load_fec(struct pm_ledger *ledger, const struct pm_fec *fec, const struct pm_port *port)
{
	for (uint32_t i = 0; fec && i < PM_FEC_COUNTERS; i++) {
		ledger->baseline[PM_FIRST_FEC + i] = fec->baseline[i];
		ledger->carried[PM_FIRST_FEC + i] = pm_fec_total(fec, port, i) - fec->baseline[i];
	}
}

void pm_ledger_load_for(struct pm_ledger *ledger, const struct pm_db *db,
			const struct pm_port *port, pm_set counters)
{
	*ledger = (struct pm_ledger){ 0 };
	if (db->carried_traffic)
		memcpy(&ledger->carried[PM_FIRST_TRAFFIC], db->carried_traffic[port - db->ports],
		       sizeof(*db->carried_traffic));
	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		const struct pm_cell *cell = &port->cells->cell[i];

		if (cell->id >= PM_COUNTERS)
			continue;
		if (cell->kind == PM_CELL_BASELINE)
			ledger->baseline[cell->id] = cell->value;
		else if (cell->kind == PM_CELL_CARRIED)
			ledger->carried[cell->id] = cell->value;
		else if (cell->kind == PM_CELL_LOWER_BOUND)
			ledger->lower_bound = cell->value;
		else if (cell->kind == PM_CELL_CLEAR_SENT)
			ledger->clear_sent = cell->value;
	}
	memcpy(&ledger->baseline[PM_FIRST_TRAFFIC], port->traffic, sizeof(port->traffic));
	if (counters & PM_FEC_SET)
		load_fec(ledger, pm_fec_find(db, port), port);
}

void pm_ledger_load(struct pm_ledger *ledger, const struct pm_db *db, const struct pm_port *port)
{
	pm_ledger_load_for(ledger, db, port, PM_TOTAL_SET);
}

static pm_set carried_in_array(const struct pm_db *db)
{
	return db->carried_traffic ? PM_TRAFFIC_SET : 0;
}

static uint32_t lacks(const struct pm_port *port, uint8_t kind, uint32_t id, uint64_t value)
{
	return value && !pm_cells_find(port->cells, kind, (uint8_t)id);
}

uint32_t pm_ledger_lacks(const struct pm_ledger *ledger, const struct pm_db *db,
			 const struct pm_port *port, pm_set counters)
{
	uint32_t more = lacks(port, PM_CELL_LOWER_BOUND, 0, ledger->lower_bound) +
			lacks(port, PM_CELL_CLEAR_SENT, 0, ledger->clear_sent);

	counters &= ~PM_FEC_SET;
	PM_FOR_EACH_BIT(id, counters & ~PM_TRAFFIC_SET)
		more += lacks(port, PM_CELL_BASELINE, id, ledger->baseline[id]);
	PM_FOR_EACH_BIT(id, counters & ~carried_in_array(db))
		more += lacks(port, PM_CELL_CARRIED, id, ledger->carried[id]);
	return more;
}

/* A port gets a record only once there is something to put in it. */
static bool store_fec(const struct pm_ledger *ledger, struct pm_db *db, struct pm_port *port,
		      pm_set counters)
{
	struct pm_fec *fec = pm_fec_find(db, port);
	bool counted = false;

	PM_FOR_EACH_BIT(id, counters)
		counted |= ledger->baseline[id] || ledger->carried[id];
	if (counted && !fec)
		fec = pm_fec_add(db, port);
	if (!fec)
		return !counted;
	fec->read |= counted;
	PM_FOR_EACH_BIT(id, counters) {
		fec->baseline[id - PM_FIRST_FEC] = (uint32_t)ledger->baseline[id];
		pm_fec_set_total(fec, port, id - PM_FIRST_FEC, pm_ledger_total(ledger, id));
	}
	return true;
}

bool pm_ledger_store(const struct pm_ledger *ledger, struct pm_db *db, struct pm_port *port,
		     pm_set counters)
{
	pm_set in_array = carried_in_array(db);
	uint32_t more = pm_ledger_lacks(ledger, db, port, counters);

	if ((more && !pm_cells_reserve(&port->cells, more)) ||
	    (counters & PM_FEC_SET && !store_fec(ledger, db, port, counters & PM_FEC_SET)))
		return false;
	counters &= ~PM_FEC_SET;
	PM_FOR_EACH_BIT(id, counters & PM_TRAFFIC_SET)
		port->traffic[id - PM_FIRST_TRAFFIC] = ledger->baseline[id];
	PM_FOR_EACH_BIT(id, counters & in_array)
		db->carried_traffic[port - db->ports][id - PM_FIRST_TRAFFIC] = ledger->carried[id];
	if (!port->cells)
		return true;
	PM_FOR_EACH_BIT(id, counters & ~PM_TRAFFIC_SET)
		pm_cells_set(&port->cells, PM_CELL_BASELINE, (uint8_t)id, ledger->baseline[id]);
	PM_FOR_EACH_BIT(id, counters)
		pm_cells_set(&port->cells, PM_CELL_CARRIED, (uint8_t)id,
			     PM_BIT(id) & in_array ? 0 : ledger->carried[id]);
	pm_cells_set(&port->cells, PM_CELL_LOWER_BOUND, 0, ledger->lower_bound);
	pm_cells_set(&port->cells, PM_CELL_CLEAR_SENT, 0, ledger->clear_sent);
	return true;
}

void pm_port_mark(struct pm_port *port, pm_set counters)
{
	pm_cells_include(&port->cells, PM_CELL_LOWER_BOUND, 0, counters);
}

static uint64_t traffic_cells(const struct pm_db *db)
{
	uint64_t count = 0;

	for (uint32_t i = 0; i < db->port_count; i++)
		PM_FOR_EACH_BIT(id, db->ports[i].cells ? PM_TRAFFIC_SET : 0)
			count += !lacks(&db->ports[i], PM_CELL_CARRIED, id, 1);
	return count;
}

static void pack_port(struct pm_db *db, struct pm_port *port)
{
	struct pm_ledger ledger;
	struct pm_cells *smaller;

	pm_ledger_load(&ledger, db, port);
	pm_ledger_store(&ledger, db, port, PM_TRAFFIC_SET);
	if (pm_cells_copy(&smaller, port->cells)) {
		free(port->cells);
		port->cells = smaller;
	}
}

void pm_ledger_pack(struct pm_db *db, uint64_t more_cells)
{
	size_t cell_bytes = (traffic_cells(db) + more_cells) * sizeof(struct pm_cell);

	/* A list of cells has a header and malloc's too, so half the array's size is about even. */
	if (!db->carried_traffic && cell_bytes > db->port_count * sizeof(*db->carried_traffic) / 2)
		db->carried_traffic =
			calloc((size_t)db->port_count + 1, sizeof(*db->carried_traffic));
	for (uint32_t i = 0; db->carried_traffic && i < db->port_count; i++)
		if (db->ports[i].cells)
			pack_port(db, &db->ports[i]);
}
