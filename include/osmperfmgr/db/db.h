/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The counter DB: nodes sorted by GUID, and their ports in one flat array. It has no lock of its
 * own. Readers work on a copy, through view.h.
 */
#ifndef OSMPERFMGR_DB_DB_H
#define OSMPERFMGR_DB_DB_H

#include "osmperfmgr/db/cells.h"
#include "osmperfmgr/db/side_table.h"
#include "osmperfmgr/db/status.h"
#include "osmperfmgr/ib/counters.h"
#include "osmperfmgr/ib/topology.h"

#define PM_NO_NODE UINT32_MAX

/* These bits are in state files. */
enum pm_port_flag {
	PM_PORT_NARROW_ERRORS = 1 << 0, /* which registers the baselines come from */
	PM_PORT_WIDE_ERRORS = 1 << 1,
	PM_PORT_NARROW_DATA = 1 << 2,
	PM_PORT_WIDE_DATA = 1 << 3,
	PM_PORT_LINKED = 1 << 4, /* the peer is there now, and not only the last one seen */
	PM_PORT_MISSED = 1 << 5, /* the last sweep that should have read it did not */
	PM_PORT_RATES = 1 << 6,	 /* rate[] holds a measurement */
	PM_PORT_BASELINE_SUSPECT = 1 << 7, /* saved by a manager that went on clearing */
	/* The rest mean something only to the running manager. */
	PM_PORT_DUE = 1 << 8,
	PM_PORT_BUSY = 1 << 9,
	PM_PORT_WATCHED = 1 << 10,     /* this process has read it, so further growth is new */
	PM_PORT_INHERITED = 1 << 11,   /* inherited totals wait for its next reading */
	PM_PORT_BLANK = 1 << 12,       /* the last sweep got only zeros, and did not believe them */
	PM_PORT_PEER_SILENT = 1 << 13, /* in INIT, and the last topology did not show its peer */
	PM_PORT_FEC_DUE = 1 << 14,     /* see sweep/fec_plan.h */
	PM_PORT_SPOT = 1 << 15,	       /* it is in the spot poll that is under way */
};

#define PM_PORT_SAVED_FLAGS 0xff
#define PM_PORT_SOURCES \
	(PM_PORT_NARROW_ERRORS | PM_PORT_WIDE_ERRORS | PM_PORT_NARROW_DATA | PM_PORT_WIDE_DATA)

/* Per second, between the last two readings: ticks, words and words. */
enum pm_rate { PM_RATE_WAIT, PM_RATE_XMIT, PM_RATE_RCV, PM_RATES };

struct pm_port {
	uint64_t traffic[PM_TRAFFIC_COUNTERS]; /* last readings */
	struct pm_cells *cells;
	int64_t read_ms; /* wall clock of the last whole reading; 0 if never */
	float rate[PM_RATES];
	uint32_t peer;	   /* node index of the present or last peer, or PM_NO_NODE */
	uint32_t guid_low; /* see pm_port_guid() */
	struct pm_link link;
	uint16_t lid;
	uint16_t flags; /* enum pm_port_flag */
	uint8_t peer_number;
	uint8_t sl;
};

/* These bits are in state files. */
enum pm_node_flag {
	PM_NODE_ABSENT = 1 << 0,
	PM_NODE_IGNORED = 1 << 1, /* kept only as a peer: perfmgr_ignore_cas */
	PM_NODE_ALERT = 1 << 2,	  /* the silent-node alert is active */
	PM_NODE_ALERT_LOGGED = 1 << 3,
	PM_NODE_CAPS_FRESH = 1 << 4,	/* no need to ask for ClassPortInfo */
	PM_NODE_NAME_SHARED = 1 << 5,	/* its name is empty, or another node's too */
	PM_NODE_REDISCOVERING = 1 << 6, /* a discovery has begun since it fell silent */
	PM_NODE_REDISCOVERED = 1 << 7,	/* and has left it at the same LIDs */
};

#define PM_NODE_REDISCOVERY_FLAGS (PM_NODE_REDISCOVERING | PM_NODE_REDISCOVERED)

struct pm_node {
	uint64_t guid;
	uint32_t name;			    /* offset in names */
	uint32_t ports : 32 - PM_TICK_BITS; /* index of its first port */
	uint32_t tick : PM_TICK_BITS;	    /* of its XmitWait: see tick.h */
	uint32_t reset_s;		    /* wall clock since which its totals count */
	uint32_t left_s;		    /* wall clock at which it became absent */
	uint8_t first_number, last_number;
	uint8_t flags;		  /* enum pm_node_flag */
	uint8_t capabilities;	  /* enum pm_capability */
	uint8_t unanswered_tries; /* in a row; a node that has any is "silent" */
	uint8_t type : 3;	  /* enum pm_node_type */
	uint8_t nvidia : 1;	  /* only the running manager knows this */
	uint8_t had_sibling : 1;  /* it has been up beside another adapter of its host */
	uint8_t rest : 3;	  /* sweeps until the next try */
	uint16_t refusals;	  /* PM_REFUSAL_BITS for each optional attribute */
};

_Static_assert(PM_MAX_PORTS < 1 << (32 - PM_TICK_BITS), "a node cannot reach every port");

#define PM_REFUSAL_BITS 3
_Static_assert((PM_ATTRIBUTES - PM_FIRST_OPTIONAL) * PM_REFUSAL_BITS <= 16,
	       "the table of attributes has outgrown a node's refusals");

/*
 * The time from the last save to our start, by a clock that may have been ahead. As far as that
 * clock is set back later, the time has not passed.
 */
