/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf impact": what pulling some cables or switches would cost, and how to do it if safe. */
#include "../common/command.h"
#include "pull.h"
#include "routings.h"

#include "osmperfmgr/fabric/links.h"
#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/health/verdict.h"
#include "osmperfmgr/util/hostlist_format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SHOWN_SWITCHES 10

/* These are the exit statuses. */
enum risk { SAFE, THIN, CUTS_OFF };

struct hosts {
	const char **names; /* of those that have one */
	uint32_t count, named;
	char list[PM_PATTERN_MAX];
};

struct loser {
	const char *name;
	struct pm_cable_count uplinks; /* "up" is what would be left */
};

struct command_line {
	char text[sizeof("ibportstate 65535 255 disable")];
};

struct impact {
	struct pull pull;
	enum risk risk;
	bool loses_sm;
	uint32_t cables, switches;
	double lost_bytes; /* a second, each way, between switches */
	uint64_t moved_routes;
	struct hosts cut_off, weakened;
	struct loser *losers;
	uint32_t loser_count;
	struct command_line
		*lines; /* for each link, the one that disables it and the one that enables it */
	const char **disable, **enable;
	uint32_t line_count;
};

static void impact_free(void *thing)
{
	struct impact *impact = thing;

	pull_free(&impact->pull);
	free((void *)impact->cut_off.names);
	free((void *)impact->weakened.names);
	free(impact->losers);
	free(impact->lines);
	free((void *)impact->disable);
	free((void *)impact->enable);
}

static void add_host(struct hosts *hosts, const struct pm_db *db, const struct pm_node *node)
{
	hosts->count++;
	if (pm_place(db, node).named)
		hosts->names[hosts->named++] = pm_node_name(db, node);
}

static void judge_host(struct impact *impact, const struct pm_node *first)
{
	const struct pull *pull = &impact->pull;
	const struct pm_db *db = pull->db;
	uint32_t up = 0, kept = 0;
	bool named = false;

	PM_FOR_EACH_ADAPTER(adapter, db, first) {
		PM_FOR_EACH_PORT(port, db, adapter) {
			bool is_up = port->flags & PM_PORT_LINKED,
			     keeps = pull_keeps_cable(pull, port);

			up += is_up;
			kept += keeps;
			named |= (pull->chosen[port - db->ports] & ~PM_CHOSEN_FAR_END) != 0;
			impact->loses_sm |=
				is_up && !keeps &&
				pm_port_guid(adapter, port) == db->stat[PM_STAT_MASTER_SM];
		}
	}
	if (kept < up && !named)
		add_host(kept ? &impact->weakened : &impact->cut_off, db, first);
}

static void add_lines(struct impact *impact, uint32_t lid, uint32_t number)
{
	struct command_line *lines = &impact->lines[2 * (size_t)impact->line_count];

	snprintf(lines[0].text, sizeof(lines->text), "ibportstate %u %u disable", (uint16_t)lid,
		 (uint8_t)number);
	snprintf(lines[1].text, sizeof(lines->text), "ibportstate %u %u enable", (uint16_t)lid,
		 (uint8_t)number);
	impact->disable[impact->line_count] = lines[0].text;
	impact->enable[impact->line_count++] = lines[1].text;
}

/* A link is taken out at a switch that stays reachable, or nothing could put it back. */
static void judge_cable(struct impact *impact, const struct pm_node *node,
			const struct pm_port *port)
{
	const struct pull *pull = &impact->pull;
	const struct pm_db *db = pull->db;
	uint32_t beyond = pm_switch_beyond(db, port);

	impact->cables += !pm_link_is_internal(db, node, port);
	if (node->type != PM_NODE_SWITCH)
		return;
	if (beyond != PM_NO_NODE && &db->nodes[beyond] != node)
		impact->lost_bytes += pm_link_data_rate(&port->link);
	if (pull_keeps_switch(pull, (uint32_t)(node - db->nodes)))
		add_lines(impact, port->lid, pm_port_number(db, node, port));
	else if (beyond != PM_NO_NODE && pull_keeps_switch(pull, beyond))
		add_lines(impact, pm_port_peer(db, port)->lid, port->peer_number);
}

