/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/subnet_managers.h"

#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/fabric/links.h"
#include "osmperfmgr/health/port_alerts.h"

#include "event_context.h"

/* A minute, less what two discoveries that begin a minute apart may differ in length. */
#define MASTERLESS_MS 58000

#define NO_MASTER PM_BIT(PM_ALERT_NO_MASTER)
#define STANDBY_LOST PM_BIT(PM_ALERT_STANDBY_LOST)

bool pm_sm_at(const struct pm_port *port, struct pm_sm *sm)
{
	uint64_t value = pm_cells_get(port->cells, PM_CELL_SM, 0);

	*sm = (struct pm_sm){ (uint8_t)(value >> 8), (uint8_t)(value >> 16), (uint8_t)(value >> 24),
			      value & 2 };
	return value;
}

static void store(struct pm_port *port, struct pm_sm sm)
{
	pm_cells_set(&port->cells, PM_CELL_SM, 0,
		     1U | (uint32_t)sm.was_standby << 1 | (uint32_t)sm.state << 8 |
			     (uint32_t)sm.priority << 16 | (uint32_t)sm.misses << 24);
}

const char *pm_sm_state_name(struct pm_sm sm)
{
	static const char *const names[] = { "inactive", "discovering", "standby", "master" };

	if (sm.misses >= PM_SM_GONE)
		return "gone";
	return sm.misses || sm.state >= PM_ARRAY_SIZE(names) ? "not answering" : names[sm.state];
}

/* An SM in a switch is at port 0, which the DB has only if it is enhanced. */
static struct pm_port *port_of(const struct pm_db *db, const struct pm_topology_sm *seen)
{
	const struct pm_node *node = pm_db_find(db, seen->guid);

	return node ? pm_node_port(db, node, PM_MAX(seen->number, node->first_number)) : NULL;
}

static const struct pm_topology_sm *listed_at(const struct pm_sm_list *list, const struct pm_db *db,
					      const struct pm_node *node,
					      const struct pm_port *port)
{
	for (const struct pm_topology_sm *seen = list->sm; seen != list->sm + list->count; seen++)
		if (seen->guid == node->guid && port_of(db, seen) == port)
			return seen;
	return NULL;
}

/*
 * An SM that has never answered may want a key that we lack, so it is taken for the master if its
 * own port says that it is.
 */
static void follow_sm(struct pm_db *db, const struct pm_topology *topology,
		      const struct pm_node *node, struct pm_port *port, struct pm_sm sm)
{
	const struct pm_topology_sm *seen = listed_at(&topology->sms, db, node, port);
	bool may_be_hidden = seen || (topology->losses.guid && !(node->flags & PM_NODE_ABSENT));

	if (seen && (seen->state != PM_SM_UNANSWERED || sm.state == PM_SM_UNANSWERED))
		sm = (struct pm_sm){ seen->state, seen->priority, 0,
				     seen->state == PM_SM_STANDBY ||
					     (sm.was_standby && seen->state == PM_SM_DISCOVERING) };
	else
		sm.misses = may_be_hidden ? (uint8_t)PM_MIN(sm.misses + 1, PM_SM_GONE) : PM_SM_GONE;
	store(port, sm);
	if (!sm.misses && (sm.state == PM_SM_MASTER ||
			   (sm.state == PM_SM_UNANSWERED && seen && seen->has_master_lid)))
		db->stat[PM_STAT_MASTER_SM] = pm_port_guid(node, port);
	db->stat[PM_STAT_STANDBY_SMS] += !sm.misses && sm.state == PM_SM_STANDBY;
}

static void take_census(struct pm_db *db, const struct pm_topology *topology)
{
	struct pm_sm sm;

	for (uint32_t i = 0; i < topology->sms.count; i++) {
		struct pm_port *port = port_of(db, &topology->sms.sm[i]);

		if (port && !pm_sm_at(port, &sm))
			store(port, (struct pm_sm){ .state = PM_SM_UNANSWERED });
	}
	db->stat[PM_STAT_MASTER_SM] = db->stat[PM_STAT_STANDBY_SMS] = 0;
	PM_FOR_EACH_NODE(node, db)
		PM_FOR_EACH_PORT(port, db, node)
			if (port->cells && pm_sm_at(port, &sm))
				follow_sm(db, topology, node, port, sm);
}

/* How well a port suits no_master: it stays where it is, or goes to the last master, an SM, or us.
 */
static uint32_t claim_of(const struct pm_db *db, const struct pm_node *node,
			 const struct pm_port *port)
{
	struct pm_sm sm;

	if (pm_port_alerts(port) & NO_MASTER)
		return 4;
	if (pm_sm_at(port, &sm))
		return sm.state == PM_SM_MASTER ? 3 : 2;
	return pm_port_guid(node, port) == db->stat[PM_STAT_PORT_GUID];
}

static void raise_no_master(const struct pm_event_context *context)
{
	const struct pm_node *best_node = NULL;
	struct pm_port *best = NULL;
	uint32_t most = 0;

	PM_FOR_EACH_NODE(node, context->db) {
		PM_FOR_EACH_PORT(port, context->db, node) {
			uint32_t claim = claim_of(context->db, node, port);

			if (claim <= most)
				continue;
			most = claim;
			best_node = node;
			best = port;
		}
	}
	if (best)
		pm_set_alerts(context, best_node, best, pm_port_alerts(best) | NO_MASTER);
}

/* With no master, or with its switch lost, a standby's loss is part of a larger one. */
static void review_port(const struct pm_event_context *context, const struct pm_node *node,
			struct pm_port *port)
{
	bool has_master = context->db->stat[PM_STAT_MASTER_SM];
	pm_set before = pm_port_alerts(port),
	       alerts = before & ~(STANDBY_LOST | (has_master ? NO_MASTER : 0));
	struct pm_sm sm;
	bool gone = pm_sm_at(port, &sm) && sm.misses >= PM_SM_GONE;

	/* Another manager may have raised it, and we have then never seen that SM. */
	if (before & STANDBY_LOST ?
		    gone || !pm_sm_at(port, &sm) :
		    gone && sm.was_standby && has_master && !pm_port_lost(context->db, node, port))
		alerts |= STANDBY_LOST;
	pm_set_alerts(context, node, port, alerts);
	if (gone && !sm.was_standby && has_master)
		pm_cells_set(&port->cells, PM_CELL_SM, 0, 0);
}

void pm_sms_review_alerts(const struct pm_event_context *context)
{
	PM_FOR_EACH_NODE(node, context->db)
		PM_FOR_EACH_PORT(port, context->db, node)
			if (port->cells)
				review_port(context, node, port);
}

void pm_sms_review(struct pm_db *db, const struct pm_topology *topology, struct pm_time now,
		   const struct pm_observer *observer)
{
	const struct pm_event_context context = { db, now, observer };
	uint64_t *since_ms = &db->stat[PM_STAT_MASTERLESS_MS];

	if (!topology->sms.known)
		return;
	take_census(db, topology);
	if (db->stat[PM_STAT_MASTER_SM] || !*since_ms)
		*since_ms = db->stat[PM_STAT_MASTER_SM] ? 0 : (uint64_t)now.wall_ms;
	/* The other manager's alerts come with the end of the merge. */
	if (db->inherited)
		return;
	if (*since_ms && now.wall_ms - (int64_t)*since_ms >= MASTERLESS_MS)
		raise_no_master(&context);
	pm_sms_review_alerts(&context);
}
