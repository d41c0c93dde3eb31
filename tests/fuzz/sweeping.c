/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "sweeping.h"

#include <string.h>

#include "../model/world/fabric.h"
#include "osmperfmgr/fabric/apply_topology.h"
#include "osmperfmgr/health/event_log.h"
#include "osmperfmgr/health/forget.h"
#include "osmperfmgr/sweep/sweep.h"

/* Beyond those that the input has a say in. */
#define MOST_REQUESTS 5000

enum fate {
	GOOD,
	PATCHED,
	REPLACED,
	CUT,
	DOUBLED,
	TIMED_OUT,
	REFUSED,
	UNANSWERED,
	REPLUGGED,
	FATES
};

struct session {
	const uint8_t *data;
	size_t size;
	struct pm_db *db;
	struct pm_sweep *sweep;
	struct pm_time now;
};

static struct model_fabric fabric;

/* 0 once the input is used up. */
static uint8_t next_byte(struct session *session)
{
	if (!session->size)
		return 0;
	session->size--;
	return *session->data++;
}

static void check_line(void *context, const char *line)
{
	(void)context;
	REQUIRE(!strchr(line, '\n'));
}

static void look(struct session *session)
{
	struct pm_topology topology = { 0 };

	model_describe(&fabric, &topology);
	REQUIRE(pm_db_apply(session->db, &topology, false, session->now.wall_ms));
	pm_topology_free(&topology);
}

/* In memory of its exact size, so that a read past the end is seen. */
static void deliver(struct session *session, const uint8_t *reply, size_t length)
{
	uint8_t *copy = malloc(PM_MAX(length, 1));

	REQUIRE(copy);
	pm_sweep_on_reply(session->sweep, session->now, memcpy(copy, reply, length), length);
	free(copy);
}

static void answer(struct session *session, struct pm_request *request)
{
	struct model_node *node = fabric.subnet.route(&fabric.subnet, &request->to);
	enum fate fate = next_byte(session) % FATES;
	uint32_t tid = model_mad_tid(request->mad);
	uint8_t reply[PM_MAD_SIZE];
	struct model_reading reading;

	if (!node || fate == TIMED_OUT) {
		pm_sweep_on_timeout(session->sweep, session->now, tid);
		return;
	}
	model_serve(node, &request->to, MODEL_NO_FAULT, request->mad, reply, &reading);
	for (uint32_t i = fate == PATCHED ? next_byte(session) % 8 + 1 : 0; i; i--) {
		uint8_t at = next_byte(session);

		reply[at] = next_byte(session);
	}
	for (uint32_t at = 64; fate == REPLACED && at < 112; at++)
		reply[at] = next_byte(session);
	if (fate == REPLUGGED) {
		node = &fabric.nodes[next_byte(session) % fabric.node_count];
		node->absent = !node->absent;
		look(session);
		pm_forget_expired(session->db, next_byte(session) % 2 ? INT64_MAX : 0,
				  (struct pm_time){ 0 }, NULL);
	}
	if (fate == REFUSED)
		pm_sweep_on_refusal(session->sweep, session->now, tid);
	else if (fate != UNANSWERED)
		deliver(session, reply, fate == CUT ? next_byte(session) : PM_MAD_SIZE);
	if (fate == DOUBLED)
		deliver(session, reply, PM_MAD_SIZE);
}

static void pass_time(struct session *session, int64_t us)
{
	session->now.mono_us += us;
	session->now.wall_ms = FUZZ_WALL_MS + session->now.mono_us / 1000;
}

static void check_lids(struct session *session)
{
	uint32_t count;
	struct pm_lid_claim *claims = pm_sweep_claims(session->sweep, &count);

	REQUIRE(claims);
	for (uint32_t i = 0; i < count; i++)
		claims[i].verdict = (next_byte(session) + PM_LID_CONFIRMED) % (PM_LID_MOVED + 1);
	pm_sweep_checked(session->sweep, session->now, claims, count);
	free(claims);
}

static void run_until_idle(struct session *session)
{
	struct pm_sweep *sweep = session->sweep;
	size_t most = session->size + MOST_REQUESTS;
	struct pm_request request;

	do {
		REQUIRE(most-- > 0);
		if (pm_sweep_next(sweep, session->now, &request))
			answer(session, &request);
		else if (pm_sweep_phase(sweep) == PM_PHASE_SAVING)
			pm_sweep_saved(sweep, next_byte(session) % 4 != 3);
		else if (pm_sweep_phase(sweep) == PM_PHASE_CHECKING)
			check_lids(session);
		else if (pm_sweep_outstanding(sweep))
			pass_time(session, pm_sweep_deadline(sweep) - session->now.mono_us);
		pm_sweep_advance(sweep, session->now);
	} while (pm_sweep_phase(sweep) != PM_PHASE_IDLE || pm_sweep_outstanding(sweep));
}

static void sweep_once(struct session *session)
{
	struct pm_sweep *sweep = session->sweep;

	pm_sweep_set_policy(sweep, (enum pm_clear_policy)((next_byte(session) + 3) % 4));
	pass_time(session, (1 + next_byte(session)) * INT64_C(10000000));
	pm_sweep_doubt_lids(sweep, next_byte(session) % 2);
	REQUIRE(pm_sweep_begin(sweep, session->now));
	run_until_idle(session);
}

/* One interval, with its stages and the spot polls after them. */
static void watch_once(struct session *session)
{
	pass_time(session, PM_LEAST_AUTO_WATCH_MS * INT64_C(1000));
	for (uint32_t step = 0; step < 4; step++) {
		if (pm_sweep_watch(session->sweep, session->now, INT64_MAX))
			REQUIRE(pm_sweep_begin_spot(session->sweep, session->now));
		run_until_idle(session);
		if (pm_sweep_review_due(session->sweep))
			pm_sweep_review(session->sweep, session->now);
	}
}

void fuzz_sweep(struct pm_db *db, const uint8_t *data, size_t size)
{
	struct session session = { .data = data, .size = size, .db = db };
	struct pm_config config;
	struct pm_event_log log = { .config = &config, .write = check_line };
	struct pm_observer observer = { pm_event_log_read, &log };

	model_fabric_init(&fabric, 0);
	model_small_fabric(&fabric);
	fabric.nodes[0].capabilities |= MODEL_ALL_PORTS;
	model_count(&fabric.nodes[0], 1, PM_SYMBOL_ERR, 60000);
	pm_config_defaults(&config);
	config.window = 3;
	pass_time(&session, 0);
	look(&session);
	session.sweep = pm_sweep_create(db, &config, &observer, 0);
	do {
		model_count(&fabric.nodes[0], 2, PM_RCV_ERR, 500);
		sweep_once(&session);
		model_count(&fabric.nodes[0], 1, PM_LINK_RECOVER, 1);
		watch_once(&session);
	} while (session.size);
	db->stat[PM_STAT_TAKEN_MS] = (uint64_t)session.now.wall_ms;
	pm_sweep_destroy(session.sweep);
}
