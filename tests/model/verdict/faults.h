/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A modelled cluster's life, tick by tick: faults that must alert, and events that must not. */
#ifndef TESTS_MODEL_VERDICT_FAULTS_H
#define TESTS_MODEL_VERDICT_FAULTS_H

#include "cluster.h"

#define TICK_S 10
#define TICKS (2 * 3600 / TICK_S)

enum kind {
	LOST_SWITCH,
	SICK_SWITCH,
	DEAD_CABLE,
	BAD_CABLE,
	FLAPPING_CABLE,
	UNSTABLE_CABLE,
	BURST,
	DEAD_ADAPTER,
	SWAPPED_RAILS,
	LOST_STANDBY,
	NO_SM,
	KINDS
};

extern const char *const kind_names[KINDS];

struct fault {
	struct model_node *node;  /* NULL if this run has none of the kind */
	struct model_node *other; /* of a swap */
	uint32_t number;	  /* 0 for a whole node */
	uint32_t alert;
	uint32_t start, end; /* ticks */
	uint32_t pace;	     /* ticks between two flaps, or two bursts of errors */
	uint32_t alerts;     /* that a master has raised */
	bool told;	     /* by any manager */
	bool open[WORLD_MANAGERS], unstable[WORLD_MANAGERS];
};

struct boot {
	uint32_t cycles; /* left: in each, the adapters go and come back */
	uint32_t step;	 /* in the cycle */
	uint32_t next;	 /* tick */
};

struct life {
	struct site site;
	struct cluster cluster;
	uint64_t random;
	uint32_t tick;
	uint32_t reboot_odds;
	uint64_t training_errors; /* at every other boot */
	bool changed;		  /* the topology has, in this tick */
	uint64_t reboots;
	struct fault faults[KINDS];
	struct boot boots[CLUSTER_MOST_HOSTS];
};

uint32_t between(struct life *life, uint32_t least, uint32_t most);

/* Each fault gets hardware of its own, so that it is a separate cause. False if none is left. */
bool fault_plant(struct life *life, enum kind kind);

/* Whether an alert at this port would be about the fault's place. */
bool fault_is_at(const struct fault *fault, uint64_t guid, uint32_t number);

void faults_act(struct life *life);

/* Hosts reboot or are switched off, and harmless counters grow. */
void life_goes_on(struct life *life);
void life_finish_boot(struct life *life, uint32_t host);

#endif