static void judge_switch(struct impact *impact, const struct pm_node *node)
{
	const struct pull *pull = &impact->pull;
	const struct pm_db *db = pull->db;
	struct pull_uplinks uplinks = pull_uplinks(pull, node);

	impact->loses_sm |= node->guid == db->stat[PM_STAT_MASTER_SM] &&
			    !pull_keeps_switch(pull, (uint32_t)(node - db->nodes));
	if (pull_takes_node(pull, node)) {
		impact->switches++;
		return;
	}
	if (uplinks.left == uplinks.now.up)
		return;
	impact->losers[impact->loser_count++] =
		(struct loser){ pm_node_name(db, node), { uplinks.now.expected, uplinks.left } };
	if (2 * uplinks.left <= uplinks.now.expected)
		impact->risk = THIN;
}

static int by_share_left(const void *left, const void *right)
{
	const struct loser *a = left, *b = right;
	uint32_t ours = a->uplinks.up * b->uplinks.expected,
		 theirs = b->uplinks.up * a->uplinks.expected;

	return ours != theirs ? (ours > theirs) - (ours < theirs) : strverscmp(a->name, b->name);
}

static void judge(struct impact *impact)
{
	const struct pm_db *db = impact->pull.db;

	PM_FOR_EACH_NODE(node, db) {
		if (node->type == PM_NODE_SWITCH && !(node->flags & PM_NODE_ABSENT))
			judge_switch(impact, node);
		else if (pm_node_is_adapter(db, node) &&
			 pm_node_at(db, pm_place(db, node).host) == node)
			judge_host(impact, node);
		PM_FOR_EACH_PORT(port, db, node)
			if (impact->pull.chosen[port - db->ports] && port->flags & PM_PORT_LINKED &&
			    pm_port_leads_cable(db, node, port) &&
			    !pm_link_to_internal_node(db, node, port))
				judge_cable(impact, node, port);
	}
	qsort(impact->losers, impact->loser_count, sizeof(*impact->losers), by_share_left);
	pm_hostlist_compress(impact->cut_off.list, PM_PATTERN_MAX, impact->cut_off.names,
			     impact->cut_off.named);
	pm_hostlist_compress(impact->weakened.list, PM_PATTERN_MAX, impact->weakened.names,
			     impact->weakened.named);
	/* With no SM nothing is rerouted, and no link comes back. */
	if (impact->cut_off.count || impact->loses_sm)
		impact->risk = CUTS_OFF;
	if (impact->risk != SAFE)
		impact->line_count = 0;
}

