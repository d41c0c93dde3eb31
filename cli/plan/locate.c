/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A planned GUID that is in the fabric identifies its node, since names change and may be shared.
 * If it is not there, the device may have been replaced. The replacement is the node that has its
 * name, or else a node of that name at the far end of the planned cable.
 */
#include "locate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "osmperfmgr/fabric/links.h"

#include "node_index.h"
#include "port_text.h"

/* Special values of "replaces". */
#define NOBODY UINT64_MAX	 /* the plan has this node's own GUID */
#define SEVERAL (UINT64_MAX - 1) /* several GUIDs that are gone had this node's name */

struct locator {
	struct plan *plan;
	const struct pm_db *db;
	struct node_index index;
	uint64_t *replaces; /* per node: the planned GUID of the device that it has replaced */
	bool *reported;	    /* per name in the index: it has had its complaint */
	bool guid_conflict_reported;
};

typedef void step_fn(struct locator *locator, struct plan_cable *cable, struct plan_end *end);

static void for_each_end(struct locator *locator, step_fn *step)
{
	for (uint32_t i = 0; i < locator->plan->count; i++)
		for (uint32_t side = 0; side < 2; side++)
			step(locator, &locator->plan->cables[i],
			     &locator->plan->cables[i].end[side]);
}

const struct pm_port *plan_cabled_port(const struct pm_db *db, const struct plan_end *end)
{
	const struct pm_port *port =
		end->node == PM_NO_NODE ? NULL : pm_node_port(db, &db->nodes[end->node], end->port);
	const struct pm_port *far = port ? pm_port_far_end(db, port) : NULL;

	if (!far || !(port->flags & far->flags & PM_PORT_LINKED))
		return NULL;
	return pm_node_is_internal(db, &db->nodes[end->node]) ||
			       pm_node_is_internal(db, &db->nodes[port->peer]) ?
		       NULL :
		       port;
}

static uint32_t only_node_called(const struct locator *locator, const char *name)
{
	const struct node_name *found;

	return node_index_by_name(&locator->index, name, &found) == 1 ? found->node : PM_NO_NODE;
}

static struct pm_short_text node_text(const struct pm_db *db, uint32_t node)
{
	const char *name = pm_node_name(db, &db->nodes[node]);

	return pm_short_text("\"%.*s\" (0x%016" PRIx64 ")", pm_text_fit(name, 200), name,
			     db->nodes[node].guid);
}

/* True the first time, so that a name that is on many lines gets one complaint. */
static bool first_report(struct locator *locator, const struct node_name *name)
{
	bool *reported = &locator->reported[name - locator->index.names], first = !*reported;

	*reported = true;
	return first;
}

static bool is_switch(const struct locator *locator, uint32_t node)
{
	return locator->db->nodes[node].type == PM_NODE_SWITCH;
}

static const char *part_of(const struct locator *locator, uint32_t node)
{
	return node_part(pm_node_name(locator->db, &locator->db->nodes[node]));
}

/* Adapter 1 is mlx5_0 or HCA-1. For a switch or a whole name, the number was that of a port. */
static void name_numbered_adapter(struct locator *locator, const struct plan_cable *cable,
				  struct plan_end *end)
{
	const struct node_name *host;
	bool counted = !end->guid && node_index_by_name(&locator->index, end->name, &host) &&
		       host->is_short && !is_switch(locator, host->node) && !strchr(end->name, ' ');

	if (!counted) {
		end->port = end->port ? end->port : end->adapter;
		return;
	}

	const char *example = part_of(locator, host->node);
	bool from_zero = !strncmp(example, "mlx5_", strlen("mlx5_"));

	if (!from_zero && strncmp(example, "HCA-", strlen("HCA-")) != 0) {
		if (first_report(locator, host))
			plan_complain(
				locator->plan, cable->line,
				"cannot tell which is adapter %u of \"%s\"; write its name, as in %s",
				end->adapter, end->name, node_text(locator->db, host->node).text);
		return;
	}

	char *name = strdup(pm_short_text(from_zero ? "%s mlx5_%d" : "%s HCA-%d", end->name,
					  end->adapter - from_zero)
				    .text);

	locator->plan->full |= !name;
	if (!name)
		return;
	free(end->name);
	end->name = name;
	end->port = PM_MAX(end->port, 1);
}

/*
 * No node has the planned adapter or chip. It is absent if its host is, or if the host's others are
 * named like it. Otherwise the plan and the fabric have different names for the same thing.
 */
static void find_host(struct locator *locator, const struct plan_cable *cable, struct plan_end *end)
{
	struct pm_short_text name = pm_short_text("%.*s", end->host_size, end->name);
	const char *part = end->name + end->host_size + 1;
	const struct node_name *host;
	uint32_t count = node_index_by_name(&locator->index, name.text, &host);

	if (!count)
		return;

	const char *example = part_of(locator, host->node);
	size_t letters = strcspn(part, "0123456789");
	bool on_switch = is_switch(locator, host->node);

	if (on_switch ? strchr(example, '/') && strchr(part, '/') :
			letters == strcspn(example, "0123456789") &&
				!strncasecmp(part, example, letters))
		return;
	if (count == 1 && !on_switch && !*example)
		end->node = host->node;
	else if (first_report(locator, host))
		plan_complain(locator->plan, cable->line,
			      on_switch ?
				      "\"%s\" is no port of the switch %s" DATE_HINT :
				      "\"%s\" is not how that host names its adapters: it has %s",
			      part, node_text(locator->db, host->node).text);
}

static void find_by_name(struct locator *locator, const struct plan_cable *cable,
			 struct plan_end *end)
{
	const struct pm_db *db = locator->db;
	const struct node_name *found;
	uint32_t count = node_index_by_name(&locator->index, end->name, &found);

