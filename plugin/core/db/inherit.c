/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/inherit.h"

#include <stdlib.h>

/* Totals from before the latest clear_counters, on either manager, no longer count. */
static bool overrules(const struct pm_db *a, const struct pm_db *b)
{
	return a->stat[PM_STAT_CLEARED_MS] > b->stat[PM_STAT_CLEARED_MS];
}

static bool make_room(struct pm_db *db, const struct pm_db *saved, int64_t wall_ms)
{
	struct pm_topology shape = { 0 };

	PM_FOR_EACH_NODE(node, saved) {
		const struct pm_node *known = pm_db_find(db, node->guid);

		pm_topology_add_node(&shape, node->guid, node->type,
				     known ? pm_node_name(db, known) : pm_node_name(saved, node));
		pm_topology_add_port(&shape,
				     &(struct pm_topology_port){ .number = node->first_number });
		pm_topology_add_port(&shape,
				     &(struct pm_topology_port){ .number = node->last_number });
	}

	bool done = pm_db_extend(db, &shape, wall_ms);

	pm_topology_free(&shape);
	return done;
}

/* A clear that was planned at the time of the save may have been sent after it. */
static void assume_worst(struct pm_port *port, const struct pm_db *saved)
{
	struct pm_cell *wanted = pm_cells_find(port->cells, PM_CELL_CLEAR_WANTED, 0);
	struct pm_cell *sent = pm_cells_find(port->cells, PM_CELL_CLEAR_SENT, 0);

	if (wanted && sent)
		sent->value |= wanted->value;
	else if (wanted)
		wanted->kind = PM_CELL_CLEAR_SENT;
	pm_cells_drop(port->cells,
		      PM_BIT(PM_CELL_CLEAR_WANTED) | PM_BIT(PM_CELL_CLEAR_TRIES) |
			      PM_BIT(PM_CELL_REDIRECT),
		      UINT32_MAX);
	port->flags &= PM_PORT_SAVED_FLAGS;
	if (saved->stat[PM_STAT_ENABLED])
		port->flags |= PM_PORT_BASELINE_SUSPECT;
}

static void take_port(const struct pm_db *db, const struct pm_node *node, struct pm_port *port,
		      const struct pm_db *saved, struct pm_port *theirs)
{
	struct pm_port ours = *port;
	uint64_t guid = pm_port_guid(node, port);

	*port = *theirs;
	*theirs = (struct pm_port){ .peer = PM_NO_NODE };
	if (port->peer != PM_NO_NODE)
		port->peer = (uint32_t)(pm_db_find(db, saved->nodes[port->peer].guid) - db->nodes);
	free(ours.cells);
	if (!db->has_topology)
		return;
	/* What we have seen of the fabric is newer. */
	port->flags = (port->flags & ~PM_PORT_LINKED) | (ours.flags & PM_PORT_LINKED);
	port->link = ours.link;
	port->lid = ours.lid;
	port->sl = ours.sl;
	if (ours.lid)
		pm_port_set_guid(node, port, guid);
	if (ours.peer != PM_NO_NODE) {
		port->peer = ours.peer;
		port->peer_number = ours.peer_number;
	}
}

/* Returns whether any port is left with two sets of accounts. */
static bool take_node(struct pm_db *db, struct pm_db *saved, const struct pm_node *from)
{
	struct pm_node *node = pm_db_find(db, from->guid);
	bool contested = false;

	if (overrules(saved, db) || from->reset_s < node->reset_s)
		node->reset_s = from->reset_s;
	if (!(node->flags & PM_NODE_CAPS_FRESH) && from->capabilities)
		node->capabilities = from->capabilities;
	if (node->flags & from->flags & PM_NODE_ABSENT)
		node->left_s = PM_MIN(node->left_s, from->left_s);
	if (!db->has_topology)
		node->flags = from->flags & ~PM_NODE_CAPS_FRESH;
	PM_FOR_EACH_PORT(theirs, saved, from) {
		struct pm_port *port = pm_node_port(db, node, pm_port_number(saved, from, theirs));

		assume_worst(theirs, saved);
		if (!(port->flags & PM_PORT_SOURCES)) {
			take_port(db, node, port, saved, theirs);
		} else if (theirs->flags & PM_PORT_SOURCES) {
			port->flags |= PM_PORT_INHERITED;
			contested = true;
		}
		port->flags |= PM_PORT_DUE;
	}
	return contested;
}

bool pm_inherit(struct pm_db *db, struct pm_db *saved, int64_t wall_ms)
{
	bool contested = false;

	pm_inherit_settle(db);

	bool outdated = overrules(db, saved);

	if (outdated || !make_room(db, saved, wall_ms)) {
		pm_db_destroy(saved);
		return outdated;
	}
	PM_FOR_EACH_NODE(node, saved)
		contested |= take_node(db, saved, node);
	/* A request in flight may have been answered before the other manager's last reading. */
	db->generation++;
	db->inherited = saved;
	if (!contested)
		pm_inherit_settle(db);
	return true;
}

