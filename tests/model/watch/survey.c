/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The watch at its default settings, beside plain sweeps: how soon it alerts, what it sends, and
 * how many congested ports it keeps exact. It fails if the watch misses one of its goals.
 *
 * Usage: survey [PORTS]
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "../world/random.h"
#include "osmperfmgr/db/ledger.h"
#include "osmperfmgr/db/quality.h"
#include "osmperfmgr/util/text.h"
#include "tree.h"

#define PERIOD_MS 180000
#define STEP_MS 500
#define FAULTS 30 /* of each kind */
#define ERRORS 200

/* Switch-IB's XmitWait fills in this time on a port that sends nothing. */
#define STALLED_FILL_S 44

#define MOST_SWITCH_S 10
#define MOST_HOST_S 46
#define MOST_QUIET_SHARE 2
#define MOST_SHARE 5

struct contender {
	const char *name;
	uint64_t period_ms, watch_ms;
};

static const struct contender contenders[] = {
	{ "the watch", PERIOD_MS, PM_WATCH_AUTO },
	{ "30 s sweeps", 30000, 0 },
	{ "180 s sweeps", PERIOD_MS, 0 },
};

struct fault {
	struct model_node *node;
	uint8_t number;
	int64_t at_ms, planted_us, alerted_us;
};

struct delays {
	double least, mean, most;
};

static struct fault faults[2 * FAULTS];
static uint32_t false_alerts;
static bool failed;

static void expect(const struct contender *contender, bool holds, const char *goal)
{
	if (holds || !contender->watch_ms)
		return;
	printf("MISSED: %s\n", goal);
	failed = true;
}

static void hear(void *context, struct pm_db *db, const struct pm_event *event)
{
	(void)context, (void)db;
	if (event->type != PM_EVENT_ALERT_RAISED)
		return;
	for (struct fault *fault = faults; fault != faults + PM_ARRAY_SIZE(faults); fault++) {
		if (fault->planted_us && !fault->alerted_us && fault->node->guid == event->guid &&
		    fault->number == event->number) {
			fault->alerted_us = event->time.mono_us;
			return;
		}
	}
	false_alerts++;
}

/* After its first sweep, and just before its second. */
static struct tree *start(const struct contender *contender, uint32_t ports, uint32_t capabilities)
{
	struct tree *tree = tree_create(ports, capabilities, (struct pm_observer){ hear, NULL });

	memset(faults, 0, sizeof(faults));
	tree->config.period_ms = contender->period_ms;
	tree->config.watch_ms = contender->watch_ms;
	tree_run(tree, (int64_t)contender->period_ms);
	return tree;
}

/* Each leaf gets a bad uplink and a bad host, as far as there are leaves. */
static uint32_t draw_faults(const struct tree *tree)
{
	uint32_t count = PM_MIN(FAULTS, PM_MIN(tree->leaves, 3 * tree->width));
	uint64_t random = 1;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t leaf = i * tree->leaves / count;

		faults[i] =
			(struct fault){ .node = &tree->nodes[leaf],
					.number = (uint8_t)(tree->width + 1 + i % tree->width) };
		faults[FAULTS + i] =
			(struct fault){ .node = tree_host(tree, leaf * tree->width), .number = 1 };
	}
	for (struct fault *fault = faults; fault != faults + PM_ARRAY_SIZE(faults); fault++)
		fault->at_ms = (int64_t)random_below(&random, PERIOD_MS / STEP_MS) * STEP_MS;
	return count;
}

static struct delays delays_of(const struct fault *first, uint32_t count)
{
	struct delays delays = { .least = INFINITY };

	for (const struct fault *fault = first; fault != first + count; fault++) {
		double seconds = fault->alerted_us ?
					 (double)(fault->alerted_us - fault->planted_us) / 1e6 :
					 INFINITY;

		delays.least = PM_MIN(delays.least, seconds);
		delays.most = PM_MAX(delays.most, seconds);
		delays.mean += seconds / count;
	}
	return delays;
}

static void survey_alerts(const struct contender *contender, uint32_t ports, uint32_t capabilities)
{
	struct tree *tree = start(contender, ports, capabilities);
	uint64_t *stat = tree->db->stat, mads = stat[PM_STAT_MADS],
		 watched = stat[PM_STAT_WATCH_MADS];

	tree_run(tree, PERIOD_MS);
	mads = stat[PM_STAT_MADS] - mads;
	watched = stat[PM_STAT_WATCH_MADS] - watched;

	uint32_t count = draw_faults(tree);

	for (int64_t ms = 0; ms < PERIOD_MS + 10000; ms += STEP_MS) {
		for (struct fault *fault = faults; fault != faults + PM_ARRAY_SIZE(faults);
		     fault++) {
			if (!fault->node || fault->at_ms != ms)
				continue;
			model_count(fault->node, fault->number, PM_SYMBOL_ERR, ERRORS);
			fault->planted_us = tree->now.mono_us;
		}
		tree_run(tree, STEP_MS);
	}

	struct delays at_switch = delays_of(faults, count),
		      at_host = delays_of(faults + FAULTS, count);
	double share = (double)watched / (double)(mads - watched);

	printf("  %-13s switch %5.1f s (%.1f to %.1f), host %5.1f s (%.1f to %.1f); quiet: %.2f "
	       "requests a port in 180 s, %.2fx between sweeps\n",
	       contender->name, at_switch.mean, at_switch.least, at_switch.most, at_host.mean,
	       at_host.least, at_host.most, (double)mads / tree->db->port_count, share);
	expect(contender, at_switch.most <= MOST_SWITCH_S, "errors at a switch alert in time");
	expect(contender, at_host.most <= MOST_HOST_S, "errors at a host alert in time");
	expect(contender, share <= MOST_QUIET_SHARE, "a quiet fabric keeps to its budget");
	expect(contender, !false_alerts, "nothing else alerts");
	tree_destroy(tree);
}

