/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A modelled fabric with traffic, and the DB that a manager makes of it. */
#ifndef TESTS_MODEL_CONGESTION_SCENE_H
#define TESTS_MODEL_CONGESTION_SCENE_H

#include "../../../cli/congestion/trees.h"
#include "../world/world.h"
#include "flows.h"

struct scene {
	struct world *world;
	struct flows *flows;
	struct model_node *hosts; /* "host1"..., in the order of their leaves */
	uint32_t host_count;
	struct forest forest;
};

/* A leaf has its hosts on its first ports, and then a cable to each switch above it. */
struct shape {
	uint32_t pods; /* 0 for two levels. With three, "spines" and "leaves" are those of a pod. */
	uint32_t leaves, spines, hosts;
	/* If not 0, a server has so many adapters, at the same port of so many leaves in a row. */
	uint32_t rails;
	bool ring; /* each leaf is cabled to the next, and there are no spines */
	uint8_t speed;
};

/* All are modern devices. The switches are Quantums, and an adapter's tick is unknown. */
void scene_build(struct scene *scene, struct shape shape, uint64_t seed);
void scene_free(struct scene *scene);

struct model_node *scene_node(const struct scene *scene, const char *name);

/* Sets both ends of a cable, which stay capable of what they were. */
void scene_set_link(struct model_node *node, uint32_t number, uint8_t lanes, uint8_t speed);

/* Runs the traffic between two sweeps, and traces what they read. */
void scene_trace(struct scene *scene);

/* A branch's port in the simulation. */
struct flow_port *scene_port(const struct scene *scene, const struct branch *branch);

#endif
