/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * usage: survey [FABRICS]
 * Sweeps seeded fabrics at the default settings, first as they are drawn and then with one weak
 * cable, and counts how often the ranking and the alert are right. Fails if either is ever wrong.
 */
#include <math.h>
#include <stdlib.h>

#include "../world/random.h"
#include "../world/world.h"
#include "osmperfmgr/health/cables.h"

#define QUICK_FABRICS 40
#define HEALTHY_SWEEPS 12
#define WEAK_SWEEPS 4

/* Between sweeps each rate wanders about its level, by this much on the scale of logarithms. */
#define WANDER 0.2

struct survey {
	uint32_t fabrics, ports;
	uint32_t bad_by_chance; /* fabrics that drew a port at the threshold, as the snapshot has */
	uint32_t healthy_ports, false_alerts, false_rises;
	uint32_t first_by_ber, first_by_default, outdone, alerted, lane_named;
	uint64_t sweeps_of_ports, fec_mads;
};

struct drawn {
	struct world *world;
	struct manager *sm;
	uint64_t random;
	double level[MODEL_MOST_PORTS], highest[MODEL_MOST_PORTS];
};

static void add_cable(struct drawn *drawn, struct model_node *a, uint8_t a_number,
		      struct model_node *b, uint8_t b_number, uint8_t speed)
{
	struct model_port *ends[] = { &a->ports[a_number], &b->ports[b_number] };

	model_cable(a, a_number, b, b_number);
	for (uint32_t i = 0; i < PM_ARRAY_SIZE(ends); i++) {
		ends[i]->link.speed = speed;
		model_fec_draw(&ends[i]->fec, &drawn->random);
		drawn->level[ends[i] - drawn->world->fabric.ports] = ends[i]->fec.ber;
		/* Counters are found at any point between their last clear and full. */
		model_fec_correct(&ends[i]->fec, 0, random_below(&drawn->random, UINT32_MAX / 2));
	}
}

/* A fat tree of two levels, with 24 to 320 cabled ports. */
static void draw_fabric(struct drawn *drawn)
{
	struct model_fabric *fabric = &drawn->world->fabric;
	uint8_t leaves = (uint8_t)(3 + random_below(&drawn->random, 8));
	uint8_t width = (uint8_t)(2 + random_below(&drawn->random, 7));
	uint8_t speed = RANDOM_CHOICE(&drawn->random, uint8_t, PM_EDR, PM_HDR, PM_NDR, PM_NDR);
	uint32_t capabilities = MODEL_MODERN | MODEL_FEC;

	for (uint8_t i = 0; i < width; i++)
		model_add(fabric, "spine", PM_NODE_SWITCH, leaves, capabilities);
	for (uint8_t number = 1; number <= leaves; number++) {
		struct model_node *leaf =
			model_add(fabric, "leaf", PM_NODE_SWITCH, 2 * width, capabilities);

		for (uint8_t i = 0; i < width; i++) {
			add_cable(drawn, leaf, i + 1,
				  model_add(fabric, "host", PM_NODE_CA, 1, capabilities), 1, speed);
			add_cable(drawn, leaf, width + i + 1, &fabric->nodes[i], number, speed);
		}
	}
}

static void sweep(struct drawn *drawn)
{
	for (uint32_t i = 0; i < drawn->world->fabric.port_count; i++) {
		struct model_port *port = &drawn->world->fabric.ports[i];

		if (!port->peer)
			continue;
		model_fec_run(&port->fec, model_link(port), drawn->world->now.mono_us);
		port->fec.ber = drawn->level[i] * exp(WANDER * model_normal(&drawn->random));
		drawn->highest[i] = fmax(drawn->highest[i], port->fec.ber);
	}
	manager_sweep(drawn->sm);
}

static struct pm_port_view view_of(struct drawn *drawn, const struct model_port *port)
{
	const struct model_port *far = &port->peer->ports[port->peer_number];

	return manager_view(drawn->sm, far->peer, far->peer_number);
}

/* A port is healthy if its true rate has never reached the threshold. */
static void watch_healthy(struct survey *survey, struct drawn *drawn)
{
	const struct model_fabric *fabric = &drawn->world->fabric;
	bool alerted[MODEL_MOST_PORTS] = { false }, rose[MODEL_MOST_PORTS] = { false }, bad = false;
	uint64_t mads_before = 0;
	uint32_t ports = 0;

	for (uint32_t count = 1; count <= HEALTHY_SWEEPS + 3; count++) {
		sweep(drawn);
		mads_before = count == 3 ? drawn->sm->wire.tally.fec : mads_before;
		for (uint32_t i = 0; i < fabric->port_count; i++) {
			struct pm_port_view view = fabric->ports[i].peer ?
							   view_of(drawn, &fabric->ports[i]) :
							   pm_unknown_port;

			alerted[i] |= view.alerts != 0;
			rose[i] |= view.db &&
				   pm_ber_has_risen(view.raw_ber,
						    pm_port_ber(view.db, view.port).earlier);
		}
	}
	for (uint32_t i = 0; i < fabric->port_count; i++) {
		bool healthy = drawn->highest[i] < drawn->sm->config.alert_raw_ber;

		ports += fabric->ports[i].peer != NULL;
		bad |= !healthy;
		survey->healthy_ports += healthy && fabric->ports[i].peer;
		survey->false_alerts += healthy && alerted[i];
		survey->false_rises += rose[i];
	}
	survey->ports += ports;
	survey->bad_by_chance += bad;
	survey->sweeps_of_ports += (uint64_t)ports * HEALTHY_SWEEPS;
	survey->fec_mads += drawn->sm->wire.tally.fec - mads_before;
}

