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

#define QUICK_FABRICS 270

/* The trace's constants were chosen on seeds below 3,000. Never tune them on these. */
#define FIRST_UNSEEN_SEED 1000000

/* Shares of the time for which a port holds up another. In between, either answer is right. */
#define STRONG_ROOT_FROM 0.30
#define TRUE_ROOT_FROM 0.10
#define NO_ROOT_BELOW 0.02

/* Of a root's traffic. */
#define FEEDER_FROM 0.10

enum figure {
	LIKELY_FALSE,
	FIRST_FALSE,
	POSSIBLE_FALSE,
	STRONG_LIKELY,
	STRONG_FULL,
	STRONG_DEGRADED,
	STRONG_SLOW,
	STRONG_IN_TREE,
	STRONG_FOUND,
	TRUE_FOUND,
	CAUSE_RIGHT,
	SENDERS_NAMED,
	NAMED_BELONG,
	SURE_BELONG,
	NAMED_SEND,
	FALSE_ALARM,
	FIGURES
};

/* The survey fails if a share over all fabrics is below "least" or above "most". */
static const struct {
	const char *label;
	double least, most;
} figures[FIGURES] = {
	[LIKELY_FALSE] = { "likely rows that are false", 0, 0.05 },
	[FIRST_FALSE] = { "  first rows", 0, 0.05 },
	[POSSIBLE_FALSE] = { "possible rows that are false", 0, 1 },
	[STRONG_LIKELY] = { "strong roots with a likely row", 0.95, 1 },
	[STRONG_FULL] = { "  full links", 0, 1 },
	[STRONG_DEGRADED] = { "  degraded links", 0, 1 },
	[STRONG_SLOW] = { "  slow hosts", 0.95, 1 },
	[STRONG_IN_TREE] = { "strong roots in a likely row's tree", 0, 1 },
	[STRONG_FOUND] = { "strong roots with any row", 0, 1 },
	[TRUE_FOUND] = { "true roots with any row", 0, 1 },
	[CAUSE_RIGHT] = { "likely true roots with the right cause", 0.95, 1 },
	[SENDERS_NAMED] = { "their senders that are named", 0.70, 1 },
	[NAMED_BELONG] = { "named hosts that send through it or wait for it", 0, 1 },
	[SURE_BELONG] = { "  of those not marked unsure", 0, 1 },
	[NAMED_SEND] = { "named hosts that send through it", 0, 1 },
	[FALSE_ALARM] = { "fabrics with no true root but a false likely row", 0, 0.05 },
};

/* Each fabric counts in all the groups that it belongs to. */
enum group {
	ALL,
	BY_CROWDING,
	BY_LAYOUT = BY_CROWDING + CROWDINGS,
	BY_WORKLOAD = BY_LAYOUT + LAYOUTS,
	QUEUE_PER_OUTPUT = BY_WORKLOAD + WORKLOADS,
	FIFO,
	ADAPTIVE,
	NO_TICK,
	NO_HOST_WAIT,
	GROUPS
};

static const char *const group_labels[GROUPS] = {
	"all",
	"3 to 9 roots planted",
	"1 to 3 roots planted",
	"none planted",
	"two levels",
	"three levels",
	"rails",
	"scattered flows",
	"rings",
	"all-to-all",
	"a queue per output",
	"FIFO inputs",
	"adaptive routing",
	"no tick known",
	"hosts with no XmitWait",
};

static struct tally {
	uint32_t hits, count;
} tallies[GROUPS][FIGURES];

static pm_set current_groups;

static pm_set groups_of(const struct drawn *drawn, enum crowding crowding)
{
	const struct scene *scene = &drawn->scene;

	return PM_BIT(ALL) | PM_BIT(BY_CROWDING + crowding) | PM_BIT(BY_LAYOUT + drawn->layout) |
	       PM_BIT(BY_WORKLOAD + drawn->workload) |
	       PM_BIT(scene->flows->fifo ? FIFO : QUEUE_PER_OUTPUT) |
	       (scene->flows->adaptive ? PM_BIT(ADAPTIVE) : 0) |
	       (drawn->ticks_known ? 0 : PM_BIT(NO_TICK)) |
	       (scene->hosts->capabilities & MODEL_XMIT_WAIT ? 0 : PM_BIT(NO_HOST_WAIT));
}

