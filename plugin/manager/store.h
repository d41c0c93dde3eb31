/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the manager's threads share. docs/architecture.md has the threads and the lock order. */
#ifndef PLUGIN_MANAGER_STORE_H
#define PLUGIN_MANAGER_STORE_H

#include <stdatomic.h>

#include "osmperfmgr/manager/manager.h"
#include "osmperfmgr/os/system.h"
#include "osmperfmgr/report/formats.h"
#include "osmperfmgr/sweep/sweep.h"

/* Whatever can block has a thread of its own, which exists only while it has work. */
enum pm_job { PM_JOB_ENGINE, PM_JOB_STATE, PM_JOB_INHERIT, PM_JOB_DUMP, PM_JOB_DISCOVER, PM_JOBS };

struct pm_worker {
	struct pm_manager *manager;
	pthread_t thread;
	uint64_t asked, done; /* a run serves all that was asked before it began */
	int64_t began_us;
	bool running, joinable;
};

/* Trouble that lasts. Each is logged when it begins, changes or ends, and is in the status. */
enum pm_problem {
	PM_PROBLEM_BIND,
	PM_PROBLEM_TOPOLOGY,
	PM_PROBLEM_STATE,
	PM_PROBLEM_INHERIT,
	PM_PROBLEM_DUMP,
	PM_PROBLEM_DISCOVERY,
	PM_PROBLEM_SOCKET,
	PM_PROBLEM_SETTINGS,
	PM_PROBLEMS
};

struct pm_manager {
	const struct pm_host *host;
	struct pm_control *_Atomic control;
	char state_file[PM_PATH_SIZE + 64]; /* empty if off; never changes */

	/* Set from opensm's threads, with no lock. */
	int wake; /* an eventfd, on which the engine sleeps */
	atomic_bool topology_changed, was_deposed;
	_Atomic int64_t names_doubtful_until_us;
	atomic_bool enabled; /* written under the lock */
	atomic_bool abandoned;

	/* Before "lock": one reader copies the DB at a time. */
	pthread_mutex_t readers;

	/* Guards all below. Never held with opensm's lock, nor across I/O, a callback or a join. */
	pthread_mutex_t lock;
	pthread_cond_t progress;
	struct pm_config config;
	struct pm_config from_file; /* as of the last reading */
	struct pm_db *db;	    /* NULL until the first enable, and then always the same */
	struct pm_topology *discovered;
	struct pm_worker workers[PM_JOBS];
	char *problems[PM_PROBLEMS];
	uint64_t sweeps_asked, sweeps_served;
	uint64_t clears_at_takeover; /* PM_STAT_CLEARS on becoming master */
	uint32_t sweep_waiters;
	uint32_t outstanding;
	enum pm_phase phase;
	bool bound, closing;
	bool state_read; /* the state file holds nothing that the DB lacks */
	bool unsaved;
	bool inherit_again; /* the file could not be read, for a reason that may pass */
};

static inline void pm_lock(struct pm_manager *manager)
{
	pthread_mutex_lock(&manager->lock);
}

static inline void pm_unlock(struct pm_manager *manager)
{
	pthread_mutex_unlock(&manager->lock);
}

/* workers.c. With the lock held: */

/* Has the job run once more. False, with errno set, if no thread could be made. */
bool pm_job_ask(struct pm_manager *manager, enum pm_job job);

static inline bool pm_job_busy(const struct pm_manager *manager, enum pm_job job)
{
	return manager->workers[job].running;
}

/* Without it: waits for all jobs to end, and joins their threads. False at the deadline. */
bool pm_jobs_finish(struct pm_manager *manager, int64_t deadline_us);

/* The jobs themselves. */
void pm_engine_run(struct pm_manager *manager);
void pm_state_run(struct pm_manager *manager);
void pm_inherit_run(struct pm_manager *manager);
void pm_dump_run(struct pm_manager *manager);
void pm_discover_run(struct pm_manager *manager);

/* With the lock held: the DB has changed in a way that must outlive us. */
void pm_state_save_soon(struct pm_manager *manager);

/* The rest take the lock themselves. */

bool pm_enable(struct pm_manager *manager, struct pm_error *error);
void pm_disable(struct pm_manager *manager);
void pm_wake(struct pm_manager *manager);
void pm_share_socket(struct pm_manager *manager, const char *group);

/* NULL text ends the problem. */
void pm_problem(struct pm_manager *manager, enum pm_problem problem, const char *text);
const char *pm_problem_name(enum pm_problem problem);

/* A copy with all figures filled in; empty if there is no DB, or without "ports". */
struct pm_db *pm_copy(struct pm_manager *manager, bool ports, struct pm_error *error);

/* An empty path is the default dump file. */
bool pm_dump(struct pm_manager *manager, const struct pm_format *format, const char *path,
	     struct pm_error *error);

/* Fills in the manager's settings. Bad lines are logged and skipped. */
void pm_settings_load(struct pm_manager *manager);

/* Says on "out" what changed. A bad file changes nothing. */
bool pm_settings_reload(struct pm_manager *manager, FILE *out, struct pm_error *error);

#endif