static bool assess(struct impact *impact, const struct pm_db *db, const uint8_t *chosen)
{
	size_t nodes = (size_t)db->node_count + 1, ports = (size_t)db->port_count + 1;

	impact->cut_off.names = (const char **)calloc(nodes, sizeof(char *));
	impact->weakened.names = (const char **)calloc(nodes, sizeof(char *));
	impact->losers = calloc(nodes, sizeof(*impact->losers));
	impact->lines = calloc(2 * ports, sizeof(*impact->lines));
	impact->disable = (const char **)calloc(ports, sizeof(char *));
	impact->enable = (const char **)calloc(ports, sizeof(char *));
	if (!pull_open(&impact->pull, db, chosen) || !impact->cut_off.names ||
	    !impact->weakened.names || !impact->losers || !impact->lines || !impact->disable ||
	    !impact->enable)
		return false;
	judge(impact);
	return true;
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void write_hosts(FILE *out, const struct hosts *hosts, const char *what)
{
	if (!hosts->count)
		return;
	fprintf(out, "%u host%s would %s%s%s", hosts->count, plural(hosts->count), what,
		hosts->named ? ": " : "", hosts->list);
	if (hosts->named < hosts->count)
		fprintf(out, " (%u unnamed)", hosts->count - hosts->named);
	fputc('\n', out);
}

static void write_lines(FILE *out, const char *heading, const char **lines, uint32_t count)
{
	if (count)
		fprintf(out, "%s\n", heading);
	for (uint32_t i = 0; i < count; i++)
		fprintf(out, "  %s\n", lines[i]);
}

static void write_impact(FILE *out, const struct impact *impact)
{
	static const char *const verdicts[] = { "Safe to pull", "Risky to pull",
						"Not safe to pull" };

	fprintf(out, "%s: %u cable%s", verdicts[impact->risk], impact->cables,
		plural(impact->cables));
	if (impact->switches)
		fprintf(out, " and %u switch%s", impact->switches,
			impact->switches == 1 ? "" : "es");
	if (impact->lost_bytes > 0)
		fprintf(out, ", with %.0f Gb/s between switches", impact->lost_bytes * 8 / 1e9);
	fputs(".\n", out);
	write_hosts(out, &impact->cut_off, "be cut off");
	write_hosts(out, &impact->weakened, "lose an adapter's link");
	if (impact->loses_sm)
		fputs("The master SM would be cut off.\n", out);
	for (uint32_t i = 0; i < PM_MIN(impact->loser_count, SHOWN_SWITCHES); i++)
		fprintf(out, "%s would have %u of %u uplinks left.\n", impact->losers[i].name,
			impact->losers[i].uplinks.up, impact->losers[i].uplinks.expected);
	if (impact->loser_count > SHOWN_SWITCHES)
		fprintf(out, "%u more switches would lose uplinks.\n",
			impact->loser_count - SHOWN_SWITCHES);
	if (impact->moved_routes == UINT64_MAX)
		fputs("The routes are unknown, so any may move.\n", out);
	else
		fprintf(out, "%" PRIu64 " route%s would move.\n", impact->moved_routes,
			plural(impact->moved_routes));
	write_lines(out, "To take it out:", impact->disable, impact->line_count);
	write_lines(out, "To put it back:", impact->enable, impact->line_count);
}

static void impact_fields(struct pm_records *records, const void *item)
{
	static const struct impact blank;
	const struct impact *impact = item ? item : &blank;
	const struct loser *worst = impact->loser_count ? impact->losers : &(struct loser){ 0 };

	pm_field_boolean(records, "safe", impact->risk == SAFE);
	pm_field_number(records, "cables", true, impact->cables);
	pm_field_number(records, "switches", true, impact->switches);
	pm_field_number(records, "hosts_cut_off", true, impact->cut_off.count);
	pm_field_text(records, "cut_off", impact->cut_off.list);
	pm_field_number(records, "hosts_weakened", true, impact->weakened.count);
	pm_field_text(records, "weakened", impact->weakened.list);
	pm_field_boolean(records, "master_sm_cut_off", impact->loses_sm);
	pm_field_number(records, "switches_weakened", true, impact->loser_count);
	pm_field_text(records, "weakest_switch", worst->name);
	pm_field_number(records, "uplinks", worst->name, worst->uplinks.expected);
	pm_field_number(records, "uplinks_left", worst->name, worst->uplinks.up);
	pm_field_real(records, "lost_bytes_per_second", impact->lost_bytes, 0);
	pm_field_number(records, "routes_moved", impact->moved_routes != UINT64_MAX,
			impact->moved_routes);
	pm_field_texts(records, "disable", impact->disable, impact->line_count);
	pm_field_texts(records, "enable", impact->enable, impact->line_count);
}

static bool query_impact(const struct request *request, struct result *result)
{
	const struct pm_db *db = result_load(result);
	uint8_t *chosen =
		db ? result_keep(result, pm_choose(db, request->operand[0], &result->error), free) :
		     NULL;
	struct impact *impact = chosen ? result_allocate(result, 1, sizeof(*impact)) : NULL;

	if (!impact)
		return false;
	result_keep(result, impact, impact_free);
	if (!assess(impact, db, chosen))
		return pm_fail(&result->error, "out of memory");
	/* Its cabling may be any age, and an answer of "safe" is acted on. */
	if (!request->source.file && !db->stat[PM_STAT_ENABLED])
		return pm_fail(&result->error, "%s", source_warning(&request->source, db));
	impact->moved_routes = pull_moved_routes(&impact->pull, routings_latest(result, db));
	write_impact(result->above.stream, impact);
	result->rows =
		(struct pm_rows){ .source = impact, .each = pm_only_row, .fields = impact_fields };
	result->status = (int)impact->risk;
	return true;
}

const struct command impact_command = {
	.name = "impact",
	.operands = "PATTERN[:PORT]",
	.summary = "say what pulling a cable or a switch would cost",
	.more = "It exits 0 if that is safe, 1 if a switch would keep half its uplinks or fewer,\n"
		"2 if a host would be cut off, and 3 on an error. It changes nothing.\n",
	.query = query_impact,
	.options = OPTIONS(ANY_SOURCE),
	.outputs = RECORDS,
	.monitors = true,
};