struct pm_downtime {
	int64_t saved_s, start_s, seconds;
	int64_t stepped_s; /* the sum of the clock's steps since */
};

struct pm_db {
	struct pm_node *nodes;
	struct pm_port *ports;
	char *names;
	/* Per port, in place of cells once most ports carry traffic counts; else NULL. */
	uint64_t (*carried_traffic)[PM_TRAFFIC_COUNTERS];
	struct pm_fec *fec; /* see fec.h */
	uint32_t fec_count, fec_room;
	uint16_t median_ber[PM_SPEEDS]; /* as levels: see ber.h */
	struct pm_place *places; /* see fabric/cluster.h; NULL once cables or names have changed */
	struct pm_side_table silences; /* see health/silences.h */
	struct pm_side_table phy;      /* see signal/phy_table.h */
	int64_t clock_offset_ms;       /* see clock.h */
	struct pm_downtime downtime;
	uint32_t node_count, port_count, names_size;
	uint32_t generation;	/* changes whenever indexes or requests in flight become void */
	uint32_t alert_changes; /* counts the alerts that have begun or ended */
	bool has_topology;
	bool of_span;	    /* made from the history, which has rates but no totals of traffic */
	bool merged_before; /* of an inherited DB: its errors and alerts are no news */
	bool topology_lags; /* it comes from discovery, so a silent node may only have a new LID */
	struct pm_db *inherited; /* see inherit.h */
	uint64_t stat[PM_STATS];
};

/* These return NULL if memory is short. pm_db_allocate() gives arrays of zeros to fill in. */
struct pm_db *pm_db_allocate(uint32_t node_count, uint32_t port_count, uint32_t names_size);
struct pm_db *pm_db_create(void);
struct pm_db *pm_db_copy(const struct pm_db *db);
void pm_db_destroy(struct pm_db *db);

struct pm_node *pm_db_find(const struct pm_db *db, uint64_t guid);

static inline const char *pm_node_name(const struct pm_db *db, const struct pm_node *node)
{
	return db->names + node->name;
}

static inline uint32_t pm_node_port_count(const struct pm_node *node)
{
	return (uint32_t)node->last_number - node->first_number + 1;
}

/* NULL if the node has no such port. */
static inline struct pm_port *pm_node_port(const struct pm_db *db, const struct pm_node *node,
					   uint32_t number)
{
	if (number < node->first_number || number > node->last_number)
		return NULL;
	return &db->ports[node->ports + number - node->first_number];
}

static inline uint8_t pm_port_number(const struct pm_db *db, const struct pm_node *node,
				     const struct pm_port *port)
{
	return (uint8_t)(port - &db->ports[node->ports] + node->first_number);
}

/* The far end now or last time, or NULL. */
static inline struct pm_port *pm_port_peer(const struct pm_db *db, const struct pm_port *port)
{
	return port->peer == PM_NO_NODE ?
		       NULL :
		       pm_node_port(db, &db->nodes[port->peer], port->peer_number);
}

/* The same, unless that end has been cabled elsewhere since. */
static inline struct pm_port *pm_port_far_end(const struct pm_db *db, const struct pm_port *port)
{
	struct pm_port *peer = pm_port_peer(db, port);

	return peer && pm_port_peer(db, peer) == port ? peer : NULL;
}

/* The port of another DB that has the same node and number, or NULL. */
static inline struct pm_port *pm_port_in(const struct pm_db *other, const struct pm_db *db,
					 const struct pm_node *node, const struct pm_port *port)
{
	const struct pm_node *found = pm_db_find(other, node->guid);

	return found ? pm_node_port(other, found, pm_port_number(db, node, port)) : NULL;
}

/* Every change of a port's peer goes through this. */
void pm_port_set_peer(struct pm_db *db, struct pm_port *port, uint32_t peer, uint8_t number);

/* Cables or nodes have changed, so the picture of the cluster is to be derived again. */
void pm_db_drop_places(struct pm_db *db);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define PM_FOR_EACH_NODE(node, db) \
	for (struct pm_node *node = (db)->nodes; node != (db)->nodes + (db)->node_count; node++)
#define PM_FOR_EACH_PORT(port, db, node) \
	for (struct pm_port *port = &(db)->ports[(node)->ports], \
			    *port##_end = port + pm_node_port_count(node); \
	     port != port##_end; port++)
/* NOLINTEND(bugprone-macro-parentheses) */

uint64_t pm_port_guid(const struct pm_node *node, const struct pm_port *port);
void pm_port_set_guid(const struct pm_node *node, struct pm_port *port, uint64_t guid);

/* A port that is not up is read once in this many sweeps. */
#define PM_DOWN_PORT_SWEEPS 10

static inline bool pm_port_is_up(const struct pm_db *db, const struct pm_node *node,
				 const struct pm_port *port)
{
	return port->flags & PM_PORT_LINKED || port->link.state > PM_LINK_DOWN ||
	       !pm_port_number(db, node, port);
}

/* Makes room for these nodes and ports, and takes their names. New nodes start as absent. */
bool pm_db_extend(struct pm_db *db, struct pm_topology *topology, int64_t wall_ms);

/* Drops the nodes whose entry is true, with their totals. False if memory is short. */
bool pm_db_drop_nodes(struct pm_db *db, const bool *dropped);

/* Sets PM_NODE_NAME_SHARED. Only a DB whose names were filled in by hand needs this. */
void pm_db_mark_shared_names(struct pm_db *db);

size_t pm_db_bytes(const struct pm_db *db);

#endif
