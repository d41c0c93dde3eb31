/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "readers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "osmperfmgr/db/clock.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/health/figures.h"
#include "osmperfmgr/state/snapshot.h"

/* During a sweep, a reader pauses this many times as long as it held the lock. */
#define SWEEP_SHARE 4

/* One reader's hold of the lock. */
struct turn {
	struct pm_db db; /* the manager's own arrays, with the figures of this moment */
	int64_t began_us;
};

static void fill_figures(const struct pm_manager *manager, struct pm_db *db,
			 const struct pm_host_state *host, int64_t wall_ms)
{
	db->stat[PM_STAT_TAKEN_MS] = (uint64_t)wall_ms;
	db->stat[PM_STAT_PORT_GUID] = manager->host->port_guid;
	db->stat[PM_STAT_ENABLED] = manager->enabled;
	db->stat[PM_STAT_BOUND] = manager->bound;
	db->stat[PM_STAT_ROLE] = host->role;
	db->stat[PM_STAT_ROUTES_MS] = host->routes_ms;
	db->stat[PM_STAT_PERIOD_MS] = manager->config.period_ms;
	db->stat[PM_STAT_ALERT_WINDOW_MS] = manager->config.alert_window_ms;
	db->stat[PM_STAT_HIDE_ABSENT] = manager->config.hide_absent;
	db->stat[PM_STAT_DB_BYTES] = pm_db_bytes(db);
	memset(&db->stat[PM_STAT_PROBLEM_MS], 0, PM_SUBJECTS * sizeof(*db->stat));
	for (enum pm_problem problem = 0; problem < PM_PROBLEMS; problem++)
		if (manager->problems[problem])
			db->stat[PM_STAT_PROBLEM_MS + pm_problem_subject(problem)] =
				(uint64_t)PM_MAX(manager->problem_since_ms[problem], 1);
}

/* With "readers" held. Takes the lock. */
static void begin_turn(struct pm_manager *manager, struct turn *turn,
		       const struct pm_host_state *host)
{
	static struct pm_node no_nodes[1];
	static char no_names[1];
	struct pm_time now = pm_now();

	pm_lock(manager);
	turn->began_us = pm_mono_us();
	turn->db = (struct pm_db){ .nodes = no_nodes,
				   .names = no_names,
				   .stat[PM_STAT_EDITION] = PM_EDITION };
	if (manager->db) {
		now.wall_ms = pm_db_now(manager->db, pm_now());
		manager->db->stat[PM_STAT_ALERT_WINDOW_MS] = manager->config.alert_window_ms;
		pm_recent_expire_all(manager->db, now.wall_ms);
		turn->db = *manager->db;
	}
	fill_figures(manager, &turn->db, host, now.wall_ms);
	pm_figures(&turn->db, turn->db.stat);
}

static void end_turn(struct pm_manager *manager, const struct turn *turn)
{
	bool sweeping = manager->phase == PM_PHASE_READING;

	pm_unlock(manager);
	if (sweeping)
		usleep((useconds_t)PM_MIN((pm_mono_us() - turn->began_us) * SWEEP_SHARE, 100000));
}

struct pm_db *pm_reader_copy(struct pm_manager *manager, bool ports, struct pm_error *error)
{
	struct pm_host_state host = manager->host->state(manager->host->context);
	struct turn turn;

	pthread_mutex_lock(&manager->readers);
	begin_turn(manager, &turn, &host);

	struct pm_db *copy = ports ? pm_db_copy(&turn.db) : pm_db_create();

	end_turn(manager, &turn);
	pthread_mutex_unlock(&manager->readers);
	if (copy)
		memcpy(copy->stat, turn.db.stat, sizeof(copy->stat));
	else
		pm_fail(error, "out of memory");
	return copy;
}

/*
 * Gives the ports' pages back to the kernel. free() alone would keep them in the malloc arena of
 * every thread that has made a copy.
 */
void pm_reader_copy_free(struct pm_db *copy)
{
	size_t page = (size_t)getpagesize();

	if (!copy)
		return;

	size_t size = copy->port_count * sizeof(*copy->ports),
	       skipped = -(uintptr_t)copy->ports % page;

	while (copy->port_count)
		free(copy->ports[--copy->port_count].cells);
	if (size > skipped)
		madvise((char *)copy->ports + skipped, (size - skipped) / page * page,
			MADV_DONTNEED);
	pm_db_destroy(copy);
}

/* Encodes under the lock, ends the turn, and then adds the checksum. */
static struct pm_encoding *encode(struct pm_manager *manager, const struct turn *turn,
				  struct pm_error *error)
{
	size_t size = pm_snapshot_size(&turn->db);
	struct pm_encoding *encoding = mmap(NULL, sizeof(*encoding) + size, PROT_READ | PROT_WRITE,
					    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (encoding != MAP_FAILED)
		pm_snapshot_encode(encoding->words, &turn->db);
	end_turn(manager, turn);
	if (encoding == MAP_FAILED) {
		pm_fail(error, "out of memory");
		return NULL;
	}
	*encoding = (struct pm_encoding){ .size = size, .holders = 1 };
	pm_snapshot_seal(encoding->words, size);
	return encoding;
}

struct pm_encoding *pm_encoding_share(struct pm_manager *manager, struct pm_error *error)
{
	uint64_t begun_before = manager->encodings_begun;
	struct pm_host_state host = manager->host->state(manager->host->context);
	struct turn turn;

	pthread_mutex_lock(&manager->readers);

	struct pm_encoding *encoding = manager->shared;

	if (encoding && encoding->serial > begun_before) {
		encoding->holders++;
	} else {
		uint64_t serial = ++manager->encodings_begun;

		begin_turn(manager, &turn, &host);
		encoding = manager->shared = encode(manager, &turn, error);
		if (encoding)
			encoding->serial = serial;
	}
	pthread_mutex_unlock(&manager->readers);
	return encoding;
}

struct pm_encoding *pm_encoding_to_save(struct pm_manager *manager, bool clears_may_follow,
					struct pm_error *error)
{
	struct pm_host_state host = manager->host->state(manager->host->context);
	struct turn turn;

	pthread_mutex_lock(&manager->readers);
	begin_turn(manager, &turn, &host);
	turn.db.stat[PM_STAT_ENABLED] = clears_may_follow;

	struct pm_encoding *encoding = encode(manager, &turn, error);

	pthread_mutex_unlock(&manager->readers);
	return encoding;
}

void pm_encoding_release(struct pm_manager *manager, struct pm_encoding *encoding)
{
	if (!encoding)
		return;
	pthread_mutex_lock(&manager->readers);

	bool last = !--encoding->holders;

	if (last && manager->shared == encoding)
		manager->shared = NULL;
	pthread_mutex_unlock(&manager->readers);
	if (last)
		munmap(encoding, sizeof(*encoding) + encoding->size);
}
