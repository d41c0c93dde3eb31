/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A modelled cluster, shaped as real ones are, and how its hosts boot. */
#ifndef TESTS_MODEL_VERDICT_CLUSTER_H
#define TESTS_MODEL_VERDICT_CLUSTER_H

#include "site.h"

#define CLUSTER_MOST_RAILS 8
#define CLUSTER_MOST_HOSTS 16
#define CLUSTER_MOST_SWITCHES 16

struct shape {
	uint32_t rails;	      /* adapters in a compute host, each on its rail's leaf */
	uint32_t hosts;	      /* compute hosts */
	uint32_t tiers;	      /* 2 or 3 */
	bool has_aggregation; /* each switch has a SHARP aggregation node */
};

struct host {
	char name[16]; /* "" if its adapters keep their factory names */
	struct model_node *adapters[CLUSTER_MOST_RAILS];
	uint32_t adapter_count;
};

/*
 * Compute hosts are gpu01 and so on. A leaf of its own has two SMs' hosts and two that are unnamed.
 * Two storage servers have a dual-port adapter each, on the first two spines.
 */
struct cluster {
	struct shape shape;
	struct host hosts[CLUSTER_MOST_HOSTS]; /* the compute hosts first */
	uint32_t host_count;
	struct model_node
		*switches[CLUSTER_MOST_SWITCHES]; /* the rails' leaves, that leaf, and the rest */
	uint32_t switch_count;
	struct model_node *sm_ports[2]; /* the master's adapter, and the standby's */
};

/* In a site with no nodes yet. */
void cluster_build(struct cluster *cluster, struct site *site, struct shape shape);

/* As its host does once it has booted, or else as its maker did. */
void cluster_name_adapter(const struct host *host, uint32_t index, bool booted);

/* It has been reset, and each link counts symbol errors at both ends while it trains. */
void cluster_start_adapter(const struct host *host, uint32_t index, uint64_t training_errors);

/* Puts each on the other's cable. */
void cluster_swap(struct model_node *a, struct model_node *b);

/* Which of the two SMs run. The first that does is the master. */
void cluster_run_sms(const struct cluster *cluster, struct site *site, bool first, bool second);

#endif
