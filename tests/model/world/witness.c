/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "witness.h"

#include "osmperfmgr/health/verdict.h"

#include <infiniband/mad.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "osmperfmgr/db/clock.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/health/figures.h"

/* Below this in a TID is the index of a slot. */
#define SERIAL_SHIFT 12

void world_fail(const struct world *world, const char *format, ...)
{
	va_list arguments;

	fflush(stdout);
	fprintf(stderr, "model: seed %" PRIu64 ", sweep %" PRIu64 ": ", world->seed, world->sweeps);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	_Exit(WORLD_BREACH);
}

void trace(const struct manager *manager, const char *format, ...)
{
	const struct world *world = manager->world;
	va_list arguments;

	if (!world->traced)
		return;
	printf("%" PRId64 " us, manager %td: ", world->now.mono_us, manager - world->manager);
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
}

void require(const struct manager *manager, bool holds, const char *rule)
{
	if (!holds)
		world_fail(manager->world, "%s", rule);
}

void witness_totals(struct manager *manager)
{
	struct pm_error error;

	if (!manager->world->unjudged && !oracle_judge(manager->oracle, manager->db, &error))
		world_fail(manager->world, "%s", error.text);
}

static struct reply_seen *record_of(const struct manager *manager, uint32_t tid)
{
	return &manager->replies[(tid >> SERIAL_SHIFT) % REPLIES_KEPT];
}

struct reply_seen *witness_reply(struct manager *manager, struct model_mad *mad)
{
	struct reply_seen *seen = record_of(manager, mad->tid);

	/* The manager takes the first reply that it gets, even one to an earlier try. */
	if (!mad->length || model_mad_method(mad->request) != MODEL_GET ||
	    (seen->node &&
	     (seen->tid == mad->tid || (mad->stray && (int32_t)(seen->tid - mad->tid) > 0))))
		return NULL;
	*seen = (struct reply_seen){ .node = mad->node,
				     .tid = mad->tid,
				     .number = model_mad_port(mad->request),
				     .reading = mad->reading };
	return seen;
}

static pm_set half_full(const struct reply_seen *seen)
{
	pm_set full = 0;

	PM_FOR_EACH_BIT(id, seen->reading.mask & ~model_wide(seen->node))
		if (seen->reading.value[id] > model_register_max(seen->node, id) / 2)
			full |= PM_BIT(id);
	return full;
}

void witness_clear(struct manager *manager, struct model_mad *mad, struct reply_seen *fresh)
{
	uint32_t number = model_mad_port(mad->request);
	pm_set counters = model_mad_selected(mad->request);
	uint64_t clears = manager->config.clears;

	require(manager,
		clears == PM_CLEARS_ALWAYS || clears == PM_CLEARS_FULL ||
			(clears == PM_CLEARS_MASTER && manager->is_master),
		"a Set against the settings");
	require(manager, !mad->retries, "a Set that the kernel may repeat");
	/* The oracle knows no FEC counters: tests/model/fec keeps their truth. */
	if (model_mad_attribute(mad->request) == IB_GSI_PORT_EXT_SPEEDS_COUNTERS)
		return;
	require(manager, model_mad_attribute(mad->request) == IB_GSI_PORT_COUNTERS,
		"a Set of another attribute than PortCounters");
	if (manager->world->unjudged)
		return;
	require(manager, fresh && fresh->number == number,
		"a Set that does not follow a reading of its port at once");
	/* A reading from a LID that has moved may be of a device with other registers. */
	require(manager, counters && (!(counters & ~half_full(fresh)) || manager->lids_moved),
		"a Set of a counter that does not need it");
	trace(manager, "clears %s[%u] %#" PRIx64, fresh->node->name, number, counters);
	if (fresh->booked)
		oracle_on_clear(manager->oracle, fresh->node, number, counters, false);
	else
		fresh->then_cleared = counters;
	if (!manager->file || manager->lids_moved)
		return;
	/* Whichever state a restart finds must allow for this clear. */
	require(manager, manager->file->content.bytes, "a Set with no state on the disk");
	if (manager->file->version == manager->known_version)
		oracle_on_clear(manager->file->content.oracle, fresh->node, number, counters, true);
	if (manager->being_written.oracle)
		oracle_on_clear(manager->being_written.oracle, fresh->node, number, counters, true);
}

static void trace_reading(struct manager *manager, const struct reply_seen *seen)
{
	struct pm_port_view view = manager_view(manager, seen->node, seen->number);

	PM_FOR_EACH_BIT(id, seen->reading.mask)
		if (seen->reading.truth[id])
			trace(manager,
			      "books %s[%u] %s: %" PRIu64 ", true %" PRIu64 ", total %" PRIu64 "%s",
			      view.name, view.number, pm_counters[id].name, seen->reading.value[id],
			      seen->reading.truth[id], view.total[id],
			      view.lower_bound & PM_BIT(id) ? " or more" : "");
}