struct congested {
	struct model_node *node;
	uint8_t number;
	int64_t from_ms;
	uint64_t per_step;
};

/* One port in so many stalls for 10% to 100% of the time, from a moment in the first period. */
static uint32_t draw_congestion(const struct tree *tree, uint32_t one_in, struct congested *ports)
{
	uint64_t random = 2;
	uint32_t count = 0;

	for (struct model_node *node = tree->nodes; node != tree->nodes + tree->node_count;
	     node++) {
		for (uint32_t number = 1; number <= node->last_number; number++) {
			if (!random_one_in(&random, one_in))
				continue;

			uint64_t percent = 10 + random_below(&random, 91);

			ports[count++] = (struct congested){
				node, (uint8_t)number, (int64_t)random_below(&random, PERIOD_MS),
				UINT32_MAX * percent / 100 * STEP_MS / 1000 / STALLED_FILL_S
			};
		}
	}
	return count;
}

/* Returns the percentage of the ports that are marked afterwards, and takes the marks away. */
static double congest(struct tree *tree, const struct congested *ports, uint32_t count,
		      int64_t from_ms, int64_t until_ms)
{
	uint32_t marked = 0;

	for (int64_t ms = from_ms; ms < until_ms; ms += STEP_MS) {
		for (const struct congested *port = ports; port != ports + count; port++)
			model_count(port->node, port->number, PM_XMIT_WAIT,
				    ms >= port->from_ms ? port->per_step : 0);
		tree_run(tree, STEP_MS);
	}
	for (const struct congested *each = ports; each != ports + count; each++) {
		const struct pm_node *node = pm_db_find(tree->db, each->node->guid);
		struct pm_port *port = pm_node_port(tree->db, node, each->number);

		marked += (pm_port_lower_bounds(tree->db, node, port) & PM_BIT(PM_XMIT_WAIT)) != 0;
		pm_cells_set(&port->cells, PM_CELL_LOWER_BOUND, 0, 0);
	}
	return 100.0 * marked / count;
}

static void survey_congestion(const struct contender *contender, uint32_t size, uint32_t one_in)
{
	struct tree *tree = start(contender, size, MODEL_LEGACY | MODEL_ALL_PORTS);
	struct congested *ports = calloc(tree->db->port_count, sizeof(*ports));

	if (!ports)
		abort();

	uint32_t count = draw_congestion(tree, one_in, ports);
	int64_t settled_ms = 2 * PERIOD_MS + 10000;
	double at_onset = congest(tree, ports, count, 0, settled_ms);
	uint64_t *stat = tree->db->stat, mads = stat[PM_STAT_MADS],
		 watched = stat[PM_STAT_WATCH_MADS];
	double later = congest(tree, ports, count, settled_ms, settled_ms + INT64_C(2) * PERIOD_MS);
	double ports_and_periods = 2.0 * tree->db->port_count;

	printf("  %-13s marked: %5.1f%% as it sets in, %5.1f%% while it lasts; %.2f requests a port "
	       "in 180 s\n",
	       contender->name, at_onset, later,
	       (double)(stat[PM_STAT_MADS] - mads) / ports_and_periods);
	expect(contender, one_in < 10 || later == 0, "steady congestion is counted exactly");
	/* A sweep's two requests a port; and half a period's worth may have been saved up. */
	expect(contender,
	       (double)(stat[PM_STAT_WATCH_MADS] - watched) / ports_and_periods <=
		       2 * MOST_SHARE * 1.25,
	       "a congested fabric keeps to its budget");
	free(ports);
	tree_destroy(tree);
}

int main(int argc, char **argv)
{
	const struct contender *end = contenders + PM_ARRAY_SIZE(contenders);
	uint64_t ports = 1200;

	if (argc > 2 || (argc > 1 && (!pm_parse_number(argv[1], &ports) || ports > 100000))) {
		fprintf(stderr, "usage: %s [PORTS]\n", argv[0]);
		return 2;
	}
	for (uint32_t modern = 0; modern < 2; modern++) {
		printf("%s PMAs: mean time from errors to the alert\n",
		       modern ? "Modern" : "Legacy");
		for (const struct contender *each = contenders; each != end; each++)
			survey_alerts(each, (uint32_t)ports,
				      (modern ? MODEL_MODERN : MODEL_LEGACY) | MODEL_ALL_PORTS);
	}
	for (uint32_t one_in = 10; one_in; one_in /= 5) {
		printf("Legacy PMAs: XmitWait, with one port in %" PRIu32 " congested\n", one_in);
		for (const struct contender *each = contenders; each != end; each++)
			survey_congestion(each, (uint32_t)ports, one_in);
	}
	return failed;
}
