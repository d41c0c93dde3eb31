/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * "forget" leaves a PM_CELL_FORGOTTEN at both ends, which stays if the cable returns. So a manager
 * with both that cell and the peer has seen the cable come back. One with only the peer has missed
 * the "forget", and follows it now.
 */
#include "merge_cables.h"

#include <stdlib.h>

#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/health/view.h"

struct merge {
	struct pm_db *db;
	const struct pm_db *marked;
	bool live; /* "db" is ours, so its cables that are up stay */

	/* Nodes that the other has dropped, so that their cables have no marks. */
	uint32_t *dropped, dropped_count;
	bool *queued;
};

static bool is_up(const struct merge *merge, const struct pm_port *port)
{
	return merge->live && merge->db->has_topology && port->flags & PM_PORT_LINKED;
}

static void note_forgotten(struct pm_port *port, uint64_t guid, uint32_t when)
{
	pm_port_stamp(port, PM_CELL_FORGOTTEN, 0, guid, when * INT64_C(1000));
}

static void uncable(struct merge *merge, struct pm_port *port, uint32_t when)
{
	const struct pm_node *peer = &merge->db->nodes[port->peer];

	if (merge->dropped && merge->queued && !merge->queued[port->peer] &&
	    !pm_db_find(merge->marked, peer->guid) &&
	    (!merge->live || peer->flags & PM_NODE_ABSENT)) {
		merge->queued[port->peer] = true;
		merge->dropped[merge->dropped_count++] = port->peer;
	}
	note_forgotten(port, peer->guid, when);
	pm_recent_drop(port);
	pm_cells_set(&port->cells, PM_CELL_DOWN, 0, 0);
	/* Our own alerts end at the next review, which tells of it. */
	if (!merge->live)
		pm_cells_drop(port->cells, PM_BIT(PM_CELL_ALERTS) | PM_BIT(PM_CELL_ALERT_SINCE),
			      UINT32_MAX);
	port->flags &= ~PM_PORT_LINKED;
	pm_port_set_peer(merge->db, port, PM_NO_NODE, 0);
}

static void forget_cable(struct merge *merge, struct pm_port *port, uint32_t when)
{
	struct pm_port *far = pm_port_far_end(merge->db, port);

	if (far && far != port && !is_up(merge, far))
		uncable(merge, far, when);
	uncable(merge, port, when);
}

static bool answered_since(const struct pm_node *node, const struct pm_port *port, uint32_t when)
{
	return port && node->flags & PM_NODE_ABSENT && port->read_ms / 1000 > when;
}

/* A node that is absent now, but was read after the "forget", has been lost anew. */
static bool has_been_back(const struct pm_db *db, const struct pm_node *node,
			  const struct pm_port *port, uint32_t when)
{
	return answered_since(node, port, when) ||
	       answered_since(&db->nodes[port->peer], pm_port_far_end(db, port), when);
}

static uint64_t peer_guid(const struct pm_db *db, const struct pm_port *port)
{
	return port->peer == PM_NO_NODE ? 0 : db->nodes[port->peer].guid;
}

static void follow_forget(struct merge *merge, const struct pm_node *node, struct pm_port *port,
			  const struct pm_port *theirs, bool final)
{
	const struct pm_cell *mark = pm_cells_find(theirs->cells, PM_CELL_FORGOTTEN, 0);

	if (!mark || mark->when <= pm_port_when(port, PM_CELL_FORGOTTEN, 0))
		return;

	uint64_t peer = peer_guid(merge->db, port);
	bool older = !merge->live && merge->db->stat[PM_STAT_TAKEN_MS] / 1000 < mark->when;
	bool disputed =
		peer && peer != peer_guid(merge->marked, theirs) && (peer == mark->value || older);

	if (disputed && !is_up(merge, port) && !has_been_back(merge->db, node, port, mark->when))
		forget_cable(merge, port, mark->when);
	else if (final || !disputed)
		note_forgotten(port, mark->value, mark->when);
}

static void forget_dropped(struct merge *merge, uint32_t when)
{
	while (merge->dropped_count) {
		const struct pm_node *node =
			&merge->db->nodes[merge->dropped[--merge->dropped_count]];

		PM_FOR_EACH_PORT(port, merge->db, node)
			if (port->peer != PM_NO_NODE && !is_up(merge, port))
				forget_cable(merge, port, when);
	}
}

static void follow_forgets(struct pm_db *db, const struct pm_db *marked, bool live, bool final)
{
	struct merge merge = { .db = db,
			       .marked = marked,
			       .live = live,
			       .dropped =
				       calloc((size_t)db->node_count + 1, sizeof(*merge.dropped)),
			       .queued =
				       calloc((size_t)db->node_count + 1, sizeof(*merge.queued)) };

	PM_FOR_EACH_NODE(from, marked) {
		const struct pm_node *node = pm_db_find(db, from->guid);

		PM_FOR_EACH_PORT(theirs, marked, from) {
			struct pm_port *port =
				node ? pm_node_port(db, node,
						    pm_port_number(marked, from, theirs)) :
				       NULL;

			if (!port || !theirs->cells)
				continue;
			follow_forget(&merge, node, port, theirs, final);
			forget_dropped(&merge, pm_port_when(theirs, PM_CELL_FORGOTTEN, 0));
		}
	}
	free(merge.dropped);
	free(merge.queued);
}

void pm_forget_in_saved(struct pm_db *saved, const struct pm_db *db)
{
	follow_forgets(saved, db, false, true);
}

void pm_forget_as_saved(struct pm_db *db, const struct pm_db *saved, bool final)
{
	follow_forgets(db, saved, true, final);
}

void pm_take_last_peer(struct pm_db *db, struct pm_port *port, const struct pm_db *saved,
		       const struct pm_port *theirs)
{
	if (port->peer != PM_NO_NODE || theirs->peer == PM_NO_NODE)
		return;

	const struct pm_cell *down = pm_cells_find(theirs->cells, PM_CELL_DOWN, 0);

	pm_port_set_peer(db, port,
			 (uint32_t)(pm_db_find(db, saved->nodes[theirs->peer].guid) - db->nodes),
			 theirs->peer_number);
	if (down)
		pm_port_stamp(port, PM_CELL_DOWN, 0, down->value, down->when * INT64_C(1000));
}