static bool is_first(struct drawn *drawn, const struct pm_port *port, const char *order)
{
	struct pm_db *db = drawn->sm->db;
	struct pm_ranking ranking;
	struct pm_cable_query query = { .limit = 1 };
	struct pm_error error;

	if (!pm_cable_sort_parse(order, &query.sort, &error) ||
	    !pm_cables_find(&ranking, db, &query, &error))
		world_fail(drawn->world, "%s", error.text);

	const struct pm_port *first = &db->ports[ranking.worst[0].port];

	free(ranking.worst);
	return first == port || first == pm_port_peer(db, port);
}

/* One lane of one end goes bad, to between 2e-5 and 5e-4. */
static void plant_weak_cable(struct survey *survey, struct drawn *drawn)
{
	struct model_fabric *fabric = &drawn->world->fabric;
	struct model_port *weak;
	bool rivalled = false;

	do
		weak = &fabric->ports[random_below(&drawn->random, fabric->port_count)];
	while (!weak->peer);
	model_fec_run(&weak->fec, model_link(weak), drawn->world->now.mono_us);
	weak->fec.weak_lane = (uint8_t)(1 + random_below(&drawn->random, 4));
	drawn->level[weak - fabric->ports] =
		2e-5 * pow(25, (double)random_below(&drawn->random, 1000) / 1000);
	for (uint32_t count = 0; count < WEAK_SWEEPS; count++)
		sweep(drawn);

	struct pm_port_view view = view_of(drawn, weak);
	bool first = is_first(drawn, view.port, "ber");

	/* A full counter hides how much worse than its lower bound a port is. */
	for (struct model_port *port = fabric->ports; port != fabric->ports + fabric->port_count;
	     port++)
		rivalled |= port != weak && port->fec.ber >= fmin(weak->fec.ber, view.raw_ber);
	survey->first_by_ber += first;
	survey->first_by_default += is_first(drawn, view.port, "errors");
	survey->outdone += !first && rivalled;
	survey->alerted += view.alerts == PM_BIT(PM_ALERT_RAW_BER);
	survey->lane_named += view.worst_lane == weak->fec.weak_lane - 1;
}

static void print(const struct survey *survey)
{
	printf("%u fabrics with %u ports in all, for %u sweeps as drawn:\n", survey->fabrics,
	       survey->ports, HEALTHY_SWEEPS + 3);
	printf("  %u hold a port that truly reaches the threshold\n", survey->bad_by_chance);
	printf("  %u false alerts on the %u ports that do not\n", survey->false_alerts,
	       survey->healthy_ports);
	printf("  %u false rises\n", survey->false_rises);
	printf("  %.3f FEC requests per port and sweep, with their clears\n",
	       (double)survey->fec_mads / (double)survey->sweeps_of_ports);
	printf("%u sweeps after one cable has gone weak:\n", WEAK_SWEEPS);
	printf("  %u alert on it, and %u name its lane\n", survey->alerted, survey->lane_named);
	printf("  %u rank it first by ber, and %u by default\n", survey->first_by_ber,
	       survey->first_by_default);
	printf("  %u of the others hold a port that is truly above its figure\n", survey->outdone);
}

int main(int argc, char **argv)
{
	struct survey survey = { .fabrics = argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) :
						       QUICK_FABRICS };

	for (uint32_t seed = 1; seed <= survey.fabrics; seed++) {
		struct drawn drawn = { .world = world_create(seed), .random = seed };

		drawn.sm = &drawn.world->manager[0];
		drawn.world->unjudged = true;
		draw_fabric(&drawn);
		manager_start(drawn.sm);
		watch_healthy(&survey, &drawn);
		plant_weak_cable(&survey, &drawn);
		world_destroy(drawn.world);
	}
	print(&survey);
	return survey.false_alerts || survey.false_rises || survey.alerted != survey.fabrics ||
	       survey.first_by_ber + survey.outdone != survey.fabrics ||
	       survey.first_by_default != survey.first_by_ber;
}
