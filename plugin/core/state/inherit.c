/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/state/inherit.h"

#include <stdlib.h>

#include "merge_alerts.h"
#include "merge_cables.h"
#include "merge_clears.h"
#include "osmperfmgr/db/clock.h"
#include "osmperfmgr/db/fec.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/health/silence_table.h"
#include "osmperfmgr/signal/phy_table.h"

static bool make_room(struct pm_db *db, const struct pm_db *saved, int64_t wall_ms)
{
	struct pm_topology outline = { 0 };

	PM_FOR_EACH_NODE(node, saved) {
		const struct pm_node *known = pm_db_find(db, node->guid);

		pm_topology_add_node(&outline, node->guid, node->type,
				     known ? pm_node_name(db, known) : pm_node_name(saved, node));
		pm_topology_add_port(&outline,
				     &(struct pm_topology_port){ .number = node->first_number });
		pm_topology_add_port(&outline,
				     &(struct pm_topology_port){ .number = node->last_number });
	}

	bool done = pm_db_extend(db, &outline, wall_ms);

	pm_topology_free(&outline);
	return done;
}

static void assume_sent(struct pm_port *port)
{
	pm_set wanted = pm_cells_get(port->cells, PM_CELL_CLEAR_WANTED, 0);

	pm_cells_set(&port->cells, PM_CELL_CLEAR_WANTED, 0, 0);
	pm_cells_include(&port->cells, PM_CELL_CLEAR_SENT, 0, wanted);
}

/* A manager that was saved while running may have gone on to clear, with no further save. */
static void suspect_traffic(const struct pm_db *saved, struct pm_port *port)
{
	struct pm_cell *freely = pm_cells_find(port->cells, PM_CELL_CLEAR_FREELY, 0);

	/* Release 1.0.0 did not note at which ports it would. */
	if (freely || pm_cells_get(port->cells, PM_CELL_CLEAR_SENT, 0) & PM_TRAFFIC_SET ||
	    !saved->stat[PM_STAT_EDITION])
		port->flags |= PM_PORT_BASELINE_SUSPECT;
	/* The next reading will show a clear by differing from the baseline, unless that is 0. */
	PM_FOR_EACH_BIT(id, freely ? PM_TOTAL_SET & freely->value : 0)
		if (pm_port_baseline(port, id))
			freely->value &= ~PM_BIT(id);
	pm_port_mark_instead(port, PM_CELL_CLEAR_FREELY);
}

/* A clear that was planned at the time of the save may have been sent after it. */
static void assume_planned_clears_ran(struct pm_db *saved)
{
	for (struct pm_port *port = saved->ports; port != saved->ports + saved->port_count;
	     port++) {
		assume_sent(port);
		pm_port_mark_instead(port, PM_CELL_CLEAR_UNBOOKED);
		if (saved->stat[PM_STAT_ENABLED])
			suspect_traffic(saved, port);
		pm_cells_drop(port->cells,
			      PM_BIT(PM_CELL_CLEAR_FREELY) | PM_BIT(PM_CELL_CLEAR_TRIES) |
				      PM_BIT(PM_CELL_REDIRECT) | PM_BIT(PM_CELL_MERGE) |
				      PM_RETIRED_CELLS,
			      UINT32_MAX);
	}
}

