/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The fabric's shape, as opensm's tables or a discovery give it to the DB. */
#ifndef OSMPERFMGR_IB_TOPOLOGY_H
#define OSMPERFMGR_IB_TOPOLOGY_H

#include <stdio.h>

#include "osmperfmgr/ib/link.h"
#include "osmperfmgr/ib/tick.h"

/* A subnet has 49,151 LIDs. The rest is room for nodes that have left. */
#define PM_MAX_NODES (1U << 18)
#define PM_MAX_PORTS (1U << 21)

/* NodeInfo's NodeType. */
enum pm_node_type { PM_NODE_CA = 1, PM_NODE_SWITCH, PM_NODE_ROUTER };

/* The name of a node whose NodeDescription was not answered, here as in opensm. */
#define PM_NAME_UNKNOWN "<unknown>"

/*
 * What lost SMPs have left unknown. Two more cases need no bit: a link whose state is
 * PM_LINK_UNKNOWN, and a link that is up and has no peer.
 */
enum pm_unseen {
	PM_UNSEEN_PORT = 1 << 0, /* whether this port 0 is enhanced */
	PM_UNSEEN_LID = 1 << 1,
	PM_UNSEEN_SPEED = 1 << 2,
	PM_UNSEEN_PEER = 1 << 3, /* set by the DB, where it has guessed a peer or its absence */
};

struct pm_topology_port {
	uint64_t guid;
	uint64_t peer_guid; /* of the node at the far end; 0 if there is none */
	struct pm_link link;
	uint16_t lid; /* where its PMA answers; 0 if nowhere */
	uint8_t number;
	uint8_t peer_number;
	uint8_t sl;
	uint8_t unseen; /* enum pm_unseen */
};

struct pm_topology_node {
	uint64_t guid;
	uint32_t name;	/* offset in names */
	uint32_t ports; /* index of its first port */
	uint16_t port_count;
	uint16_t tick; /* of its XmitWait: see tick.h */
	uint8_t type;  /* enum pm_node_type */
	bool nvidia;
};

/* What a discovery asks. */
enum pm_question {
	PM_ASK_NODE_INFO, /* of whatever is beyond the port */
	PM_ASK_PORT_INFO,
	PM_ASK_DESCRIPTION,
	PM_ASK_SWITCH_INFO,
	PM_ASK_EXTENDED_PORT_INFO,
	PM_ASK_SM_INFO, /* never a loss: an SM need not answer */
	PM_QUESTIONS
};

/* The questions that got no usable answer, and one example. */
struct pm_losses {
	uint64_t guid; /* of the node; 0 if nothing was lost */
	uint32_t counts[PM_QUESTIONS];
	uint8_t number;
	uint8_t question; /* enum pm_question */
};

/* SMInfo's SMState, and one more for a port that has IsSM set and does not answer. */
enum pm_sm_state {
	PM_SM_INACTIVE,
	PM_SM_DISCOVERING,
	PM_SM_STANDBY,
	PM_SM_MASTER,
	PM_SM_UNANSWERED
};

struct pm_topology_sm {
	uint64_t guid; /* of the node */
	uint8_t number;
	uint8_t state; /* enum pm_sm_state */
	uint8_t priority;
	uint8_t has_master_lid; /* its port's own MasterSMLID is its LID */
	uint8_t unused[4];
};

#define PM_MAX_SMS 64

struct pm_sm_list {
	uint32_t known; /* 0 if whoever made the topology did not look for SMs */
	uint32_t count;
	struct pm_topology_sm sm[PM_MAX_SMS];
};

/* All zeros is an empty topology. */
struct pm_topology {
	struct pm_topology_node *nodes;
	struct pm_topology_port *ports;
	char *names;
	uint32_t node_count, port_count, names_size;
	uint32_t node_room, port_room, names_room;
	struct pm_losses losses;
	struct pm_sm_list sms;
	bool failed; /* out of memory or past a limit: the DB refuses it */
};

/* Nodes come in any order, each followed by its ports. A switch's port 0 only if it is enhanced. */
void pm_topology_add_node(struct pm_topology *topology, uint64_t guid, uint8_t type,
			  const char *name);

/* Of the node that was added last: see pm_tick_of_device(). */
void pm_topology_set_tick(struct pm_topology *topology, uint16_t tick);

/* Likewise: whether NodeInfo's VendorID is PM_NVIDIA. */
void pm_topology_set_nvidia(struct pm_topology *topology, bool nvidia);

void pm_topology_add_port(struct pm_topology *topology, const struct pm_topology_port *port);
/* Past PM_MAX_SMS, only a master finds room. */
void pm_topology_add_sm(struct pm_topology *topology, struct pm_topology_sm sm);
void pm_topology_free(struct pm_topology *topology);

/* The pipe from the discovery program, which is of the same build. Not a file format. */
bool pm_topology_write(const struct pm_topology *topology, FILE *out);

/* Any number of these may come first, to show that the discovery is getting on. Flushes. */
bool pm_topology_write_progress(FILE *out);

/* Returns the name to use, in memory from malloc(). */
typedef char *pm_rename_fn(void *context, uint64_t guid, const char *description);

bool pm_topology_read(struct pm_topology *topology, FILE *in, pm_rename_fn *rename_node,
		      void *context);

#endif