/* False zeros that only confirm true ones stand for those. Else it returns the false reply. */
static struct reply_seen *zeros_confirmed_by(const struct manager *manager, struct reply_seen *lie,
					     pm_set counters)
{
	for (uint32_t back = 1; back < REPLIES_KEPT; back++) {
		uint32_t tid = lie->tid - (back << SERIAL_SHIFT);
		struct reply_seen *seen = record_of(manager, tid);

		if ((seen->tid ^ tid) >> SERIAL_SHIFT || seen->node != lie->node ||
		    seen->number != lie->number || !(seen->reading.mask & counters))
			continue;
		PM_FOR_EACH_BIT(id, seen->reading.mask)
			if (seen->reading.value[id])
				return lie;
		return seen->booked ? lie : seen;
	}
	return lie;
}

/* Adds what one of the booked replies truly said. One that was false adds nothing. */
static void gather(struct manager *manager, const struct pm_event *event, uint32_t attribute,
		   pm_set counters, struct reply_seen *all)
{
	uint32_t tid = event->reading.tids[attribute];
	struct reply_seen *seen = record_of(manager, tid);

	require(manager, seen->node && seen->tid == tid, "a booking of a reply that never came");
	if (seen->node->guid != event->guid || seen->number != event->number)
		world_fail(manager->world, "a reply of %s[%u] was booked to %s[%u]",
			   seen->node->name, seen->number,
			   pm_node_name(manager->db, pm_db_find(manager->db, event->guid)),
			   event->number);
	if (!seen->booked && !seen->reading.mask) {
		struct reply_seen *lie = seen;

		seen = zeros_confirmed_by(manager, lie, counters);
		lie->booked = seen != lie;
	}
	if (seen->booked)
		return;
	seen->booked = true;
	all->node = seen->node;
	all->then_cleared |= seen->then_cleared;
	all->reading.mask |= seen->reading.mask;
	PM_FOR_EACH_BIT(id, seen->reading.mask) {
		all->reading.value[id] = seen->reading.value[id];
		all->reading.truth[id] = seen->reading.truth[id];
	}
}

static void witness_booking(struct manager *manager, const struct pm_event *event)
{
	uint32_t capabilities = pm_db_find(manager->db, event->guid)->capabilities;
	struct reply_seen all = { .number = event->number };
	struct pm_error error;

	for (uint32_t attribute = 0; attribute < PM_FIRST_OPTIONAL; attribute++) {
		pm_set counters = pm_attribute_counters(attribute, capabilities);

		if (event->reading.counters & counters)
			gather(manager, event, attribute, counters, &all);
	}
	if (!all.node)
		return;
	if (manager->world->traced)
		trace_reading(manager, &all);
	oracle_on_reading(manager->oracle, all.node, all.number, &all.reading,
			  event->time.mono_us / 1000,
			  !manager->is_master || !manager->saving.may_clear);
	if (!oracle_judge_port(manager->oracle, manager->db, all.node, all.number, &error))
		world_fail(manager->world, "%s", error.text);
	oracle_on_clear(manager->oracle, all.node, all.number, all.then_cleared, false);
}

void witness_event(void *context, struct pm_db *db, const struct pm_event *event)
{
	struct manager *manager = context;

	pm_event_log_read(&manager->event_log, db, event);
	if (event->type == PM_EVENT_READING && !manager->world->unjudged)
		witness_booking(manager, event);
}

struct pm_port_view manager_view(struct manager *manager, const struct model_node *node,
				 uint32_t number)
{
	struct pm_db *db = manager->db;
	const struct pm_node *their_node = pm_db_find(db, node->guid);
	const struct pm_port *port = their_node ? pm_node_port(db, their_node, number) : NULL;
	struct pm_port_view view;

	if (!port)
		world_fail(manager->world, "%s[%u] is not in the DB", node->name, number);
	db->stat[PM_STAT_TAKEN_MS] = (uint64_t)pm_db_now(manager->db, manager->world->now);
	pm_port_view(&view, db, their_node, port);
	return view;
}

uint64_t manager_figure(struct manager *manager, enum pm_stat_id id)
{
	manager->db->stat[PM_STAT_TAKEN_MS] = (uint64_t)pm_db_now(manager->db, manager->world->now);
	pm_recent_expire_all(manager->db, (int64_t)manager->db->stat[PM_STAT_TAKEN_MS]);
	pm_figures(manager->db, manager->db->stat);
	return manager->db->stat[id];
}
