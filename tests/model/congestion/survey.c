/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * How well the trace does on seeded fabrics. The simulation follows packets to what holds them up,
 * and that is the truth: a root need not have been planted, and a planted one may hold up nobody.
 *
 *     survey [FABRICS [FIRST_SEED]]    so many of each crowding
 *     survey 1 SEED STATE              lists the roots of one with few, and saves its state
 */
#include <inttypes.h>
#include <stdlib.h>

#include "osmperfmgr/state/snapshot.h"
#include "osmperfmgr/util/text.h"

#include "draw.h"

#define QUICK_FABRICS 40

/* The trace's constants were chosen on seeds below 3,000. Never tune them on these. */
#define FIRST_UNSEEN_SEED 1000000

/* Shares of the time for which a port holds up another. In between, either answer is right. */
#define TRUE_ROOT_FROM 0.10
#define NO_ROOT_BELOW 0.02

/* Of a root's traffic. */
#define FEEDER_FROM 0.10

enum figure {
	FOUND,
	FOUND_FULL,
	FOUND_DEGRADED,
	FOUND_SLOW,
	FOUND_TWO_LEVELS,
	FOUND_THREE_LEVELS,
	FOUND_TICK_KNOWN,
	FOUND_TICK_UNKNOWN,
	FOUND_ADAPTIVE,
	FOUND_STEADY,
	FOUND_BURSTY,
	FOUND_UNPLANTED,
	FOUND_FULL_SEEN,
	FOUND_FULL_UNSEEN,
	PLANTED_TRUE,
	CAUSE_RIGHT,
	ROWS_RIGHT,
	FEEDERS_NAMED,
	WAITING_FEEDERS_NAMED,
	NAMED_BELONG,
	SURE_BELONG,
	NAMED_FEED,
	QUIET,
	QUIET_TICK_KNOWN,
	QUIET_TICK_UNKNOWN,
	FIGURES
};

/* Of one cause. The quick survey has so few roots that one or two misses would decide. */
#define ENOUGH_ROOTS 400

/* "least" is the share below which the survey fails, once it has counted "fewest". */
static struct {
	const char *label;
	double least;
	uint32_t fewest;
	uint32_t hits[CROWDINGS], count[CROWDINGS];
} figures[FIGURES] = {
	[FOUND] = { .label = "true roots that have a row", .least = 0.95 },
	[FOUND_FULL] = { .label = "  full links", .least = 0.95, .fewest = ENOUGH_ROOTS },
	[FOUND_DEGRADED] = { .label = "  degraded links", .least = 0.95, .fewest = ENOUGH_ROOTS },
	[FOUND_SLOW] = { .label = "  slow hosts", .least = 0.95, .fewest = ENOUGH_ROOTS },
	[FOUND_TWO_LEVELS] = { .label = "  in two levels" },
	[FOUND_THREE_LEVELS] = { .label = "  in three levels" },
	[FOUND_TICK_KNOWN] = { .label = "  with the switches' tick known" },
	[FOUND_TICK_UNKNOWN] = { .label = "  with no tick known" },
	[FOUND_ADAPTIVE] = { .label = "  with adaptive routing" },
	[FOUND_STEADY] = { .label = "  planted, with steady traffic" },
	[FOUND_BURSTY] = { .label = "  planted, with traffic in bursts" },
	[FOUND_UNPLANTED] = { .label = "  not planted" },
	[FOUND_FULL_SEEN] = { .label = "  full links that stall a port with XmitWait" },
	[FOUND_FULL_UNSEEN] = { .label = "  full links that stall no such port" },
	[PLANTED_TRUE] = { .label = "planted roots that hold somebody up", .least = 0.5 },
	[CAUSE_RIGHT] = { .label = "found roots with the right cause", .least = 0.95 },
	[ROWS_RIGHT] = { .label = "rows that are roots", .least = 0.9 },
	[FEEDERS_NAMED] = { .label = "main feeders of found roots that are named" },
	[WAITING_FEEDERS_NAMED] = { .label = "  of those that are seen to wait" },
	[NAMED_BELONG] = { .label = "named hosts that feed the root or wait for it" },
	[SURE_BELONG] = { .label = "  of those not marked unsure" },
	[NAMED_FEED] = { .label = "named hosts that feed the root" },
	[QUIET] = { .label = "healthy fabrics with no false alarm", .least = 0.95 },
	[QUIET_TICK_KNOWN] = { .label = "  with the switches' tick known" },
	[QUIET_TICK_UNKNOWN] = { .label = "  with no tick known" },
};

