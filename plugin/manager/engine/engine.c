/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "engine.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "lid_check.h"
#include "osmperfmgr/os/control.h"
#include "topology_source.h"

/* umad_poll() cannot watch our eventfd too, so it returns this often while MADs are out. */
#define LISTEN_MS 20
#define DRAIN_MS 600
#define RETRY_MS 1000

/* Nothing announces a change in the host's state, such as a handover. */
#define HOST_STATE_MS 1000

#define PKEY_FULL_MEMBER 0x8000

static enum pm_phase phase_of(const struct pm_engine *engine)
{
	return engine->sweep ? pm_sweep_phase(engine->sweep) : PM_PHASE_IDLE;
}

static void publish_state(struct pm_engine *engine)
{
	struct pm_manager *manager = engine->manager;

	manager->bound = engine->transport;
	manager->phase = engine->schedule.sweeping ? phase_of(engine) : PM_PHASE_IDLE;
	manager->outstanding = engine->sweep ? pm_sweep_outstanding(engine->sweep) : 0;
}

static void observe(void *context, struct pm_db *db, const struct pm_event *event)
{
	struct pm_engine *engine = context;

	/* A link that went down may have changed the topology. */
	if (event->type == PM_EVENT_READING && event->reading.report_growth &&
	    event->reading.growth->counters & PM_BIT(PM_LINK_DOWNED))
		engine->discovery.prompted = true;
	engine->events.observer.event(engine->events.observer.context, db, event);
}

/*
 * osmperfd resolved "device" to a GUID at its start. It keeps to that GUID, because the name can
 * pass to another adapter.
 */
static bool find_port(struct pm_engine *engine, struct pm_error *error)
{
	const struct pm_host *host = engine->manager->host;

	return pm_device_find(&engine->port, host->port_guid,
			      host->standalone ? "" : engine->device, error);
}

static void bind_port(struct pm_engine *engine)
{
	struct pm_manager *manager = engine->manager;
	struct pm_error error;

	if (find_port(engine, &error))
		engine->transport = pm_transport_open(&engine->port, PM_MAD_CLASS, &error);
	if (engine->transport) {
		pm_lock(manager);
		engine->sweep = pm_sweep_create(manager->db, &manager->config, &engine->observer,
						(uint32_t)manager->db->stat[PM_STAT_MADS] + 1);
		pm_unlock(manager);
		pm_fail(&error, "out of memory");
	}
	pm_problem(manager, PM_PROBLEM_BIND, engine->sweep ? NULL : error.text);
	if (!engine->sweep) {
		pm_transport_close(engine->transport);
		engine->transport = NULL;
		return;
	}
	if (pm_log_allowed(manager, &manager->binding_lines, "binding"))
		pm_log(manager, PM_LOG_INFO, "bound to %s port %" PRId32, engine->port.name,
		       engine->port.port);
}

static void hand_over_arrivals(struct pm_engine *engine)
{
	for (uint32_t i = 0; i < engine->arrival_count; i++) {
		const struct pm_arrival *arrival = &engine->arrivals[i];

		if (arrival->kind == PM_ARRIVED_REPLY)
			pm_sweep_on_reply(engine->sweep, engine->now, arrival->mad,
					  arrival->length);
		else if (arrival->kind == PM_ARRIVED_TIMEOUT)
			pm_sweep_on_timeout(engine->sweep, engine->now, pm_mad_tid(arrival->mad));
		else
			pm_sweep_on_refusal(engine->sweep, engine->now, pm_mad_tid(arrival->mad));
	}
	/* After a full batch more replies may be queued, and those must not time out. */
	if (engine->arrival_count < PM_BATCH)
		pm_sweep_advance(engine->sweep, engine->now);
	engine->arrival_count = 0;
}

static void take_requests(struct pm_engine *engine)
{
	while (engine->request_count < PM_BATCH &&
	       pm_sweep_next(engine->sweep, engine->now, &engine->requests[engine->request_count]))
		engine->request_count++;
	pm_engine_wake_by(engine,
			  engine->request_count == PM_BATCH ? 0 : pm_sweep_deadline(engine->sweep));
}

static void send_requests(struct pm_engine *engine)
{
	for (uint32_t i = 0; i < engine->request_count; i++) {
		if (pm_transport_send(engine->transport, &engine->requests[i]))
			continue;

		struct pm_arrival *refusal = &engine->arrivals[engine->arrival_count++];

		refusal->kind = PM_ARRIVED_REFUSAL;
		memcpy(refusal->mad, engine->requests[i].mad, PM_MAD_HEADER_SIZE);
	}
	engine->request_count = 0;
}

