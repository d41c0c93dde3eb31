/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Up to two managers on a modelled fabric, in virtual time. Each drives the core as the plugin's
 * threads do, so the rules of when to save, clear and inherit are the real ones. Every booking is
 * put to the oracle, and every request is checked; a breach ends the program with its reason.
 */
#ifndef TESTS_MODEL_WORLD_WORLD_H
#define TESTS_MODEL_WORLD_WORLD_H

#include "oracle.h"
#include "osmperfmgr/health/event_log.h"
#include "osmperfmgr/sweep/schedule.h"

#define WORLD_MANAGERS 2

/* The exit status for a breach. */
#define WORLD_BREACH 3

/* A snapshot, and what the oracle knew when it was taken. */
struct state_copy {
	char *bytes;
	size_t size;
	struct oracle *oracle;
};

struct state_file {
	struct state_copy content;
	uint64_t version;	/* changes whenever the content does */
	struct manager *holder; /* of its lock */
	bool out_of_reach;
};

/* A reply that the manager has had, and may book later. */
struct reply_seen {
	const struct model_node *node;
	uint32_t tid, number;
	pm_set then_cleared;
	bool booked;
	struct model_reading reading;
};

struct manager {
	struct world *world;

	/* Tests set these. */
	struct pm_config config;
	bool is_master; /* it may clear, and knows when LIDs move */
	bool watches;	/* between sweeps; false is as during the SM's heavy sweep */
	bool check_fails;
	bool disk_full;
	uint32_t disk_us, check_us;
	uint32_t serial;	     /* of its first TID */
	struct state_file *file;     /* its own_file, another's, or NULL; read at the start */
	struct state_file *inherits; /* or NULL */
	struct state_file own_file;

	/* NULL unless it runs. */
	struct pm_db *db;
	struct pm_sweep *sweep;
	struct oracle *oracle;

	struct pm_saving saving;
	struct pm_schedule schedule;
	struct pm_observer observer;
	struct pm_event_log event_log;
	struct model_wire wire;
	bool sweeping; /* from manager_begin() to the end of that sweep */
	bool stopping;
	bool lids_moved; /* since it last took in a topology */
	uint32_t starts;
	int64_t began_us;

	int64_t task_due_us[PM_TASKS]; /* 0 if nothing is under way */
	uint64_t known_version;	       /* of its file, as it last read or wrote it */
	bool file_unmerged;	       /* the DB's inherited accounts, if any, are from that file */
	struct state_copy being_written;

	struct pm_lid_claim *claims;
	uint32_t claim_count;
	int64_t check_due_us;

	struct reply_seen *replies; /* a ring, by TID */
	char *log;
	size_t log_size;
	FILE *log_stream;
};

struct world {
	struct model_fabric fabric;
	struct manager manager[WORLD_MANAGERS];
	struct pm_time now;
	int64_t clock_step_ms;
	bool clock_stepped;
	uint64_t last_clear_id; /* of the latest clear_counters on any manager */
	uint64_t seed, sweeps;
	bool unjudged; /* for devices that lie about their registers, which the oracle trusts */
	bool traced;   /* prints every reading and clear */
};

/* world.c */

/* The first manager is the master. Each has a file of its own, and inherits none. */
struct world *world_create(uint64_t seed);
void world_destroy(struct world *world);

/* Goes to the next event, or to this time if that is sooner. False once it is there. */
bool world_step(struct world *world, int64_t until_us);
void world_wait(struct world *world, uint64_t ms);

/* The wall clock, on every host. */
void world_step_clock(struct world *world, int64_t seconds);

/* With no manager told of the new topology. */
void world_swap_lids(struct world *world, struct model_node *a, struct model_node *b);

/* With the fabric as it is now. It reads its state file as soon as the disk lets it. */
void manager_start(struct manager *manager);

/* Drains and saves. */
void manager_stop(struct manager *manager);

/* What it has sent still arrives. */
void manager_crash(struct manager *manager);

/* Takes in the fabric's topology, and acts on is_master. */
void manager_look(struct manager *manager);
void manager_begin(struct manager *manager);
/* False if the schedule does not allow it now. */
bool manager_begin_spot(struct manager *manager, const struct model_node *node, uint32_t number);

/* While it is sweeping: the world's next event, and all events up to the end of the sweep. */
void manager_step(struct manager *manager);
void manager_finish(struct manager *manager);

/* Waits for a period, looks at the fabric and makes a whole sweep. */
void manager_sweep(struct manager *manager);

/* Asks for one, and waits for all that its files are doing. */
void manager_save(struct manager *manager);
void manager_clear_counters(struct manager *manager);
void manager_forget_absent(struct manager *manager);

/* The lines of its log that hold this text. */
uint32_t manager_log_lines(struct manager *manager, const char *text);

/* witness.c */

_Noreturn void world_fail(const struct world *world, const char *format, ...) PM_PRINTF(2, 3);

/* The DB must have the port. */
struct pm_port_view manager_view(struct manager *manager, const struct model_node *node,
				 uint32_t number);

uint64_t manager_figure(struct manager *manager, enum pm_stat_id id);

#endif
