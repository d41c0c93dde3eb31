/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the manager's threads share. docs/architecture.md has the threads and the lock order. */
#ifndef PLUGIN_MANAGER_STORE_H
#define PLUGIN_MANAGER_STORE_H

#include <stdatomic.h>

#include "osmperfmgr/health/event_log.h"
#include "osmperfmgr/manager/manager.h"
#include "osmperfmgr/os/held_file.h"
#include "osmperfmgr/os/workers.h"
#include "osmperfmgr/sweep/saving.h"
#include "osmperfmgr/util/quota.h"

/* Whatever can block has a thread of its own, which exists only while it has work. */
enum pm_job {
	PM_JOB_STATE = PM_TASK_STATE,
	PM_JOB_INHERIT = PM_TASK_INHERIT,
	PM_JOB_DUMP = PM_TASK_DUMP,
	PM_JOB_ENGINE = PM_TASKS,
	PM_JOB_DISCOVER,
	PM_JOB_CHECK_LIDS,
	PM_JOB_JOURNAL,
	PM_JOB_VENDOR,
	PM_JOBS
};

/* Trouble that lasts. Each is logged when it begins, changes or ends, and is in the status. */
enum pm_problem {
	PM_PROBLEM_BIND,
	PM_PROBLEM_LOCAL_PORT,
	PM_PROBLEM_SWEEP,
	PM_PROBLEM_TOPOLOGY,
	PM_PROBLEM_STATE,
	PM_PROBLEM_INHERIT,
	PM_PROBLEM_DUMP,
	PM_PROBLEM_DISCOVERY,
	PM_PROBLEM_LID_CHECK,
	PM_PROBLEM_SOCKET,
	PM_PROBLEM_GROUP,
	PM_PROBLEM_SETTINGS,
	PM_PROBLEM_JOURNAL,
	PM_PROBLEM_REGISTERS,
	PM_PROBLEMS
};

/* Limits the log lines about one thing that can flap. */
struct pm_log_quota {
	struct pm_quota lines, notices;
};

struct pm_manager {
	const struct pm_host *host;
	struct pm_control *_Atomic control;
	char state_file[PM_PATH_SIZE + 64]; /* empty if off; never changes */

	/* For PM_JOB_STATE alone. */
	struct pm_held_file held_state;
	bool state_was_in_use; /* by another process, since our last save */

	/* Set from the host's threads, with no lock. */
	int wake; /* an eventfd, on which the engine sleeps */
	atomic_bool topology_changed, right_to_clear_lapsed;
	_Atomic int64_t names_may_change_until_us;
	_Atomic gid_t reader_group; /* control_group */
	atomic_bool enabled;	    /* written under the lock */

	/* Taken before "lock". Lets one reader copy the DB at a time, and guards "shared". */
	pthread_mutex_t readers;
	struct pm_encoding *shared; /* the newest that a client still holds, or NULL */
	_Atomic uint64_t encodings_begun;

	/* Guards all below. Never held with the host's lock, or over I/O, a callback or a join. */
	pthread_mutex_t lock;
	pthread_cond_t progress;
	struct pm_config config;
	struct pm_config from_file;    /* as the file was last read, without changes by commands */
	struct pm_db *db;	       /* NULL until the first enable, and then always the same */
	struct pm_topology discovered; /* from PM_JOB_DISCOVER, until the engine takes it */
	bool has_discovered;
	struct pm_worker workers[PM_JOBS];
	char *problems[PM_PROBLEMS];
	int64_t problem_since_ms[PM_PROBLEMS]; /* by the wall clock */
	bool problem_unlogged[PM_PROBLEMS];
	struct pm_log_quota problem_lines[PM_PROBLEMS], binding_lines;
	/* Requests for a sweep are numbered from 1. Each of these four is such a number. */
	uint64_t sweeps_asked, sweeps_served;
	uint64_t sweeps_checked;	  /* the local port has been checked since this request */
	uint64_t sweeps_without_topology; /* the first discovery has failed since this request */
	uint32_t sweep_waiters;
	uint32_t outstanding;
	enum pm_phase phase;
	bool bound, closing;
	struct pm_saving saving;
	struct pm_event_log event_log;
	struct pm_journal_store *journal; /* NULL until the first enable, and then kept */

	/* The LIDs that the engine wants checked. PM_JOB_CHECK_LIDS owns them while it runs. */
	struct pm_lid_claim *claims;
	uint32_t claim_count;

	/* See vendor/registers.h. */
	bool reading_registers;
	uint32_t register_waiters;
};

static inline void pm_lock(struct pm_manager *manager)
{
	pthread_mutex_lock(&manager->lock);
}

static inline void pm_unlock(struct pm_manager *manager)
{
	pthread_mutex_unlock(&manager->lock);
}

/* With the lock held: has the job run once more. False, with errno set, if there is no thread. */
static inline bool pm_job_ask(struct pm_manager *manager, enum pm_job job)
{
	return pm_worker_ask(&manager->workers[job]);
}

/* With the lock held. */
static inline bool pm_job_busy(const struct pm_manager *manager, enum pm_job job)
{
	return manager->workers[job].running;
}

/* With the lock held: the DB has changed in a way that must outlive us. */
static inline void pm_save_soon(struct pm_manager *manager)
{
	pm_saving_save_soon(&manager->saving, pm_mono_us());
}

/* Ends the engine's sleep. Takes no lock. */
void pm_wake(struct pm_manager *manager);

/* The rest take the lock themselves. */

/* A copy of the settings, for use without the lock. */
struct pm_config pm_current_config(struct pm_manager *manager);

/* Waits for all jobs to end, and joins their threads. False at the deadline. */
bool pm_jobs_finish(struct pm_manager *manager, int64_t deadline_us);

/* Whether one more line may be logged. If not, it logs a notice, at most once a minute. */
bool pm_log_allowed(struct pm_manager *manager, struct pm_log_quota *quota, const char *subject);

/* NULL text ends the problem. */
void pm_problem(struct pm_manager *manager, enum pm_problem problem, const char *text);
enum pm_subject pm_problem_subject(enum pm_problem problem);
const char *pm_problem_name(enum pm_problem problem);

/* Around each run of a job that is one of the core's tasks. False if it has nothing to do. */
bool pm_task_begins(struct pm_manager *manager, enum pm_task task);
void pm_task_ends(struct pm_manager *manager, enum pm_task task, enum pm_task_outcome outcome);

#endif