	if (!count && end->host_size && strlen(end->name) > end->host_size)
		find_host(locator, cable, end);
	/* Aggregation nodes share a name. Any will do, since their cables are dropped. */
	else if (count == 1 || (count && pm_name_is_internal(end->name) &&
				pm_node_is_internal(db, &db->nodes[found->node])))
		end->node = found->node;
	else if (count && first_report(locator, found))
		plan_complain(locator->plan, cable->line,
			      "\"%s\" is ambiguous: %" PRIu32
			      " nodes share that name, such as %s and %s; give %s",
			      end->name, count, node_text(db, found[0].node).text,
			      node_text(db, found[1].node).text,
			      found->is_short ? "the adapter, a whole name or a GUID" :
						"a GUID, or use a node name map");
}

static void find_by_guid(struct locator *locator, const struct plan_cable *cable,
			 struct plan_end *end)
{
	uint32_t node = node_index_by_guid(&locator->index, end->guid);
	uint32_t owner = node == PM_NO_NODE || locator->plan->port_guids ?
				 node_index_by_port_guid(&locator->index, end->guid) :
				 PM_NO_NODE;

	end->node = owner == PM_NO_NODE ? node : owner;
	if (end->node == PM_NO_NODE || locator->guid_conflict_reported || !cable->line ||
	    node_answers_to(locator->db, end->node, end->name) ||
	    only_node_called(locator, end->name) == PM_NO_NODE)
		return;

	/* Somebody may have changed a name in a list, and left the GUID beside it. */
	struct pm_error remark;

	pm_fail(&remark, "the name \"%s\" and its GUID are of different nodes; the GUID counts: %s",
		end->name, node_text(locator->db, end->node).text);
	plan_remark(locator->plan, cable->line, remark.text);
	locator->guid_conflict_reported = true;
}

static void find_node(struct locator *locator, struct plan_cable *cable, struct plan_end *end)
{
	if (end->adapter)
		name_numbered_adapter(locator, cable, end);
	if (end->guid)
		find_by_guid(locator, cable, end);
	else
		find_by_name(locator, cable, end);
	if (end->guid && end->node != PM_NO_NODE)
		locator->replaces[end->node] = NOBODY;
}

/*
 * The node that has the name of a planned GUID which is not in the fabric. A device that was
 * already gone when the plan was recorded has none.
 */
static uint32_t namesake(const struct locator *locator, const struct plan_cable *cable,
			 const struct plan_end *end)
{
	return end->guid && end->node == PM_NO_NODE && !cable->optional ?
		       only_node_called(locator, end->name) :
		       PM_NO_NODE;
}

static void propose_replacement(struct locator *locator, struct plan_cable *cable,
				struct plan_end *end)
{
	uint32_t node = namesake(locator, cable, end);

	if (node == PM_NO_NODE)
		return;

	uint64_t *claim = &locator->replaces[node];

	if (*claim != NOBODY)
		*claim = !*claim || *claim == end->guid ? end->guid : SEVERAL;
}

static void accept_replacement(struct locator *locator, struct plan_cable *cable,
			       struct plan_end *end)
{
	uint32_t node = namesake(locator, cable, end);

	if (node != PM_NO_NODE && locator->replaces[node] == end->guid)
		end->node = node;
}

static void find_replacement_by_cable(struct locator *locator, struct plan_cable *cable,
				      struct plan_end *end)
{
	if (!end->guid || end->node != PM_NO_NODE)
		return;

	const struct pm_port *near = plan_cabled_port(locator->db, plan_other_end(cable, end));

	if (near && near->peer_number == end->port && locator->replaces[near->peer] != NOBODY &&
	    node_answers_to(locator->db, near->peer, end->name))
		end->node = near->peer;
}

/* The label of a switch that is absent stays a label. */
static void number_port(struct locator *locator, struct plan_cable *cable, struct plan_end *end)
{
	const char *why_not;

	if (!end->label.cage || end->node == PM_NO_NODE)
		return;
	end->port = pm_label_port(&locator->db->nodes[end->node], end->label, &why_not);
	if (!end->port)
		plan_complain(locator->plan, cable->line, "cannot find %s on %s: %s",
			      pm_label_text(end->label).text,
			      node_text(locator->db, end->node).text, why_not);
}

static void mark_internal(struct locator *locator, struct plan_cable *cable, struct plan_end *end)
{
	const struct pm_db *db = locator->db;

	cable->unwanted |= end->node == PM_NO_NODE ? pm_name_is_internal(end->name) :
						     pm_node_is_internal(db, &db->nodes[end->node]);
}

bool plan_locate(struct plan *plan, const struct pm_db *db, struct pm_error *error)
{
	static step_fn *const steps[] = { find_node,	      propose_replacement,
					  accept_replacement, find_replacement_by_cable,
					  number_port,	      mark_internal };
	struct locator locator = { .plan = plan, .db = db };
	bool ready = node_index_open(&locator.index, db);

	locator.replaces = calloc((size_t)db->node_count + 1, sizeof(*locator.replaces));
	locator.reported = calloc((size_t)locator.index.name_count + 1, sizeof(*locator.reported));
	ready = ready && locator.replaces && locator.reported;
	for (size_t i = 0; ready && i < PM_ARRAY_SIZE(steps); i++)
		for_each_end(&locator, steps[i]);
	plan_drop_unwanted(plan);
	node_index_close(&locator.index);
	free(locator.replaces);
	free(locator.reported);
	return ready ? plan_is_sound(plan, error) : pm_fail(error, "out of memory");
}
