/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf route": the cables from one adapter to another, in order. */
#include "../common/command.h"
#include "../history/span.h"
#include "forwarding.h"
#include "routings.h"
#include "shortest.h"

#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/health/cables.h"

#include <stdlib.h>
#include <string.h>

struct end {
	const struct pm_node *node;
	const struct pm_port *port;
};

struct hop {
	struct pm_port_view sender;
	struct pm_cable cable;
	uint32_t number; /* from 1 */
	bool certain;
};

struct route {
	const struct pm_db *db;
	struct hop hops[MOST_HOPS];
	uint32_t count;
};

/* The adapters' ports that the pattern names and that have a cable. Returns how many fit. */
static uint32_t find_ends(struct end *ends, uint32_t room, const struct pm_db *db,
			  const char *pattern, struct pm_error *error)
{
	uint8_t *chosen = pm_choose(db, pattern, error);
	uint32_t count = 0;
	bool one_host = true;

	if (!chosen)
		return 0;
	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			if (!(chosen[port - db->ports] & ~PM_CHOSEN_FAR_END) ||
			    node->type == PM_NODE_SWITCH || !pm_port_far_end(db, port))
				continue;
			one_host &=
				!count || pm_place(db, node).host == pm_place(db, ends->node).host;
			if (count < room)
				ends[count++] = (struct end){ node, port };
		}
	}
	free(chosen);
	if (count && one_host)
		return count;
	pm_fail(error, "\"%.*s\" must name one host or adapter with a cable",
		pm_text_fit(pattern, 200), pattern);
	return 0;
}

static const char *device_of(const struct pm_db *db, const struct end *end)
{
	return pm_device_name(pm_node_name(db, end->node));
}

/* Cables that are up, then adapters of one rail, then the first by name. */
static bool is_better_pair(const struct pm_db *db, const struct end pair[2],
			   const struct end best[2])
{
	bool up = pair[0].port->flags & pair[1].port->flags & PM_PORT_LINKED;
	bool alike = !strcmp(device_of(db, &pair[0]), device_of(db, &pair[1]));

	if (!best->node || up != (bool)(best[0].port->flags & best[1].port->flags & PM_PORT_LINKED))
		return !best->node || up;
	if (alike != !strcmp(device_of(db, &best[0]), device_of(db, &best[1])))
		return alike;
	return strverscmp(device_of(db, pair), device_of(db, best)) < 0;
}

/* A LID of an LMC is no port's own, so only the tables know whose it is. */
static uint32_t find_by_lid(struct end *end, const struct forwarding *forwarding, uint32_t lid)
{
	const struct pm_db *db = forwarding->db;

	for (uint32_t node = 0; lid && node < db->node_count; node++) {
		const struct pm_port *port = forwarding_port(forwarding, node, lid);
		const struct pm_port *far = port ? pm_port_peer(db, port) : NULL;

		if (far && db->nodes[port->peer].type != PM_NODE_SWITCH) {
			*end = (struct end){ &db->nodes[port->peer], far };
			return 1;
		}
	}
	return 0;
}

/* *lid is 0 unless the target was given as one. */
static bool choose_pair(struct end best[2], uint32_t *lid, const struct forwarding *forwarding,
			struct result *result)
{
	const char *const *operand = result->request->operand;
	const struct pm_db *db = forwarding->db;
	struct end from[MOST_HOPS], to[MOST_HOPS];
	uint64_t number = 0;
	uint32_t senders = find_ends(from, MOST_HOPS, db, operand[0], &result->error);
	uint32_t targets = pm_parse_number(operand[1], &number) && number < PM_MOST_LIDS ?
				   find_by_lid(to, forwarding, (uint32_t)number) :
				   0;

	*lid = targets ? (uint32_t)number : 0;
	if (senders && !targets)
		targets = find_ends(to, MOST_HOPS, db, operand[1], &result->error);
	if (!senders || !targets)
		return false;
	for (uint32_t i = 0; i < senders * targets; i++) {
		const struct end pair[2] = { from[i / targets], to[i % targets] };

		if (pair[0].port != pair[1].port && is_better_pair(db, pair, best))
			memcpy(best, pair, sizeof(pair));
	}
	if (!best->node) {
		pm_fail(&result->error, "both name the same port");
		return false;
	}
	if (senders * targets > 1)
		result_note(result, "of their ports, this is from %s:%u to %s:%u",
			    pm_node_name(db, best[0].node),
			    pm_port_number(db, best[0].node, best[0].port),
			    pm_node_name(db, best[1].node),
			    pm_port_number(db, best[1].node, best[1].port));
	return true;
}

/* The first port that leads nearer. The hop is certain only if it is the only one. */
static const struct pm_port *guess_port(const struct pm_db *db, const uint32_t *distance,
					uint32_t here, bool *certain)
{
	const struct pm_port *first = NULL;

	PM_FOR_EACH_PORT(port, db, &db->nodes[here]) {
		uint32_t there =
			port->flags & PM_PORT_LINKED ? pm_switch_beyond(db, port) : PM_NO_NODE;

		if (there == PM_NO_NODE || distance[there] >= distance[here])
			continue;
		*certain &= !first;
		first = first ? first : port;
	}
	return first;
}

