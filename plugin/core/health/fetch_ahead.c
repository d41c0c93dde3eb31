/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Has the processor fetch what the views of the next rows will read. */
#include "osmperfmgr/health/cables.h"

#include "osmperfmgr/db/fec.h"

#define FETCH_ALL(record) \
	(PM_FETCH(record, 0), PM_FETCH(record, sizeof(*(record)) / 2), \
	 PM_FETCH(record, sizeof(*(record)) - 1))

/* A DB that was read has a place for each port's FEC record, if any port has one. */
#define FETCH_PORT(db, index) \
	(FETCH_ALL(&(db)->ports[index]), \
	 (db)->fec_count == (db)->port_count ? FETCH_ALL(&(db)->fec[index]) : (void)0)

/* A row is four calls on its way, and each follows a pointer that the last has fetched. */
void pm_cables_fetch_ahead(const struct pm_db *db, const struct pm_ranking *ranking, uint32_t row)
{
	const struct pm_ranked *ahead = &ranking->best[row];
	const struct pm_port *near, *far;

	if (row + 8 >= ranking->count)
		return;
	PM_FETCH(ahead, 16 * sizeof(*ahead));
	FETCH_PORT(db, ahead[8].port);

	near = &db->ports[ahead[6].port];
	PM_FETCH_CELLS(near->cells);
	if (near->peer != PM_NO_NODE)
		PM_FETCH(&db->nodes[near->peer], 0);

	far = pm_port_peer(db, &db->ports[ahead[4].port]);
	if (far)
		FETCH_PORT(db, far - db->ports);

	near = &db->ports[ahead[2].port];
	far = pm_port_peer(db, near);
	if (far) {
		PM_FETCH_CELLS(far->cells);
		PM_FETCH(pm_node_name(db, &db->nodes[near->peer]), 0);
	}
}

void pm_cables_fetch_peers(const struct pm_db *db, uint32_t port)
{
	const struct pm_port *far;

	if (port + 16 >= db->port_count)
		return;
	far = pm_port_peer(db, &db->ports[port + 16]);
	if (far)
		FETCH_PORT(db, far - db->ports);
	far = pm_port_peer(db, &db->ports[port + 8]);
	if (far)
		PM_FETCH_CELLS(far->cells);
}
