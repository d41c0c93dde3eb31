/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Traffic on a modelled fabric, packet by packet, with credits. A port sends only if the buffer at
 * the far end has room, so congestion spreads by itself from the flows and the routes. Nothing here
 * is shared with the code that traces it.
 */
#ifndef TESTS_MODEL_CONGESTION_FLOWS_H
#define TESTS_MODEL_CONGESTION_FLOWS_H

#include "routing.h"

#define FLOWS_MOST 512
#define FLOWS_BUFFER 16 /* packets, for each input */

/* Hosts send and receive on port 1. */
struct flow {
	struct model_node *from, *to;
	double load; /* what it offers while it is on, as a share of its sender's link */
	double duty; /* the share of the time for which it is on; flows start together */
	uint32_t backlog;
	uint32_t job;  /* if not 0, each message goes to any other sender of this job */
	uint32_t left; /* packets of that message */
};

struct packet {
	uint8_t from, to; /* indexes of nodes */
	uint8_t output;	  /* of the switch that holds it */
};

/* A port as a sender, and the buffer of what it has received. */
struct flow_port {
	/* Tests may set these on a host. */
	double drain;  /* the share of its link's rate at which it empties its buffer; 0 is all */
	double pauses; /* the share of the time in which it empties nothing, in short spells */

	struct model_node *node;
	struct flow_port *far;
	double speed; /* packets a step, which is 1 on the fastest link */
	double free_at, drained_at, waited_at;
	double sent, waited; /* packets and steps */
	uint64_t wanted_by;  /* the inputs that hold a packet for it, by number */
	uint32_t turn;
	uint32_t held;
	uint16_t first_flow, flow_count;
	struct packet buffer[FLOWS_BUFFER];
};

struct flows {
	struct model_fabric *fabric;
	bool adaptive; /* each packet takes any shortest path, and not its destination's one */
	bool fifo;     /* only an input's oldest packet can leave, and so it holds up the rest */
	uint16_t switch_tick, adapter_tick; /* the true ones, which a manager need not know */
	uint64_t random;
	uint32_t count, jobs;
	struct flow flow[FLOWS_MOST];
	struct flow_port ports[MODEL_MOST_PORTS]; /* in the order of the fabric's */
	struct routing routing;

	/* The truth, which no counter tells. */
	uint32_t steps;
	uint16_t blamed[MODEL_MOST_PORTS][MODEL_MOST_PORTS];  /* steps, by root and waiting port */
	uint16_t carried[MODEL_MOST_PORTS][MODEL_MOST_NODES]; /* packets, by port and sender */
};

/* Each port needs a link. For free(). */
struct flows *flows_create(struct model_fabric *fabric, uint64_t seed);

struct flow_port *flows_port(struct flows *flows, const struct model_node *node, uint32_t number);

/* The output by which a switch sends to a host, unless the routing is adaptive. */
uint8_t flows_route(const struct flows *flows, const struct model_node *node,
		    const struct model_node *to);

void flows_add(struct flows *flows, struct model_node *from, struct model_node *to, double load,
	       double duty);

/* Each sends messages to the others, chosen at random, with this load in all. */
void flows_add_all_to_all(struct flows *flows, struct model_node *const *hosts, uint32_t count,
			  double load);

/* Lets the queues build up, and then measures. */
void flows_run(struct flows *flows);

/* Adds to the devices' counters what they would count if that went on for so long. */
void flows_count(const struct flows *flows, double seconds);

/* The largest share of the time for which one port waited because of this one. */
double flows_harm(const struct flows *flows, const struct flow_port *root);

#endif