static const char *trouble_text(enum pm_sweep_trouble trouble)
{
	switch (trouble) {
	case PM_SWEEP_UNSENT:
		return "the local adapter is not sending our requests, so ports are stale";
	case PM_SWEEP_UNANSWERED:
		return "no other node answers; check this host's link, P_Keys and firewall for MADs";
	default:
		return NULL;
	}
}

static void report_results(struct pm_engine *engine, bool sweep_ended)
{
	struct pm_manager *manager = engine->manager;
	struct pm_error error;

	pm_event_queue_flush(&engine->events);
	if (engine->schedule.slow_disk) {
		pm_fail(&error, "the disk of %s is slow; counters are not cleared meanwhile",
			manager->state_file);
		pm_problem(manager, PM_PROBLEM_STATE, error.text);
		engine->schedule.slow_disk = false;
	}
	if (!sweep_ended)
		return;
	pm_control_check(manager->control);
	pm_problem(manager, PM_PROBLEM_SWEEP, trouble_text(pm_sweep_trouble(engine->sweep)));
	/* Release "sweep wait" last, so that the sweep's lines are already in the log. */
	pm_lock(manager);
	manager->sweeps_served = engine->schedule.served;
	pthread_cond_broadcast(&manager->progress);
	pm_unlock(manager);
}

/* The SM's heavy sweep has the fabric and the local port to itself. */
static bool may_watch(const struct pm_engine *engine)
{
	return engine->host.source != PM_TOPOLOGY_NONE && !engine->host.assigning_lids &&
	       !engine->host.port_down && !engine->failed_us;
}

/*
 * Under one hold of the lock, gives the sweep its replies and takes its next requests; then sends
 * them. With "scheduling" false it begins nothing new. Returns whether MADs are out.
 */
static bool exchange(struct pm_engine *engine, bool scheduling)
{
	struct pm_manager *manager = engine->manager;
	struct pm_turn_facts facts = { engine->host.may_clear, engine->may_sweep,
				       may_watch(engine) };
	bool lids_in_doubt = pm_lids_in_doubt(engine) || engine->copies_in_sweep;

	pm_lock(manager);
	engine->now = pm_now();
	/* A discovery may end in the middle of a sweep, and the pause after it counts from then. */
	if (!pm_job_busy(manager, PM_JOB_DISCOVER))
		pm_schedule_discovery_ended(&engine->discovery, engine->now.mono_us);
	if (engine->sweep) {
		pm_sweep_doubt_lids(engine->sweep, lids_in_doubt);
		hand_over_arrivals(engine);
		if (scheduling)
			pm_schedule_drive(&engine->schedule, engine->sweep, engine->now, facts);
		take_requests(engine);
	}

	bool sweep_ended =
		scheduling && pm_schedule_follow_up(&engine->schedule, engine->sweep, engine->now);

	publish_state(engine);

	bool outstanding = manager->outstanding;

	pm_unlock(manager);
	send_requests(engine);
	report_results(engine, sweep_ended);
	return outstanding;
}

static int32_t ms_to_wake(const struct pm_engine *engine, int32_t most)
{
	int64_t left_us = engine->schedule.wake_us - engine->now.mono_us;

	return left_us <= 0 ? 0 : (int32_t)PM_MIN((left_us - 1) / 1000 + 1, most);
}

static void listen_to_port(struct pm_engine *engine, int32_t most_ms)
{
	uint32_t held = engine->arrival_count;

	engine->arrival_count +=
		pm_transport_receive(engine->transport, engine->arrivals + held, PM_BATCH - held,
				     held ? 0 : ms_to_wake(engine, most_ms));
}

static void sleep_until_woken(struct pm_engine *engine, int32_t most_ms)
{
	struct pollfd wake = { .fd = engine->manager->wake, .events = POLLIN };
	eventfd_t count;

	if (poll(&wake, 1, ms_to_wake(engine, most_ms)) > 0)
		eventfd_read(wake.fd, &count);
}

static void unbind_port(struct pm_engine *engine)
{
	struct pm_manager *manager = engine->manager;
	int64_t deadline_us = pm_in_ms(DRAIN_MS);

	pm_lock(manager);
	pm_sweep_stop(engine->sweep);
	pm_schedule_interrupt(&engine->schedule);
	pm_unlock(manager);
	engine->may_sweep = engine->lid_check_begun = false;
	for (engine->schedule.wake_us = deadline_us; exchange(engine, false);
	     engine->schedule.wake_us = deadline_us) {
		if (engine->now.mono_us >= deadline_us || pm_transport_lost(engine->transport))
			break;
		listen_to_port(engine, LISTEN_MS);
	}
	engine->arrival_count = 0;
	pm_transport_close(engine->transport);
	pm_sweep_destroy(engine->sweep);
	engine->transport = NULL;
	engine->sweep = NULL;
	pm_lock(manager);
	publish_state(engine);
	pthread_cond_broadcast(&manager->progress);
	pm_unlock(manager);
	if (pm_log_allowed(manager, &manager->binding_lines, "binding"))
		pm_log(manager, PM_LOG_INFO, "unbound");
}