static void count(enum figure figure, bool hit)
{
	PM_FOR_EACH_BIT(group, current_groups) {
		tallies[group][figure].hits += hit;
		tallies[group][figure].count++;
	}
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
		count(NAMED_SEND, carried[host]);
		count(NAMED_BELONG, belongs);
		if (!branch->path_unsure)
			count(SURE_BELONG, belongs);
	}
	for (uint32_t host = 0; host < scene->host_count; host++)
		if (carried[host] >= root->sent * FEEDER_FROM)
			count(SENDERS_NAMED, named[host]);
}

static bool is_in_likely_tree(const struct scene *scene, const struct flow_port *port)
{
	for (uint32_t i = 0; i < scene->forest.tree_count; i++)
		FOR_EACH_BRANCH(branch, &scene->forest, &scene->forest.trees[i])
			if (scene->forest.trees[i].likely && scene_port(scene, branch) == port)
				return true;
	return false;
}

static void score_root(const struct scene *scene, const struct flow_port *root)
{
	const struct tree *row = row_of(scene, root);
	enum cause cause = true_cause(scene->flows, root);
	bool likely = row && row->likely;

	count(TRUE_FOUND, row);
	if (flows_harm(scene->flows, root) >= STRONG_ROOT_FROM) {
		count(STRONG_LIKELY, likely);
		count(STRONG_FULL + cause - CAUSE_FULL_LINK, likely);
		count(STRONG_IN_TREE, likely || is_in_likely_tree(scene, root));
		count(STRONG_FOUND, row);
	}
	if (!likely)
		return;
	count(CAUSE_RIGHT, row->cause == cause);
	score_hosts(scene, row);
}

static void score(const struct scene *scene)
{
	const struct flows *flows = scene->flows;
	bool has_root = false, false_alarm = false;

	for (uint32_t i = 0; i < flows->fabric->port_count; i++) {
		if (flows_harm(flows, &flows->ports[i]) < TRUE_ROOT_FROM)
			continue;
		score_root(scene, &flows->ports[i]);
		has_root = true;
	}
	for (uint32_t i = 0; i < scene->forest.tree_count; i++) {
		const struct tree *row = &scene->forest.trees[i];
		bool is_false = flows_harm(flows, root_of(scene, row)) < NO_ROOT_BELOW;

		count(row->likely ? LIKELY_FALSE : POSSIBLE_FALSE, is_false);
		if (row->likely && !i)
			count(FIRST_FALSE, is_false);
		false_alarm |= row->likely && is_false;
	}
	if (!has_root)
		count(FALSE_ALARM, false_alarm);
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

static void print_share(struct tally tally)
{
	printf("%5.1f%% of %-9u", 100.0 * tally.hits / PM_MAX(tally.count, 1), tally.count);
}

static bool report(void)
{
	static const enum figure main_figures[] = { LIKELY_FALSE, STRONG_LIKELY, SENDERS_NAMED,
						    NAMED_BELONG };
	bool passed = true;

	for (uint32_t i = 0; i < FIGURES; i++) {
		struct tally all = tallies[ALL][i];
		bool good = all.hits >= figures[i].least * all.count &&
			    all.hits <= figures[i].most * all.count;

		printf("%-50s", figures[i].label);
		print_share(all);
		puts(good ? "" : "FAILS");
		passed &= good;
	}
	printf("\n%-24s%-19s%-19s%-19s%s\n", "", "likely but false", "strong and likely",
	       "senders named", "named rightly");
	for (uint32_t group = 0; group < GROUPS; group++) {
		printf("%-24s", group_labels[group]);
		for (uint32_t i = 0; i < PM_ARRAY_SIZE(main_figures); i++)
			print_share(tallies[group][main_figures[i]]);
		putchar('\n');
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
		enum crowding crowding = run % CROWDINGS;

		draw_fabric(&drawn, first + run / CROWDINGS, crowding);
		scene_trace(&drawn.scene);
		current_groups = groups_of(&drawn, crowding);
		score(&drawn.scene);
		if (crowding == FEW_ROOTS && argc > 3)
			explain(&drawn.scene, argv[3]);
		scene_free(&drawn.scene);
	}
	printf("%" PRIu64 " fabrics of each crowding, from seed %" PRIu64 "\n", fabrics, first);
	return report() ? EXIT_SUCCESS : EXIT_FAILURE;
}
