/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "held.h"

#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/db/clock.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/redirect.h"

bool pm_held_add(struct pm_round *round, const struct pm_reading *reading)
{
	if (round->held_count == round->held_room) {
		uint32_t room =
			PM_MAX(round->held_room + round->held_room / 2, round->db->port_count) + 1;
		struct pm_reading *more = reallocarray(round->held, room, sizeof(*more));

		if (!more)
			return false;
		round->held = more;
		round->held_room = room;
	}
	/* A state file that is saved meanwhile must tell of the clear too. */
	if (reading->then_cleared &&
	    !pm_cells_include(&reading->port->cells, PM_CELL_CLEAR_UNBOOKED, 0,
			      reading->then_cleared))
		return false;
	round->held[round->held_count++] = *reading;
	return true;
}

/* A sweep checks every LID that answers, since one moved LID makes the unanswered ones suspect. */
struct pm_lid_claim *pm_held_claims(struct pm_round *round, uint32_t *count)
{
	const struct pm_db *db = round->db;
	struct pm_lid_claim *claims = calloc((size_t)db->port_count + 1, sizeof(*claims));

	*count = 0;
	if (!claims)
		return NULL;
	round->claimed = round->held_count;
	PM_FOR_EACH_NODE(node, db) {
		uint16_t last = 0;

		PM_FOR_EACH_PORT(port, db, node) {
			bool answers = !round->spot && !node->unanswered_tries &&
				       !(node->flags & PM_NODE_IGNORED);

			if (!port->lid || port->lid == last ||
			    !(answers || port->flags & PM_PORT_BUSY))
				continue;
			last = port->lid;
			claims[(*count)++] =
				(struct pm_lid_claim){ .port_guid = pm_port_guid(node, port),
						       .lid = last };
		}
	}
	pm_lid_claims_sort(claims, *count);
	return claims;
}

static enum pm_lid_verdict verdict_on(const struct pm_port *port, const struct pm_lid_claim *claims,
				      uint32_t count)
{
	const struct pm_lid_claim *claim = pm_lid_claim_find(claims, count, port->lid);

	return !port->lid ? PM_LID_MOVED : claim ? claim->verdict : PM_LID_UNKNOWN;
}

/* True if the reading does not follow on from this port's last one. */
static bool looks_foreign(const struct pm_db *db, const struct pm_reading *reading)
{
	const struct pm_port *port = reading->port;
	uint64_t most = pm_port_most_traffic(port, pm_db_time_of(db, reading->mono_us));

	PM_FOR_EACH_BIT(id, reading->sample.counters & PM_DATA_SET) {
		uint64_t value = reading->sample.value[id], baseline = pm_port_baseline(port, id);

		if (value > baseline && value - baseline > most)
			return true;
	}
	return reading->fell;
}

/* The node's ClassPortInfo may have come from the wrong LID too. */
static void forget_capabilities(struct pm_node *node)
{
	node->flags &= ~PM_NODE_CAPS_FRESH;
	node->refusals = 0;
}

static void discard(const struct pm_reading *reading)
{
	forget_capabilities(reading->node);
	if (reading->last)
		reading->port->flags &= ~PM_PORT_BUSY;
	pm_cells_set(&reading->port->cells, PM_CELL_CLEAR_WANTED, 0, 0);
	pm_port_mark_instead(reading->port, PM_CELL_CLEAR_UNBOOKED);
}

/* Nothing is asked at that LID until a topology gives it again. */
static void lose_lid(struct pm_round *round, const struct pm_reading *reading)
{
	uint16_t lid = reading->port->lid;

	if (!lid)
		return;
	pm_emit(round->observer, round->db, reading->node, reading->port,
		&(struct pm_event){ .type = PM_EVENT_LID_MOVED, .time = round->now, .lid = lid });
	PM_FOR_EACH_PORT(port, round->db, reading->node) {
		if (port->lid == lid) {
			port->lid = 0;
			pm_redirect_drop(port);
		}
	}
}

static void remove_first(struct pm_round *round, uint32_t count)
{
	round->held_count -= count;
	round->claimed = 0;
	if (round->held_count) {
		memmove(round->held, round->held + count, round->held_count * sizeof(*round->held));
		return;
	}
	free(round->held);
	round->held = NULL;
	round->held_room = 0;
}