static enum crowding crowding;

static void count(enum figure figure, bool hit)
{
	figures[figure].hits[crowding] += hit;
	figures[figure].count[crowding]++;
}

static const struct flow_port *root_of(const struct scene *scene, const struct tree *tree)
{
	return scene_port(scene, &scene->forest.branches[tree->root]);
}

static const struct tree *row_of(const struct scene *scene, const struct flow_port *port)
{
	for (uint32_t i = 0; i < scene->forest.tree_count; i++)
		if (root_of(scene, &scene->forest.trees[i]) == port)
			return &scene->forest.trees[i];
	return NULL;
}

static enum cause true_cause(const struct flows *flows, const struct flow_port *port)
{
	const struct model_port *ports = flows->fabric->ports;

	if (port->far->drain > 0)
		return CAUSE_SLOW_HOST;
	return pm_link_degraded(&ports[port - flows->ports].link,
				&ports[port->far - flows->ports].link) ?
		       CAUSE_DEGRADED_LINK :
		       CAUSE_FULL_LINK;
}

static void score_hosts(const struct scene *scene, const struct tree *tree)
{
	const struct flows *flows = scene->flows;
	const struct flow_port *root = root_of(scene, tree);
	const uint16_t *carried = flows->carried[root - flows->ports];
	bool named[MODEL_MOST_NODES] = { false };

	FOR_EACH_BRANCH(branch, &scene->forest, tree) {
		const struct flow_port *port = scene_port(scene, branch);
		size_t host = (size_t)(port->node - scene->hosts);
		bool belongs;

		if (port->node->type == PM_NODE_SWITCH)
			continue;
		named[host] = true;
		belongs =
			carried[host] || flows->blamed[root - flows->ports][port - flows->ports] >=
						 NO_ROOT_BELOW * flows->steps;
		count(NAMED_FEED, carried[host]);
		count(NAMED_BELONG, belongs);
		if (!branch->path_unsure)
			count(SURE_BELONG, belongs);
	}
	for (uint32_t host = 0; host < scene->host_count; host++) {
		const struct model_node *node = &scene->hosts[host];

		if (carried[host] < root->sent * FEEDER_FROM)
			continue;
		count(FEEDERS_NAMED, named[host]);
		if (node->capabilities & MODEL_XMIT_WAIT &&
		    flows_port(scene->flows, node, 1)->waited >= TRUE_ROOT_FROM * flows->steps)
			count(WAITING_FEEDERS_NAMED, named[host]);
	}
}

static enum figure origin_of(const struct drawn *drawn, const struct flow_port *root)
{
	for (uint32_t i = 0; i < drawn->planted_count; i++)
		if (drawn->planted[i].port == root)
			return drawn->planted[i].bursty ? FOUND_BURSTY : FOUND_STEADY;
	return FOUND_UNPLANTED;
}

/* False if only ports with no XmitWait wait for it. */
static bool is_harm_counted(const struct flows *flows, const struct flow_port *root)
{
	for (uint32_t i = 0; i < flows->fabric->port_count; i++)
		if (flows->blamed[root - flows->ports][i] >= NO_ROOT_BELOW * flows->steps &&
		    flows->ports[i].node->capabilities & MODEL_XMIT_WAIT)
			return true;
	return false;
}

static void score_root(const struct drawn *drawn, const struct flow_port *root)
{
	const struct scene *scene = &drawn->scene;
	const struct tree *row = row_of(scene, root);
	enum cause cause = true_cause(scene->flows, root);

	count(FOUND, row);
	count(FOUND_FULL + cause - CAUSE_FULL_LINK, row);
	count(drawn->three_levels ? FOUND_THREE_LEVELS : FOUND_TWO_LEVELS, row);
	count(drawn->ticks_known ? FOUND_TICK_KNOWN : FOUND_TICK_UNKNOWN, row);
	count(origin_of(drawn, root), row);
	if (scene->flows->adaptive)
		count(FOUND_ADAPTIVE, row);
	if (cause == CAUSE_FULL_LINK)
		count(is_harm_counted(scene->flows, root) ? FOUND_FULL_SEEN : FOUND_FULL_UNSEEN,
		      row);
	if (!row)
		return;
	count(CAUSE_RIGHT, row->cause == cause);
	score_hosts(scene, row);
}