static void unbind_if_lost(struct pm_engine *engine)
{
	struct pm_error error;

	if (!engine->transport || !pm_transport_lost(engine->transport))
		return;
	pm_fail(&error, "lost the umad device: %s", strerror(pm_transport_lost(engine->transport)));
	pm_problem(engine->manager, PM_PROBLEM_BIND, error.text);
	unbind_port(engine);
}

/* A limited member can still reach the nodes that are full members. */
static bool has_default_pkey(const struct pm_local_port *port)
{
	for (uint32_t i = 0; i < port->pkey_count; i++)
		if ((port->pkeys[i] | PKEY_FULL_MEMBER) == PM_DEFAULT_PKEY)
			return true;
	return false;
}

/*
 * Whether our own port can reach the fabric. If not, a sweep would blame every node. This also
 * gives the sweep the port's P_Keys.
 */
static bool check_local_port(struct pm_engine *engine)
{
	struct pm_local_port port;
	struct pm_error error;
	const char *trouble = NULL;

	/* With no descriptor or memory to read it, assume that the port is still usable. */
	if (pm_device_read(&engine->port, &port)) {
		if (!port.active)
			trouble = "is not active";
		else if (!has_default_pkey(&port))
			trouble = "has no P_Key of the default partition";
		else if (engine->sweep)
			pm_sweep_set_pkeys(engine->sweep, port.pkeys, port.pkey_count);
		free(port.pkeys);
	}
	if (!trouble && engine->host.port_down)
		trouble = "is down";
	if (trouble)
		pm_fail(&error, "%s port %" PRId32 " %s; not sweeping", engine->port.name,
			engine->port.port, trouble);
	pm_problem(engine->manager, PM_PROBLEM_LOCAL_PORT, trouble ? error.text : NULL);
	return !trouble;
}

/* Binds if need be, and checks the local port. Retries each second, or for a new request. */
static void prepare_port(struct pm_engine *engine, bool newly_asked)
{
	struct pm_error error;

	if (!newly_asked && !pm_engine_elapsed(engine, engine->failed_us, RETRY_MS))
		return;
	if (engine->has_topology && !engine->transport)
		bind_port(engine);
	if (engine->transport)
		engine->may_sweep = check_local_port(engine);
	/* The port may be why discovery has found nothing yet. */
	else if (!engine->has_topology && find_port(engine, &error))
		check_local_port(engine);
	/* While our port was down, or before any SM set it up, we saw little of the fabric. */
	if (engine->may_sweep && engine->failed_us) {
		engine->discovery.prompted = true;
		pm_engine_wake_by(engine, 0);
	}
	engine->failed_us = engine->may_sweep ? 0 : engine->now.mono_us;
	if (!engine->may_sweep)
		pm_engine_wake_by(engine, pm_in_ms(RETRY_MS));
}

/* A problem normally ends when its task next succeeds, but these tasks may never run again. */
static void end_problems_of_idle_tasks(struct pm_manager *manager)
{
	pm_lock(manager);

	bool inherits = manager->saving.may_clear;
	bool dumps = pm_path_given(manager->config.periodic_file);

	pm_unlock(manager);
	if (!inherits)
		pm_problem(manager, PM_PROBLEM_INHERIT, NULL);
	if (!dumps)
		pm_problem(manager, PM_PROBLEM_DUMP, NULL);
}

static void between_sweeps(struct pm_engine *engine)
{
	struct pm_manager *manager = engine->manager;

	engine->now = pm_now();
	engine->looked_us = engine->now.mono_us;
	engine->may_sweep = false;
	pm_lock(manager);

	uint64_t asked = engine->schedule.asked;
	bool due = pm_schedule_sweep_due(&engine->schedule, engine->now.mono_us);
	bool newly_asked = asked > manager->sweeps_checked;
	bool device_changed = strcmp(engine->device, manager->config.device) != 0;
	bool had_topology = engine->has_topology;

	memcpy(engine->device, manager->config.device, sizeof(engine->device));
	pm_unlock(manager);
	if (device_changed && engine->transport)
		unbind_port(engine);
	/* An idle port must be read to notice that its adapter has gone, or gone and come back. */
	if (engine->transport)
		listen_to_port(engine, 0);
	unbind_if_lost(engine);
	pm_topology_refresh(engine, due && engine->sweep);
	end_problems_of_idle_tasks(manager);
	if (!had_topology && engine->has_topology)
		engine->failed_us = 0;
	/* A host that is still starting has not set its port up yet. */
	if ((due || !engine->transport || engine->host.port_down || engine->failed_us) &&
	    (engine->has_topology || engine->host.source == PM_TOPOLOGY_DISCOVERY))
		prepare_port(engine, newly_asked);
	if (!newly_asked)
		return;
	pm_lock(manager);
	manager->sweeps_checked = asked;
	pthread_cond_broadcast(&manager->progress);
	pm_unlock(manager);
}

