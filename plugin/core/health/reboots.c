/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "reboots.h"

#include "osmperfmgr/db/ledger.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"

/* A node that has not come back by then is off, or its cable is dead. */
#define LONGEST_BOOT_S 900

static bool has_been_read(const struct pm_node *node, const struct pm_port *port)
{
	return node->flags & PM_NODE_IGNORED || (!(port->flags & (PM_PORT_DUE | PM_PORT_MISSED)) &&
						 !pm_port_noted(port, PM_NOTE_UNREAD));
}

static uint64_t counted_downs(const struct pm_port *port)
{
	return pm_cells_get(port->cells, PM_CELL_OPEN_GROWTH, PM_LINK_DOWNED);
}

/*
 * How many downs a reboot of this end explains. Usually its counters fall. Soon after an earlier
 * reboot they may be too small for that to show; then a down that only the far end counted proves
 * it, since a flap counts at both ends.
 */
static uint64_t explained_by(struct pm_port *port, const struct pm_port *far, int64_t wall_ms)
{
	uint64_t downs = pm_cells_get(port->cells, PM_CELL_RESET, 0);

	if (downs) {
		pm_port_stamp(port, PM_CELL_BOOTED, 0, 1, wall_ms);
	} else if (pm_cells_get(port->cells, PM_CELL_BOOTED, 0) && !counted_downs(port) &&
		   counted_downs(far)) {
		downs = PM_DOWNS_PER_BOOT;
		pm_port_note(port, PM_NOTE_RESET, true);
	}
	if (pm_port_noted(port, PM_NOTE_RESET))
		pm_port_note(port, PM_NOTE_REBOOTED, true);
	return downs;
}

/* Another tool's clear may have taken new errors from any counter, also from one that was 0. */
static void blame_other_tool(const struct pm_event_context *context, const struct pm_node *node,
			     struct pm_port *port)
{
	pm_port_mark(port, PM_ERROR_SET | PM_BIT(PM_XMIT_WAIT));
	/* A port with no link shows no sign of a reboot. */
	if (!(port->flags & PM_PORT_LINKED))
		return;
	context->db->stat[PM_STAT_OUTSIDE_CLEARS]++;
	pm_emit_at(context, node, port, PM_EVENT_OUTSIDE_CLEAR);
}

static void close_end(const struct pm_event_context *context, const struct pm_node *node,
		      struct pm_port *port, uint64_t excused, bool booted)
{
	pm_recent_close(port, excused, booted);
	pm_cells_set(&port->cells, PM_CELL_RESET, 0, 0);
	if (!pm_port_noted(port, PM_NOTE_REBOOTED)) {
		if (pm_port_noted(port, PM_NOTE_WIPED))
			blame_other_tool(context, node, port);
		pm_port_note(port, PM_NOTE_RESET, false);
	}
	pm_port_note(port, PM_NOTE_NO_BOOT | PM_NOTE_WIPED | PM_NOTE_MAY_HAVE_BOOTED, false);
}

static void wait_for_boot(struct pm_port *port, int64_t wall_ms, bool patient)
{
	int64_t latest_s = pm_recent_last_down_s(port);

	pm_port_note(port, PM_NOTE_NO_BOOT,
		     latest_s && (!patient || wall_ms / 1000 > latest_s + LONGEST_BOOT_S));
}

static bool shows_reset(const struct pm_port *port)
{
	return pm_cells_get(port->cells, PM_CELL_RESET, 0) && pm_port_noted(port, PM_NOTE_REBOOTED);
}

/* A boot whose downs are not open: they are too old, or we did not see them. A flap counts at the
 * host. */
static bool shows_boot(const struct pm_node *node, const struct pm_port *port,
		       const struct pm_port *far)
{
	const struct pm_port *host_end = node->type == PM_NODE_CA ? port : far;

	return shows_reset(port) || shows_reset(far) ||
	       ((pm_port_noted(port, PM_NOTE_MAY_HAVE_BOOTED) ||
		 pm_port_noted(far, PM_NOTE_MAY_HAVE_BOOTED)) &&
		!counted_downs(host_end));
}

static void review_port(const struct pm_event_context *context, const struct pm_node *node,
			struct pm_port *port, bool patient)
{
	struct pm_port *far = pm_port_far_end(context->db, port);
	int64_t wall_ms = context->now.wall_ms;
	uint64_t excused = 0;

	if (!far) {
		/* With a few downs, its errors are those of a link that trained and went again. */
		close_end(context, node, port, pm_cells_get(port->cells, PM_CELL_RESET, 0),
			  counted_downs(port) ? counted_downs(port) <= PM_DOWNS_PER_BOOT :
						pm_port_noted(port, PM_NOTE_MAY_HAVE_BOOTED));
		return;
	}
	if (!(port->flags & PM_PORT_LINKED) || !has_been_read(node, port) ||
	    !has_been_read(&context->db->nodes[port->peer], far)) {
		wait_for_boot(port, wall_ms, patient);
		return;
	}
	uint64_t downs = PM_MAX(pm_recent_open_downs(port), pm_recent_open_downs(far));

	if (downs)
		excused = pm_capped_sum(explained_by(port, far, wall_ms),
					explained_by(far, port, wall_ms));

	bool booted = excused || shows_boot(node, port, far);

	if (booted &&
	    (node->type == PM_NODE_CA || context->db->nodes[port->peer].type == PM_NODE_CA))
		pm_port_stamp(node->type == PM_NODE_CA ? port : far, PM_CELL_BOOTED, 0, 1, wall_ms);
	/* A host that is not read never shows a reboot. */
	if (downs && !booted &&
	    !((node->flags | context->db->nodes[port->peer].flags) & PM_NODE_IGNORED)) {
		pm_flaps_add(port, downs, wall_ms);
		pm_flaps_add(far, far == port ? 0 : downs, wall_ms);
	}
	close_end(context, node, port, excused, booted);
	close_end(context, &context->db->nodes[port->peer], far, excused, booted);
}

/* Once all its ports have had their turn, so that a switch gives one event. */
static void tell_of_reboot(const struct pm_event_context *context, const struct pm_node *node)
{
	const struct pm_port *witness = NULL;

	PM_FOR_EACH_PORT(port, context->db, node) {
		if (port->lid && (port->flags & (PM_PORT_DUE | PM_PORT_MISSED)) == PM_PORT_DUE)
			return;
		if (!witness && pm_port_noted(port, PM_NOTE_REBOOTED))
			witness = port;
	}
	if (!witness)
		return;
	pm_emit_at(context, node, witness, PM_EVENT_NODE_REBOOTED);
	PM_FOR_EACH_PORT(port, context->db, node)
		pm_port_note(port, PM_NOTE_RESET | PM_NOTE_REBOOTED | PM_NOTE_WIPED, false);
}

void pm_reboots_review(const struct pm_event_context *context, bool patient)
{
	PM_FOR_EACH_NODE(node, context->db)
		PM_FOR_EACH_PORT(port, context->db, node)
			if (port->cells)
				review_port(context, node, port, patient);
	PM_FOR_EACH_NODE(node, context->db)
		tell_of_reboot(context, node);
}
