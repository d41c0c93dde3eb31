/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/fec.h"

#include <stdlib.h>
#include <string.h>

/* Where the port's record is, or would be. */
static uint32_t position(const struct pm_db *db, uint32_t port)
{
	/* Each port has at most one, so where nearly all have it there is little to search. */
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

struct pm_fec *pm_fec_find(const struct pm_db *db, const struct pm_port *port)
{
	if (!db->fec_count)
		return NULL;

	uint32_t index = (uint32_t)(port - db->ports), at = position(db, index);

	return at < db->fec_count && db->fec[at].port == index ? &db->fec[at] : NULL;
}

static bool make_room(struct pm_db *db, uint32_t more)
{
	if (db->fec_count + more <= db->fec_room)
		return true;

	uint32_t room = PM_MIN(db->fec_count + db->fec_count / 2 + more, db->port_count);
	struct pm_fec *larger = reallocarray(db->fec, room, sizeof(*larger));

	if (!larger)
		return false;
	db->fec = larger;
	db->fec_room = room;
	return true;
}

struct pm_fec *pm_fec_add(struct pm_db *db, const struct pm_port *port)
{
	struct pm_fec *fec = pm_fec_find(db, port);

	if (fec || !make_room(db, 1))
		return fec;

	uint32_t index = (uint32_t)(port - db->ports), at = position(db, index);

	fec = &db->fec[at];
	memmove(fec + 1, fec, (db->fec_count++ - at) * sizeof(*fec));
	*fec = (struct pm_fec){ .port = index, .raw_ber = -1 };
	return fec;
}