/* The host may have stopped being master and become it again between two turns. */
static void notice_lost_mastership(struct pm_engine *engine)
{
	struct pm_manager *manager = engine->manager;

	if (!atomic_exchange(&manager->right_to_clear_lapsed, false))
		return;
	engine->from_host = false;
	pm_lock(manager);
	pm_saving_follow_right(&manager->saving, manager->db, false, pm_mono_us());
	pm_unlock(manager);
}

/* Call this before reading the role and topology, so that both are newer than the requests. */
static void take_sweep_requests(struct pm_engine *engine)
{
	pm_lock(engine->manager);
	engine->schedule.asked = engine->manager->sweeps_asked;
	pm_unlock(engine->manager);
}

static bool is_glancing(const struct pm_engine *engine)
{
	return engine->sweep && pm_sweep_glancing(engine->sweep);
}

static void turn(struct pm_engine *engine)
{
	const struct pm_host *host = engine->manager->host;

	/* Glances take a turn for each batch of replies, which is too often for all the rest. */
	bool hurried = is_glancing(engine) && !engine->may_sweep &&
		       pm_mono_us() - engine->looked_us < LISTEN_MS * INT64_C(1000);

	engine->schedule.wake_us = PM_NEVER;
	if (!pm_engine_polling(engine) && !hurried)
		take_sweep_requests(engine);
	engine->host = host->state(host->context);
	notice_lost_mastership(engine);
	if (pm_engine_polling(engine))
		pm_topology_refresh_in_sweep(engine);
	else if (!hurried)
		between_sweeps(engine);

	bool outstanding = exchange(engine, true);
	enum pm_phase phase = phase_of(engine);

	if (hurried && !is_glancing(engine))
		pm_engine_wake_by(engine, 0);
	if (phase == PM_PHASE_CHECKING)
		pm_lid_check_advance(engine);
	if (!outstanding) {
		sleep_until_woken(engine, HOST_STATE_MS);
	} else if (phase == PM_PHASE_READING || phase == PM_PHASE_CLEARING || is_glancing(engine)) {
		listen_to_port(engine, LISTEN_MS);
	} else {
		/* Only retries to silent nodes are out, so listen briefly and stay easy to wake. */
		listen_to_port(engine, 1);
		if (!engine->arrival_count)
			sleep_until_woken(engine, LISTEN_MS);
	}
	unbind_if_lost(engine);
}

static void shut_down(struct pm_engine *engine)
{
	struct pm_manager *manager = engine->manager;

	if (engine->transport)
		unbind_port(engine);
	pm_lock(manager);
	pm_saving_set_enabled(&manager->saving, false, pm_mono_us());
	/* Dump once more, marked as disabled, so that nobody takes the old dump for current. */
	if (engine->schedule.dumped_us)
		pm_saving_ask(&manager->saving, PM_TASK_DUMP, pm_mono_us());
	pm_topology_free(&manager->discovered);
	manager->has_discovered = false;
	pm_unlock(manager);
	pm_event_queue_close(&engine->events);
}

void pm_engine_run(struct pm_manager *manager)
{
	struct pm_engine *engine = calloc(1, sizeof(*engine));

	if (!engine) {
		pm_problem(manager, PM_PROBLEM_BIND, "out of memory; disable and enable again");
		return;
	}
	engine->manager = manager;
	engine->observer = (struct pm_observer){ observe, engine };
	pm_event_queue_open(&engine->events, manager, &manager->event_log);
	pm_lock(manager);
	manager->event_log.caught_up = false;
	engine->schedule = (struct pm_schedule){ .saving = &manager->saving,
						 .db = manager->db,
						 .served = manager->sweeps_served };
	pm_saving_set_enabled(&manager->saving, true, pm_mono_us());
	pm_unlock(manager);
	while (manager->enabled)
		turn(engine);
	shut_down(engine);
	free(engine);
}