static void take_port(struct pm_db *db, const struct pm_node *node, struct pm_port *port,
		      const struct pm_db *saved, struct pm_port *theirs)
{
	struct pm_port ours = *port;
	uint64_t guid = pm_port_guid(node, port);
	struct pm_ledger ledger;

	pm_ledger_load(&ledger, saved, theirs);
	*port = *theirs;
	*theirs = (struct pm_port){ .peer = PM_NO_NODE };
	pm_fec_inherit(db, port, saved, theirs);
	pm_ledger_store(&ledger, db, port, PM_TRAFFIC_SET);
	if (port->peer != PM_NO_NODE)
		port->peer = (uint32_t)(pm_db_find(db, saved->nodes[port->peer].guid) - db->nodes);
	pm_merge_alerts(db, node, port, &ours);
	pm_merge_waits(port, &ours);
	free(ours.cells);
	if (!db->has_topology)
		return;
	/* What we have seen of the fabric is newer. */
	if ((port->flags ^ ours.flags) & PM_PORT_LINKED && port->flags & PM_PORT_SOURCES)
		pm_port_note(port, PM_NOTE_UNREAD, true);
	port->flags = (port->flags & ~PM_PORT_LINKED) | (ours.flags & PM_PORT_LINKED);
	port->link = ours.link;
	port->lid = ours.lid;
	port->sl = ours.sl;
	if (ours.lid)
		pm_port_set_guid(node, port, guid);
	if (ours.peer != PM_NO_NODE) {
		if (port->peer != PM_NO_NODE && port->peer != ours.peer)
			pm_port_note(port, PM_NOTE_NEW_CABLE, true);
		port->peer = ours.peer;
		port->peer_number = ours.peer_number;
	}
}

/* Marks the counters of which both sides hold counts that have left the hardware. */
static void mark_shared(const struct pm_db *db, struct pm_port *port, const struct pm_db *saved,
			struct pm_port *inherited)
{
	struct pm_ledger ours, theirs;
	pm_set shared = 0;

	pm_ledger_load(&ours, db, port);
	pm_ledger_load(&theirs, saved, inherited);
	PM_FOR_EACH_BIT(id, PM_TOTAL_SET)
		if ((ours.carried[id] || ours.clear_sent & PM_BIT(id)) &&
		    (theirs.carried[id] || theirs.clear_sent & PM_BIT(id)))
			shared |= PM_BIT(id);
	pm_port_mark(port, shared);
	pm_port_mark(inherited, shared);
}

static bool await_common_reading(const struct pm_db *db, struct pm_port *port,
				 const struct pm_db *saved, struct pm_port *theirs, bool late)
{
	if (!(theirs->flags & PM_PORT_SOURCES))
		return false;
	port->flags |= PM_PORT_INHERITED;
	if (late)
		mark_shared(db, port, saved, theirs);
	return true;
}

static bool has_readings(const struct pm_db *db, const struct pm_node *node)
{
	PM_FOR_EACH_PORT(port, db, node)
		if (port->flags & PM_PORT_SOURCES)
			return true;
	return false;
}

/* Returns whether any port is left with two sets of accounts. */
static bool take_node(struct pm_db *db, struct pm_db *saved, const struct pm_node *from, bool late)
{
	struct pm_node *node = pm_db_find(db, from->guid);
	bool contested = false;

	node->reset_s = PM_MIN(node->reset_s, from->reset_s);
	node->had_sibling |= from->had_sibling;
	if (!(node->flags & PM_NODE_CAPS_FRESH) && from->capabilities)
		node->capabilities = from->capabilities;
	if (!db->has_topology)
		node->flags = from->flags & ~PM_NODE_CAPS_FRESH;
	else if (!has_readings(db, node))
		node->flags |= from->flags & (PM_NODE_ALERT | PM_NODE_ALERT_LOGGED);
	PM_FOR_EACH_PORT(theirs, saved, from) {
		struct pm_port *port = pm_node_port(db, node, pm_port_number(saved, from, theirs));

		if (!(port->flags & PM_PORT_SOURCES)) {
			take_port(db, node, port, saved, theirs);
		} else {
			pm_take_last_peer(db, port, saved, theirs);
			pm_merge_waits(port, theirs);
			if (pm_merge_is_newer(saved, theirs, port))
				pm_recent_close(port, UINT64_MAX, true);
			contested |= await_common_reading(db, port, saved, theirs, late);
		}
		port->flags |= PM_PORT_DUE;
	}
	/* Where we have totals of our own, our clock decides how long they are kept. */
	if (!contested && node->flags & from->flags & PM_NODE_ABSENT)
		node->left_s = PM_MIN(node->left_s, from->left_s);
	return contested;
}