static bool is_real(const struct scene *scene, const struct tree *row)
{
	return flows_harm(scene->flows, root_of(scene, row)) >= NO_ROOT_BELOW;
}

static void score_congested(const struct drawn *drawn)
{
	const struct scene *scene = &drawn->scene;
	const struct flows *flows = scene->flows;

	for (uint32_t i = 0; i < flows->fabric->port_count; i++)
		if (flows_harm(flows, &flows->ports[i]) >= TRUE_ROOT_FROM)
			score_root(drawn, &flows->ports[i]);
	for (uint32_t i = 0; i < drawn->planted_count; i++)
		count(PLANTED_TRUE, flows_harm(flows, drawn->planted[i].port) >= TRUE_ROOT_FROM);
	for (uint32_t i = 0; i < scene->forest.tree_count; i++)
		count(ROWS_RIGHT, is_real(scene, &scene->forest.trees[i]));
}

static void score_healthy(const struct drawn *drawn)
{
	const struct flows *flows = drawn->scene.flows;
	bool quiet = true;

	/* The background alone can make a root. */
	for (uint32_t i = 0; i < flows->fabric->port_count; i++)
		if (flows_harm(flows, &flows->ports[i]) >= TRUE_ROOT_FROM)
			return;
	for (uint32_t i = 0; i < drawn->scene.forest.tree_count; i++)
		quiet &= is_real(&drawn->scene, &drawn->scene.forest.trees[i]);
	count(QUIET, quiet);
	count(drawn->ticks_known ? QUIET_TICK_KNOWN : QUIET_TICK_UNKNOWN, quiet);
}

static void explain(const struct scene *scene, const char *path)
{
	const struct flows *flows = scene->flows;
	FILE *out = fopen(path, "w");

	for (uint32_t i = 0; i < flows->fabric->port_count; i++) {
		const struct flow_port *port = &flows->ports[i];

		if (flows_harm(flows, port) >= NO_ROOT_BELOW)
			printf("%s:%td holds up another port for %.0f%% of the time\n",
			       port->node->name, &flows->fabric->ports[i] - port->node->ports,
			       100 * flows_harm(flows, port));
	}
	if (!out || !pm_snapshot_write(out, scene->forest.db) || fclose(out))
		world_fail(scene->world, "cannot write %s", path);
}

static bool report(void)
{
	bool passed = true;

	printf("%-47s%-18s%-18s%s\n", "", "3 to 9 roots", "1 to 3 roots", "healthy");
	for (uint32_t i = 0; i < FIGURES; i++) {
		bool enough = true;

		printf("%-47s", figures[i].label);
		for (uint32_t column = 0; column < CROWDINGS; column++) {
			uint32_t hits = figures[i].hits[column], all = figures[i].count[column];

			if (all)
				printf("%5.1f%% of %-8u", 100.0 * hits / all, all);
			else
				printf("%18s", "");
			enough &= all < figures[i].fewest || hits >= figures[i].least * all;
		}
		puts(enough ? "" : "TOO LOW");
		passed &= enough;
	}
	return passed;
}

int main(int argc, char **argv)
{
	uint64_t fabrics = QUICK_FABRICS, first = FIRST_UNSEEN_SEED;
	struct drawn drawn;

	if (argc > 4 || (argc > 1 && !pm_parse_number(argv[1], &fabrics)) ||
	    (argc > 2 && !pm_parse_number(argv[2], &first))) {
		fprintf(stderr, "usage: %s [FABRICS [FIRST_SEED [STATE]]]\n", argv[0]);
		return EXIT_FAILURE;
	}
	for (uint64_t run = 0; run < CROWDINGS * fabrics; run++) {
		crowding = run % CROWDINGS;
		draw_fabric(&drawn, first + run / CROWDINGS, crowding);
		scene_trace(&drawn.scene);
		crowding == HEALTHY ? score_healthy(&drawn) : score_congested(&drawn);
		if (crowding == FEW_ROOTS && argc > 3)
			explain(&drawn.scene, argv[3]);
		scene_free(&drawn.scene);
	}
	printf("%" PRIu64 " fabrics in each column, from seed %" PRIu64 "\n", fabrics, first);
	return report() ? EXIT_SUCCESS : EXIT_FAILURE;
}
