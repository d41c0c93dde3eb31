/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A GUID that is in the fabric decides, since names change and are shared. One that is not may be
 * that of a device that has been replaced, and the new one is known by its name or by its place.
 */
#include "locate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "node_index.h"

/* In stands_for: the plan has the node's own GUID, or several planned GUIDs have its name. */
#define ITSELF UINT64_MAX
#define CONTESTED (UINT64_MAX - 1)

struct locator {
	struct plan *plan;
	const struct pm_db *db;
	struct node_index index;
	uint64_t *stands_for; /* per node: the planned GUID of the device that it has replaced */
	bool *told;	      /* per name in the index: that it is shared */
	bool told_of_guid;
};

typedef void step_fn(struct locator *locator, struct plan_cable *cable, struct plan_end *end);

static void for_each_end(struct locator *locator, step_fn *step)
{
	for (uint32_t i = 0; i < locator->plan->count; i++)
		for (uint32_t side = 0; side < 2; side++)
			step(locator, &locator->plan->cables[i],
			     &locator->plan->cables[i].end[side]);
}

static struct plan_end *other_end(struct plan_cable *cable, const struct plan_end *end)
{
	return &cable->end[end == cable->end];
}

const struct pm_port *plan_cabled_port(const struct pm_db *db, const struct plan_end *end)
{
	const struct pm_port *port =
		end->node == PM_NO_NODE ? NULL : pm_node_port(db, &db->nodes[end->node], end->port);
	const struct pm_port *far = port ? pm_port_far_end(db, port) : NULL;

	return far && port->flags & far->flags & PM_PORT_LINKED ? port : NULL;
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

static void find_by_name(struct locator *locator, const struct plan_cable *cable,
			 struct plan_end *end)
{
	const struct node_name *found;
	uint32_t count = node_index_by_name(&locator->index, end->name, &found);

	if (count == 1)
		end->node = found->node;
	if (count < 2 || locator->told[found - locator->index.names])
		return;
	locator->told[found - locator->index.names] = true;
	plan_complain(locator->plan, cable->line,
		      "\"%s\" is ambiguous: %" PRIu32
		      " nodes share that name, such as %s and %s; give %s",
		      end->name, count, node_text(locator->db, found[0].node).text,
		      node_text(locator->db, found[1].node).text,
		      found->is_short ? "a whole name or a GUID" :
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
	if (end->node == PM_NO_NODE || locator->told_of_guid || !cable->line ||
	    node_answers_to(locator->db, end->node, end->name) ||
	    only_node_called(locator, end->name) == PM_NO_NODE)
		return;

	/* Somebody may have changed a name in a list, and left the GUID beside it. */
	struct pm_error remark;

	pm_fail(&remark, "the name \"%s\" and its GUID are of different nodes; the GUID counts: %s",
		end->name, node_text(locator->db, end->node).text);
	plan_remark(locator->plan, cable->line, remark.text);
	locator->told_of_guid = true;
}

static void find_node(struct locator *locator, struct plan_cable *cable, struct plan_end *end)
{
	if (end->guid)
		find_by_guid(locator, cable, end);
	else
		find_by_name(locator, cable, end);
	if (end->guid && end->node != PM_NO_NODE)
		locator->stands_for[end->node] = ITSELF;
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

static void claim_namesake(struct locator *locator, struct plan_cable *cable, struct plan_end *end)
{
	uint32_t node = namesake(locator, cable, end);

	if (node == PM_NO_NODE)
		return;

	uint64_t *claim = &locator->stands_for[node];

	if (*claim != ITSELF)
		*claim = !*claim || *claim == end->guid ? end->guid : CONTESTED;
}

static void take_namesake(struct locator *locator, struct plan_cable *cable, struct plan_end *end)
{
	uint32_t node = namesake(locator, cable, end);

	if (node != PM_NO_NODE && locator->stands_for[node] == end->guid)
		end->node = node;
}

static void take_by_place(struct locator *locator, struct plan_cable *cable, struct plan_end *end)
{
	if (!end->guid || end->node != PM_NO_NODE)
		return;

	const struct pm_port *near = plan_cabled_port(locator->db, other_end(cable, end));

	if (near && near->peer_number == end->port && locator->stands_for[near->peer] != ITSELF &&
	    node_answers_to(locator->db, near->peer, end->name))
		end->node = near->peer;
}

static int order_ends(const struct plan_end *a, const struct plan_end *b)
{
	int order = (a->node > b->node) - (a->node < b->node);

	if (!order && a->node == PM_NO_NODE)
		order = a->guid || b->guid ? (a->guid > b->guid) - (a->guid < b->guid) :
					     strcasecmp(a->name, b->name);
	return order ? order : a->port - b->port;
}

struct mention {
	struct plan_cable *cable;
	const struct plan_end *end;
};

/* The mentions of a port come together, and the first is the one that counts. */
static int by_port(const void *left, const void *right)
{
	const struct mention *a = left, *b = right;
	int order = order_ends(a->end, b->end);

	if (!order)
		order = a->cable->optional - b->cable->optional;
	if (!order)
		order = (a->cable->line > b->cable->line) - (a->cable->line < b->cable->line);
	return order ? order : (a->end > b->end) - (a->end < b->end);
}

static struct pm_short_text end_text(const struct plan_end *end)
{
	return pm_human_port(plan_end_name(end).text, end->port);
}

/* For a later mention of a port. */
static void merge(struct plan *plan, struct mention first, struct mention again)
{
	const struct plan_end *peer = other_end(first.cable, first.end);
	const struct plan_end *new_peer = other_end(again.cable, again.end);

	if (again.cable == first.cable)
		plan_complain(plan, again.cable->line, "%s is cabled to itself",
			      end_text(again.end).text);
	else if (again.cable->optional)
		return;
	else if (order_ends(peer, new_peer))
		plan_complain(plan, again.cable->line,
			      "%s goes to %s here, but to %s in line %" PRIu32,
			      end_text(again.end).text, end_text(new_peer).text,
			      end_text(peer).text, first.cable->line);
	else if (!rate_add(&first.cable->rate, again.cable->rate) && !plan->recorded)
		plan_complain(plan, again.cable->line, "%s is %s here, but %s in line %" PRIu32,
			      end_text(again.end).text, rate_text(again.cable->rate).text,
			      rate_text(first.cable->rate).text, first.cable->line);
}

static void drop_repeats(struct plan *plan, struct mention *mentions, bool *repeats)
{
	uint32_t count = 2 * plan->count, kept = 0;

	for (uint32_t i = 0; i < count; i++)
		mentions[i] =
			(struct mention){ &plan->cables[i / 2], &plan->cables[i / 2].end[i % 2] };
	qsort(mentions, count, sizeof(*mentions), by_port);
	for (uint32_t i = 1, first = 0; i < count; i++) {
		bool *repeat = &repeats[mentions[i].cable - plan->cables];

		if (order_ends(mentions[first].end, mentions[i].end)) {
			first = i;
		} else if (!*repeat) {
			*repeat = true;
			merge(plan, mentions[first], mentions[i]);
		}
	}
	for (uint32_t i = 0; i < plan->count; i++) {
		if (repeats[i])
			plan_drop_cable(&plan->cables[i]);
		else
			plan->cables[kept++] = plan->cables[i];
	}
	plan->count = kept;
}

static void locate_ends(struct locator *locator)
{
	for_each_end(locator, find_node);
	for_each_end(locator, claim_namesake);
	for_each_end(locator, take_namesake);
	for_each_end(locator, take_by_place);
}

bool plan_locate(struct plan *plan, const struct pm_db *db, struct pm_error *error)
{
	struct locator locator = { .plan = plan, .db = db };
	struct mention *mentions = calloc(2 * (size_t)plan->count + 1, sizeof(*mentions));
	bool *repeats = calloc((size_t)plan->count + 1, sizeof(*repeats));
	bool ready = node_index_open(&locator.index, db);

	locator.stands_for = calloc((size_t)db->node_count + 1, sizeof(*locator.stands_for));
	locator.told = calloc((size_t)locator.index.name_count + 1, sizeof(*locator.told));
	ready = ready && mentions && repeats && locator.stands_for && locator.told;
	if (ready)
		locate_ends(&locator);
	/* The ports of nodes that share a name would all seem to be listed twice. */
	if (ready && !plan->complaints)
		drop_repeats(plan, mentions, repeats);
	node_index_close(&locator.index);
	free(locator.stands_for);
	free(locator.told);
	free(repeats);
	free(mentions);
	return ready ? plan_is_sound(plan, error) : pm_fail(error, "out of memory");
}
