/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Up to two managers on a modelled fabric, in virtual time. Each drives the core as the plugin's
 * sweep thread does. Every reading is put to the oracle, and every request is checked against the
 * rules for clears and windows; a breach ends the program with its reason.
 */
#ifndef MODEL_WORLD_H
#define MODEL_WORLD_H

#include "oracle.h"
#include "osmperfmgr/db/view.h"
#include "osmperfmgr/sweep/sweep.h"

#define WORLD_MANAGERS 2

/* The exit status for a breach. */
#define WORLD_BREACH 3

struct state_file {
	char *bytes;
	size_t size;
	bool while_running;
	struct oracle *oracle;
};

struct manager {
	struct world *world;
	struct pm_config config;
	enum pm_clear_policy policy;
	uint32_t serial; /* of its first TID */
	bool disk_full;
	struct state_file file;

	/* NULL unless it runs. */
	struct pm_db *db;
	struct pm_sweep *sweep;
	struct oracle *oracle;

	struct pm_observer observer;
	struct model_wire wire;
	bool sweeping, saved_this_sweep;
	uint32_t starts;
	int64_t began_us;
	char *log;
	size_t log_size;
	FILE *log_stream;
};

struct world {
	struct model_fabric fabric;
	struct manager manager[WORLD_MANAGERS];
	struct pm_time now;
	uint64_t seed, sweeps;
	bool unjudged; /* for devices that lie about their registers, which the oracle trusts */
	bool traced;   /* prints every reading and clear */
};

struct world *world_create(uint64_t seed);
void world_destroy(struct world *world);
_Noreturn void world_fail(const struct world *world, const char *format, ...) PM_PRINTF(2, 3);

/* Goes to the next event, or to this time if that is sooner. False once it is there. */
bool world_step(struct world *world, int64_t until_us);
void world_wait(struct world *world, uint64_t ms);

/* From its state file, if it has one, and with the fabric as it is now. */
void manager_start(struct manager *manager);

/* Drains and saves. */
void manager_stop(struct manager *manager);

/* What it has sent still arrives. */
void manager_crash(struct manager *manager);

void manager_look(struct manager *manager);
void manager_begin(struct manager *manager);

/* While it is sweeping: the world's next event, and all events up to the end of the sweep. */
void manager_step(struct manager *manager);
void manager_finish(struct manager *manager);

/* Waits for a period, looks at the fabric and makes a whole sweep. */
void manager_sweep(struct manager *manager);

void manager_save(struct manager *manager);
void manager_inherit(struct manager *manager, const struct state_file *file);
void manager_clear_counters(struct manager *manager);
void manager_forget_absent(struct manager *manager);

/* The DB must have the port. */
struct pm_port_view manager_view(struct manager *manager, const struct model_node *node,
				 uint32_t number);

uint64_t manager_figure(struct manager *manager, enum pm_stat_id id);

/* The lines of its log that hold this text. */
uint32_t manager_log_lines(struct manager *manager, const char *text);

#endif