bool pm_inherit(struct pm_db *db, struct pm_db *saved, int64_t wall_ms, bool late)
{
	int64_t ahead_s = ((int64_t)saved->stat[PM_STAT_TAKEN_MS] - wall_ms) / 1000;
	bool contested = false;

	pm_inherit_settle(db);
	/* The clock has been set back since, or the other host's is fast. */
	if (ahead_s > 0)
		pm_db_shift_times(saved, -ahead_s);
	pm_db_note_downtime(db, saved);
	pm_forget_in_saved(saved, db);
	if (!make_room(db, saved, wall_ms) || !pm_silences_merge(db, &saved->silences) ||
	    !pm_phy_merge(db, &saved->phy)) {
		pm_db_destroy(saved);
		return false;
	}
	pm_forget_as_saved(db, saved, false);
	assume_planned_clears_ran(saved);
	pm_merge_drop_outdated(saved, wall_ms);
	pm_merge_clears(db, saved);
	PM_FOR_EACH_NODE(node, saved)
		contested |= take_node(db, saved, node, late);
	pm_db_mark_shared_names(db);
	/* Ports have been taken over whole, with their peers. */
	pm_db_drop_places(db);
	pm_ledger_pack(db, 0);
	pm_fec_trim(db);
	/* A request in flight may have been answered before the other manager's last reading. */
	db->generation++;
	db->inherited = saved;
	if (!contested)
		pm_inherit_settle(db);
	return true;
}

static void copy_bit(pm_set *to, pm_set from, uint32_t id)
{
	*to = (*to & ~PM_BIT(id)) | (from & PM_BIT(id));
}

/*
 * Neither total is above the truth, so the larger one is the better. Of two equal ones, that which
 * carries more has seen a later clear, and so has the baseline that the hardware goes on from.
 */
static bool is_better(const struct pm_ledger *theirs, const struct pm_ledger *ours, uint32_t id)
{
	uint64_t their_total = pm_ledger_total(theirs, id), our_total = pm_ledger_total(ours, id);

	if (their_total != our_total)
		return their_total > our_total;
	if (theirs->carried[id] != ours->carried[id])
		return (int64_t)theirs->carried[id] > (int64_t)ours->carried[id];
	return ours->lower_bound & PM_BIT(id);
}

static void choose(struct pm_db *db, struct pm_port *port, struct pm_port *inherited,
		   pm_set counters)
{
	pm_set binding = pm_cells_get(inherited->cells, PM_CELL_MERGE, PM_MERGE_BINDING);
	struct pm_ledger ours, theirs;

	/* Each counter is decided once, since the inherited accounts do not follow our later
	 * clears. */
	counters &= PM_TOTAL_SET & ~pm_cells_get(inherited->cells, PM_CELL_MERGE, PM_MERGE_DECIDED);
	pm_cells_include(&inherited->cells, PM_CELL_MERGE, PM_MERGE_DECIDED, counters);
	pm_ledger_load(&ours, db, port);
	pm_ledger_load(&theirs, db->inherited, inherited);
	PM_FOR_EACH_BIT(id, counters) {
		bool take = binding & PM_BIT(id) || is_better(&theirs, &ours, id);
		const struct pm_ledger *loser = take ? &ours : &theirs;
		int64_t loser_carried = (int64_t)loser->carried[id];

		if (take) {
			ours.baseline[id] = theirs.baseline[id];
			ours.carried[id] = theirs.carried[id];
			copy_bit(&ours.lower_bound, theirs.lower_bound, id);
			copy_bit(&ours.clear_sent, theirs.clear_sent, id);
		}
		/* With no common reading, the loser may know of a clear that the winner missed. */
		if (!(binding & PM_BIT(id)) && loser_carried > (int64_t)ours.carried[id])
			ours.lower_bound |= PM_BIT(id);
	}
	pm_ledger_store(&ours, db, port, counters);
}