static struct pm_port *inherited_port(const struct pm_db *db, const struct pm_node *node,
				      const struct pm_port *port)
{
	return pm_node_port(db->inherited, pm_db_find(db->inherited, node->guid),
			    pm_port_number(db, node, port));
}

static void mark(struct pm_port *port, uint32_t mask)
{
	pm_cells_set(&port->cells, PM_CELL_LOWER_BOUND, 0,
		     pm_cells_get(port->cells, PM_CELL_LOWER_BOUND, 0) | mask);
}

static void doubt_port(struct pm_port *port, struct pm_port *inherited)
{
	struct pm_ledger ours, theirs;
	uint32_t mask = 0;

	pm_ledger_load(&ours, port);
	pm_ledger_load(&theirs, inherited);
	for (uint32_t id = 0; id < PM_COUNTERS; id++)
		if ((ours.carried[id] || ours.clear_sent & PM_BIT(id)) &&
		    pm_ledger_total(&theirs, id))
			mask |= PM_BIT(id);
	mark(port, mask);
	mark(inherited, mask);
}

void pm_inherit_late(struct pm_db *db)
{
	PM_FOR_EACH_NODE(node, db)
		PM_FOR_EACH_PORT(port, db, node)
			if (port->flags & PM_PORT_INHERITED)
				doubt_port(port, inherited_port(db, node, port));
}

static void copy_bit(uint32_t *to, uint32_t from, uint32_t id)
{
	*to = (*to & ~PM_BIT(id)) | (from & PM_BIT(id));
}

/* Neither total is above the truth, so the larger one is the better. */
static void choose(const struct pm_db *db, struct pm_port *port, struct pm_port *inherited,
		   uint32_t mask)
{
	bool overruled = overrules(db->inherited, db);
	struct pm_ledger ours, theirs;
	uint32_t decided = (uint32_t)pm_cells_get(inherited->cells, PM_CELL_DECIDED, 0);

	/* Once only, since the inherited does not hear of the clears that we send. */
	pm_cells_set(&inherited->cells, PM_CELL_DECIDED, 0, decided | mask);
	mask &= ~decided;
	pm_ledger_load(&ours, port);
	pm_ledger_load(&theirs, inherited);

	PM_FOR_EACH_BIT(id, mask) {
		uint64_t our_total = pm_ledger_total(&ours, id);
		uint64_t their_total = pm_ledger_total(&theirs, id);
		bool take = overruled || their_total > our_total ||
			    (their_total == our_total && ours.lower_bound & PM_BIT(id));
		int64_t loser_carried = (int64_t)(take ? ours : theirs).carried[id];

		if (take) {
			ours.baseline[id] = theirs.baseline[id];
			ours.carried[id] = theirs.carried[id];
			copy_bit(&ours.lower_bound, theirs.lower_bound, id);
			copy_bit(&ours.clear_sent, theirs.clear_sent, id);
		}
		/* With no common reading, the loser may know of a clear that the winner missed. */
		if (!overruled && loser_carried > (int64_t)ours.carried[id])
			ours.lower_bound |= PM_BIT(id);
	}
	pm_ledger_store(&ours, port, mask);
}

void pm_inherit_sample(struct pm_db *db, const struct pm_node *node, struct pm_port *port,
		       const struct pm_sample *sample)
{
	struct pm_port *inherited = inherited_port(db, node, port);
	uint64_t growth[PM_COUNTERS] = { 0 };
	uint32_t fell;

	if (pm_ledger_book(inherited, sample, growth, &fell))
		choose(db, port, inherited, sample->mask);
}

static void settle_group(const struct pm_db *db, struct pm_port *port, struct pm_port *inherited,
			 uint32_t mask, uint16_t sources)
{
	uint16_t ours = port->flags & sources, theirs = inherited->flags & sources;

	if (ours && theirs && ours != theirs) {
		/* Baselines from other registers are no use, so what the inherited knew is lost. */
		mark(port, mask);
	} else if (theirs) {
		choose(db, port, inherited, mask);
		port->flags |= theirs;
	}
}

static void settle_port(struct pm_db *db, const struct pm_node *node, struct pm_port *port)
{
	struct pm_port *inherited = inherited_port(db, node, port);

	settle_group(db, port, inherited, PM_ALL_MASK & ~PM_DATA_MASK,
		     PM_PORT_NARROW_ERRORS | PM_PORT_WIDE_ERRORS);
	settle_group(db, port, inherited, PM_DATA_MASK, PM_PORT_NARROW_DATA | PM_PORT_WIDE_DATA);
	port->flags |= inherited->flags & PM_PORT_BASELINE_SUSPECT;
	port->flags &= ~PM_PORT_INHERITED;
}

void pm_inherit_settle(struct pm_db *db)
{
	if (!db->inherited)
		return;
	PM_FOR_EACH_NODE(node, db)
		PM_FOR_EACH_PORT(port, db, node)
			if (port->flags & PM_PORT_INHERITED)
				settle_port(db, node, port);
	if (overrules(db->inherited, db))
		db->stat[PM_STAT_CLEARED_MS] = db->inherited->stat[PM_STAT_CLEARED_MS];
	pm_db_destroy(db->inherited);
	db->inherited = NULL;
}