/* A port that has moved to another's LID leaves its own unanswered. */
static bool some_port_newly_silent(const struct pm_db *db)
{
	PM_FOR_EACH_NODE(node, db) {
		if (node->unanswered_tries > 1 || node->flags & (PM_NODE_ABSENT | PM_NODE_IGNORED))
			continue;
		PM_FOR_EACH_PORT(port, db, node)
			if (port->lid &&
			    (port->flags & (PM_PORT_DUE | PM_PORT_BUSY)) == PM_PORT_DUE)
				return true;
	}
	return false;
}

/*
 * A check that gets no answer does not stop the counting, unless something suggests a move. Then
 * the counting waits for a discovery, which settles whatever was seen before it.
 */
static void update_lid_move_suspicion(struct pm_round *round, bool moved, bool foreign)
{
	uint64_t discoveries = round->db->stat[PM_STAT_DISCOVERIES];

	if (round->move_suspected && discoveries == round->suspected_at)
		return;
	round->suspicion_settled |= round->move_suspected;
	round->move_suspected = moved || (!round->suspicion_settled &&
					  (foreign || some_port_newly_silent(round->db)));
	round->suspected_at = discoveries;
}

/*
 * A LID that does not answer the check may belong to a node that has left, or one that ignores
 * SMPs. A second reading from it shows the latter.
 */
static bool trust_unanswered(struct pm_round *round, const struct pm_port *port)
{
	if (round->move_suspected || round->spot)
		return false;
	if (pm_port_noted(port, PM_NOTE_UNCHECKED))
		return true;
	round->second_reading_wanted = true;
	return false;
}

/* Gives each reading its verdict. True if the topology may be out of date. */
static bool judge(struct pm_round *round, const struct pm_lid_claim *claims, uint32_t count)
{
	struct pm_reading *end = round->held + round->claimed;
	bool moved = false, unanswered = false, foreign = false;

	for (uint32_t i = 0; i < count; i++)
		moved |= claims[i].verdict == PM_LID_MOVED;
	for (struct pm_reading *reading = round->held; reading != end; reading++) {
		reading->verdict = verdict_on(reading->port, claims, count);
		unanswered |= reading->verdict == PM_LID_UNKNOWN;
		foreign |= reading->verdict == PM_LID_UNKNOWN && looks_foreign(round->db, reading);
	}
	/* A spot poll checks too few LIDs to raise a suspicion, or to end one. */
	if (unanswered && !round->spot)
		update_lid_move_suspicion(round, moved, foreign);
	else if (!round->spot)
		round->move_suspected = false;
	round->second_reading_wanted = false;
	for (struct pm_reading *reading = round->held; reading != end; reading++) {
		reading->trusted = reading->verdict == PM_LID_UNKNOWN ?
					   trust_unanswered(round, reading->port) :
					   reading->verdict == PM_LID_CONFIRMED;
		if (reading->verdict == PM_LID_MOVED)
			lose_lid(round, reading);
		if (!reading->trusted)
			forget_capabilities(reading->node);
	}
	return moved || round->move_suspected;
}

bool pm_held_settle(struct pm_round *round, const struct pm_lid_claim *claims, uint32_t count)
{
	bool outdated = judge(round, claims, count);

	for (uint32_t i = 0; i < round->claimed; i++) {
		const struct pm_reading *reading = &round->held[i];

		pm_port_note(reading->port, PM_NOTE_UNCHECKED,
			     reading->verdict == PM_LID_UNKNOWN && !round->spot);
		if (!reading->trusted || pm_needs_capabilities(round, reading->node) ||
		    !pm_reading_book(round, reading))
			discard(reading);
		else if (reading->then_cleared)
			pm_cells_set(&reading->port->cells, PM_CELL_CLEAR_UNBOOKED, 0, 0);
	}
	remove_first(round, round->claimed);
	return outdated;
}

void pm_held_drop(struct pm_round *round)
{
	for (uint32_t i = 0; i < round->held_count; i++)
		discard(&round->held[i]);
	remove_first(round, round->held_count);
}

void pm_held_abandon(struct pm_round *round)
{
	if (!round->held_count && !round->lids_doubted)
		return;
	PM_FOR_EACH_NODE(node, round->db) {
		PM_FOR_EACH_PORT(port, round->db, node)
			if (port->flags & PM_PORT_BUSY)
				discard(&(struct pm_reading){ .node = node, .port = port });
	}
	remove_first(round, round->held_count);
}