static bool add_hop(struct route *route, struct end sender, bool certain)
{
	struct hop *hop = &route->hops[route->count];

	if (!sender.port || route->count == MOST_HOPS)
		return false;
	*hop = (struct hop){ .number = ++route->count, .certain = certain };
	pm_port_view(&hop->sender, route->db, sender.node, sender.port);
	pm_cable_at(&hop->cable, route->db, sender.node, sender.port);
	return true;
}

/* With a LID of 0 it takes a shortest path. False if that does not arrive. */
static bool follow(struct route *route, const struct forwarding *forwarding,
		   const struct end pair[2], uint32_t lid, const uint32_t *distance)
{
	const struct pm_db *db = route->db;
	const struct pm_port *last = pm_port_peer(db, pair[1].port);
	bool certain = true;

	for (struct end at = pair[0]; add_hop(route, at, certain || at.port == last);) {
		uint32_t here = pm_switch_beyond(db, at.port);

		if (here == PM_NO_NODE)
			return at.port == last;
		at.node = &db->nodes[here];
		if (lid)
			at.port = forwarding_port(forwarding, here, lid);
		else
			at.port = here == pair[1].port->peer ?
					  last :
					  guess_port(db, distance, here, &certain);
	}
	return false;
}

static bool each_hop(const void *source, pm_row_fn *visit, void *context)
{
	const struct route *route = source;

	for (uint32_t i = 0; i < route->count; i++)
		visit(context, &route->hops[i]);
	return true;
}

static void hop_fields(struct pm_records *records, const void *item)
{
	const struct hop blank = { .sender = pm_unknown_port }, *hop = item ? item : &blank;

	pm_fields_of_ends(records, &hop->sender);
	pm_field_number(records, "hop", true, hop->number);
	pm_field_boolean(records, "certain", hop->certain);
	pm_field_text(records, "condition", pm_condition_name(hop->cable.condition));
	pm_field_names(records, "cable_alerts", hop->cable.alerts.active, pm_alert_name);
	pm_fields_of_figures(records, &hop->sender);
}

static enum pm_tone hop_cells(struct pm_short_text *cells, const void *row)
{
	const struct hop *hop = row;

	cells[0] = pm_short_text("%u%s", hop->number, hop->certain ? "" : "?");
	cells[1] = pm_human_end(&hop->sender);
	cells[2] = pm_human_peer(&hop->sender);
	cells[3] = pm_human_link(&hop->sender.port->link);
	cells[4] = pm_human_share(hop->sender.utilisation, hop->sender.data_filled);
	cells[5] = pm_human_share(hop->sender.stall, hop->sender.wait_filled);
	cells[6] = pm_short_text("%s", pm_condition_name(hop->cable.condition));
	return hop->cable.condition == PM_CABLE_OK ? PM_TONE_PLAIN : PM_TONE_BAD;
}

static bool find_route(struct route *route, const struct forwarding *forwarding, bool known,
		       struct result *result)
{
	const struct pm_db *db = route->db;
	struct end pair[2] = { 0 };
	struct distances distances;
	uint32_t lid;

	if (!choose_pair(pair, &lid, forwarding, result))
		return false;

	bool has_memory = distances_open(&distances, db), arrived = false;
	uint32_t leaf = pm_switch_beyond(db, pair[1].port);

	lid = lid ? lid : forwarding_next_lid(forwarding, pair[1].port, 0);
	if (has_memory && leaf != PM_NO_NODE)
		distances_from(&distances, db, leaf, false);
	if (has_memory &&
	    (db->of_span || pair[0].port->flags & pair[1].port->flags & PM_PORT_LINKED) &&
	    (lid || !known || leaf == PM_NO_NODE))
		arrived = follow(route, forwarding, pair, lid, distances.distance);
	free(distances.distance);
	free(distances.queue);
	if (!has_memory)
		return pm_fail(&result->error, "out of memory");
	return arrived || pm_fail(&result->error, "there is no route from %s to %s",
				  pm_node_name(db, pair[0].node), pm_node_name(db, pair[1].node));
}

static bool query_route(const struct request *request, struct result *result)
{
	const struct pm_db *db = span_load(request, result);
	struct route *route = db ? result_allocate(result, 1, sizeof(*route)) : NULL;
	struct forwarding forwarding;

	if (!route)
		return false;

	struct route_tables tables = routings_latest(result, db);

	if (!forwarding_open(&forwarding, db, tables))
		return pm_fail(&result->error, "out of memory");
	result_keep(result, forwarding.table, free);
	route->db = db;
	if (!find_route(route, &forwarding, tables.bytes, result))
		return false;
	if (!tables.bytes)
		result_note(
			result,
			"the routes are unknown: this is a shortest path, and traffic may take another");
	result->rows = (struct pm_rows){ .source = route,
					 .each = each_hop,
					 .fields = hop_fields,
					 .cells = hop_cells,
					 .columns = { { "HOP", PM_WORDS },
						      { "PORT", PM_NAMES },
						      { "PEER", PM_NAMES },
						      { "LINK", PM_WORDS },
						      { "LOAD", PM_FIGURES },
						      { "WAIT", PM_FIGURES },
						      { "STATE", PM_WORDS } } };
	return true;
}

const struct command route_command = {
	.name = "route",
	.operands = "FROM TO",
	.summary = "list the cables from one host to another",
	.more = "TO may be any LID. With --until it is the route of that time.\n",
	.query = query_route,
	.options = OPTIONS(SPAN, ANY_SOURCE),
	.outputs = RECORDS,
};