/* After a reset, marks the counters of which the other manager had read more than we did. */
static void share_reset(const struct pm_db *db, struct pm_port *port,
			const struct pm_port *inherited)
{
	pm_set decided = pm_cells_get(inherited->cells, PM_CELL_MERGE, PM_MERGE_DECIDED);
	struct pm_ledger ours, theirs;

	pm_ledger_load(&ours, db, port);
	pm_ledger_load(&theirs, db->inherited, inherited);
	PM_FOR_EACH_BIT(id, PM_STANDARD_SET & theirs.lower_bound & ~decided)
		if (pm_ledger_total(&theirs, id) > pm_ledger_total(&ours, id))
			pm_port_mark(port, PM_BIT(id));
}

bool pm_inherit_sample(struct pm_db *db, const struct pm_node *node, struct pm_port *port,
		       const struct pm_sample *sample, struct pm_reading_context context)
{
	struct pm_port *inherited = pm_port_in(db->inherited, db, node, port);
	struct pm_growth growth;

	if (!pm_ledger_book(db->inherited, inherited, sample, context, &growth))
		return false;
	pm_merge_follow_growth(db, inherited, &growth, context.wall_ms);
	choose(db, port, inherited, sample->counters);
	if (growth.reset)
		share_reset(db, port, inherited);
	return pm_merge_is_newer(db->inherited, inherited, port);
}

static void settle_group(struct pm_db *db, struct pm_port *port, struct pm_port *inherited,
			 pm_set group, uint16_t sources)
{
	uint16_t ours = port->flags & sources, theirs = inherited->flags & sources;

	if (ours && theirs && ours != theirs) {
		/* Baselines from other registers are no use, so what the other knew is lost. */
		pm_port_mark(port, group);
	} else if (theirs) {
		choose(db, port, inherited, group);
		port->flags |= theirs;
	}
}

static void settle_port(struct pm_db *db, const struct pm_node *node, struct pm_port *port)
{
	struct pm_port *inherited = pm_port_in(db->inherited, db, node, port);
	pm_set optional = pm_cells_get(inherited->cells, PM_CELL_READ, 0);

	settle_group(db, port, inherited, PM_STANDARD_SET & ~PM_DATA_SET,
		     PM_PORT_NARROW_ERRORS | PM_PORT_WIDE_ERRORS);
	settle_group(db, port, inherited, PM_DATA_SET, PM_PORT_NARROW_DATA | PM_PORT_WIDE_DATA);
	if (optional && pm_cells_include(&port->cells, PM_CELL_READ, 0, optional))
		choose(db, port, inherited, optional);
	choose(db, port, inherited, pm_fec_inherit(db, port, db->inherited, inherited));
	/* If no mark is left, the falls that we saw were the other manager's own clears. */
	pm_port_note(
		port, PM_NOTE_WIPED,
		(pm_port_noted(port, PM_NOTE_WIPED) || pm_port_noted(inherited, PM_NOTE_WIPED)) &&
			pm_cells_get(port->cells, PM_CELL_LOWER_BOUND, 0) & PM_ERROR_SET);
	pm_merge_recent(db, node, port, inherited);
	pm_merge_alerts(db, node, port, inherited);
	port->flags |= inherited->flags & PM_PORT_BASELINE_SUSPECT;
	port->flags &= ~PM_PORT_INHERITED;
}

void pm_inherit_settle_ports(struct pm_db *db, const uint8_t *chosen)
{
	if (!db->inherited)
		return;
	PM_FOR_EACH_NODE(node, db)
		PM_FOR_EACH_PORT(port, db, node)
			if (port->flags & PM_PORT_INHERITED &&
			    (!chosen || chosen[port - db->ports]))
				settle_port(db, node, port);
}

void pm_inherit_settle(struct pm_db *db)
{
	if (!db->inherited)
		return;
	pm_forget_as_saved(db, db->inherited, true);
	pm_inherit_settle_ports(db, NULL);
	pm_db_destroy(db->inherited);
	db->inherited = NULL;
}
