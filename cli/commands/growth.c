/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "growth.h"

#include <string.h>

#include "osmperfmgr/db/last_clear.h"

const char *change_name(enum change change)
{
	static const char *const names[] = {
		"none", "grew",	  "cleared", "restarted", "new",      "gone",
		"back", "unsure", "down",    "up",	  "recabled", "retrained",
	};

	return names[change];
}

/* False if the DB has no totals of this port and expects none. */
static bool look_up(struct pm_port_view *view, const struct pm_db *db, uint64_t guid,
		    uint8_t number)
{
	const struct pm_node *node = pm_db_find(db, guid);
	const struct pm_port *port = node ? pm_node_port(db, node, number) : NULL;

	*view = pm_unknown_port;
	if (!port || !pm_port_listed(port) || node->flags & PM_NODE_IGNORED)
		return false;
	pm_port_view(view, db, node, port);
	return true;
}

static bool is_absent(const struct pm_port_view *view)
{
	return view->node->flags & PM_NODE_ABSENT;
}

static bool any_fell(const struct pm_port_view *old, const struct pm_port_view *new)
{
	PM_FOR_EACH_BIT(id, old->known & new->known)
		if (new->total[id] < old->total[id])
			return true;
	return false;
}

/* Returns CHANGE_GREW if the two totals may be subtracted, even if they are equal. */
static enum change change_of_totals(const struct pm_port_view *old, const struct pm_port_view *new,
				    const struct pm_db *before, const struct pm_db *after)
{
	uint64_t cleared_ms = after->stat[PM_STAT_CLEARED_MS];
	struct pm_last_clear clear = pm_last_clear(after, new->port);

	if (!old->known)
		return new->known ? CHANGE_NEW : CHANGE_GREW;
	if (clear.own && clear.id != pm_last_clear(before, old->port).id)
		return CHANGE_CLEARED;
	if (cleared_ms != before->stat[PM_STAT_CLEARED_MS])
		return cleared_ms >= before->stat[PM_STAT_TAKEN_MS] &&
				       new->node->reset_s == cleared_ms / 1000 ?
			       CHANGE_CLEARED :
			       CHANGE_RESTARTED;
	if (new->node->reset_s != old->node->reset_s || any_fell(old, new))
		return CHANGE_RESTARTED;
	return CHANGE_GREW;
}

static bool subtract(struct pm_port_view *new, const struct pm_port_view *old)
{
	bool grew = false;

	PM_FOR_EACH_BIT(id, new->known) {
		new->total[id] -= old->total[id];
		/* Error correction counts on every healthy link, even an idle one. */
		grew |= new->total[id] && !(PM_BIT(id) & PM_FEC_SET);
	}
	return grew;
}

static enum change change_of_link(const struct pm_port_view *old, const struct pm_port_view *new)
{
	const struct pm_link *before = &old->port->link, *after = &new->port->link;
	bool was_up = old->port->flags & PM_PORT_LINKED, is_up = new->port->flags &PM_PORT_LINKED;

	if (!is_up)
		return was_up ? CHANGE_DOWN : CHANGE_NONE;
	if (old->peer_node &&
	    (old->peer_node->guid != new->peer_node->guid || old->peer_number != new->peer_number))
		return CHANGE_RECABLED;
	if (!was_up)
		return CHANGE_UP;
	return before->lanes != after->lanes || before->speed != after->speed ? CHANGE_RETRAINED :
										CHANGE_NONE;
}

/* Turns the newer totals into growth, and refines the change if the node left or came back. */
static void measure_totals(struct growth *growth, const struct pm_port_view *old)
{
	struct pm_port_view *new = &growth->view;
	bool left = is_absent(new) && !is_absent(old);

	if (growth->change == CHANGE_NEW || growth->change == CHANGE_RESTARTED) {
		new->known = 0;
		return;
	}
	new->known &= old->known;
	if (new->known)
		growth->interval_ms = PM_MAX(new->port->read_ms - old->port->read_ms, 0);
	if (growth->change == CHANGE_CLEARED || left || new->stale)
		new->lower_bound = new->known;
	if (growth->change == CHANGE_GREW && !subtract(new, old))
		growth->change = CHANGE_NONE;
	if (left)
		growth->change = CHANGE_GONE;
	else if (is_absent(old) && !is_absent(new) && growth->change != CHANGE_CLEARED)
		growth->change = CHANGE_BACK;
	else if (is_absent(new) && growth->change != CHANGE_GREW)
		growth->change = CHANGE_NONE;
	/* A port that could not be read, or whose counter is stuck, may well have counted. */
	else if (growth->change == CHANGE_NONE && (new->stale || new->lower_bound &PM_ERROR_SET))
		growth->change = CHANGE_UNSURE;
}

void growth_measure(struct growth *growth, const struct pm_db *before, const struct pm_db *after,
		    uint64_t guid, uint8_t number)
{
	struct pm_port_view old, *new = &growth->view;
	bool was_there = look_up(&old, before, guid, number);

	growth->old = old;
	growth->interval_ms = -1;
	if (look_up(new, after, guid, number)) {
		growth->change =
			was_there ? change_of_totals(&old, new, before, after) : CHANGE_NEW;
		measure_totals(growth, &old);
		if ((growth->change <= CHANGE_GREW || growth->change == CHANGE_UNSURE) &&
		    change_of_link(&old, new) != CHANGE_NONE)
			growth->change = change_of_link(&old, new);
		new->stale |= old.stale;
	} else {
		growth->change = was_there && !is_absent(&old) ? CHANGE_GONE : CHANGE_NONE;
		*new = old;
		new->known = 0;
	}
	new->lower_bound &= new->known;
	PM_FOR_EACH_BIT(id, PM_TOTAL_SET & ~new->known)
		new->total[id] = 0;
	memset(new->recent, 0, sizeof(new->recent));
}
