/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "track_record.h"

#include "../history/span_db.h"
#include "../history/store/past_events.h"
#include "census.h"

#include "osmperfmgr/fabric/links.h"
#include "osmperfmgr/health/cables.h"

#include <stdlib.h>
#include <string.h>

/* Kept at the end that leads the cable. */
struct cable_past {
	int64_t down_since_ms; /* 0 while it is up */
	int64_t down_ms;
	uint32_t alerts;
};

struct tally {
	struct track_record *record;
	const struct pm_db *db;
	struct cable_past *cables; /* per port */
	uint32_t *failures;	   /* per node */
	int64_t since_ms;
};

static void note_alert(const struct tally *tally, const struct pm_journal_entry *entry,
		       const struct pm_node *node, struct cable_past *cable)
{
	pm_set alert = entry->alert && pm_alert_find(entry->alert) < PM_ALERTS ?
			       PM_BIT(pm_alert_find(entry->alert)) :
			       0;
	/* Flaps and downs are counted themselves. */
	const pm_set of_downs = PM_BIT(PM_ALERT_FLAPS) | PM_BIT(PM_ALERT_UNSTABLE) |
				PM_BIT(PM_ALERT_LINK_DOWN) | PM_BIT(PM_ALERT_ADAPTER_DOWN);

	tally->record->alerts_raised++;
	tally->record->critical_raised += pm_severity_of(alert) == PM_CRITICAL;
	if (node && alert & PM_NODE_ALERTS)
		tally->failures[node - tally->db->nodes]++;
	else if (cable && !(alert & of_downs))
		cable->alerts++;
}

static bool note_event(void *context, const struct pm_journal_entry *entry)
{
	const struct tally *tally = context;
	const struct pm_db *db = tally->db;
	const struct pm_node *node = pm_db_find(db, entry->end[0].guid);
	const struct pm_port *port = node ? pm_node_port(db, node, entry->end[0].number) : NULL;
	int64_t time_ms = PM_MAX((int64_t)entry->time_ms, tally->since_ms);

	if (port && !pm_port_leads_cable(db, node, port))
		port = pm_port_far_end(db, port);

	struct cable_past *cable = port ? &tally->cables[port - db->ports] : NULL;

	if (!strcmp(entry->event, PM_RAISED_EVENT) && !entry->silenced &&
	    (int64_t)entry->time_ms > tally->record->coverage.since_ms) {
		note_alert(tally, entry, node, cable);
	} else if (cable && !cable->down_since_ms && !strcmp(entry->event, PM_LINK_DOWN_EVENT)) {
		cable->down_since_ms = time_ms;
	} else if (cable && cable->down_since_ms && !strcmp(entry->event, PM_LINK_UP_EVENT)) {
		cable->down_ms += time_ms - cable->down_since_ms;
		cable->down_since_ms = 0;
	}
	return true;
}

/* The events after that sample then tell the rest. */
static void note_downs_at(const struct tally *tally, const struct pm_db *then)
{
	PM_FOR_EACH_NODE(node, then) {
		PM_FOR_EACH_PORT(port, then, node) {
			const struct pm_port *now =
				pm_port_far_end(then, port) && !(port->flags & PM_PORT_LINKED) ?
					pm_port_in(tally->db, then, node, port) :
					NULL;

			if (now)
				tally->cables[now - tally->db->ports].down_since_ms =
					tally->since_ms;
		}
	}
}

static void judge_cables(const struct tally *tally, const float *peaks)
{
	struct track_record *record = tally->record;
	const struct pm_db *db = tally->db;
	int64_t until_ms = record->coverage.until_ms;
	double down_ms[2] = { 0 }, all_ms[2] = { 0 };

	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			const struct cable_past *past = &tally->cables[port - db->ports];
			double rate = pm_link_data_rate(&port->link);

			if (rate > 0)
				leaders_offer(&record->peaks,
					      PM_MIN(peaks[port - db->ports] / rate, 1), db, node,
					      port);
			if (!is_counted_cable(db, node, port))
				continue;

			bool of_host = node->type != PM_NODE_SWITCH ||
				       pm_switch_beyond(db, port) == PM_NO_NODE;
			struct pm_cable cable;

			pm_cable_at(&cable, db, node, port);

			/* A switch that fails takes its links down. */
			uint64_t of_nodes = (uint64_t)tally->failures[node - db->nodes] +
					    tally->failures[port->peer];
			uint64_t failures =
				past->alerts + cable.flaps - PM_MIN(cable.flaps, of_nodes);

			all_ms[of_host] += (double)PM_MAX(until_ms - tally->since_ms, 1);
			down_ms[of_host] +=
				(double)(past->down_ms + (past->down_since_ms ?
								  until_ms - past->down_since_ms :
								  0));
			leaders_offer(&record->cables, failures > 1 ? (double)failures : 0, db,
				      node, port);
		}
		if (node->type == PM_NODE_SWITCH && tally->failures[node - db->nodes] > 1)
			leaders_offer(&record->switches, tally->failures[node - db->nodes], db,
				      node, NULL);
	}
	record->switch_availability = all_ms[0] > 0 ? 1 - down_ms[0] / all_ms[0] : -1;
	record->host_availability = all_ms[1] > 0 ? 1 - down_ms[1] / all_ms[1] : -1;
}

static void tally_span(struct track_record *record, struct store *store, const struct pm_db *db,
		       const float *peaks)
{
	const struct coverage *coverage = &record->coverage;
	struct sample before = sample_until(store, coverage->since_ms);
	struct sample start = before.id ? before : coverage->first;
	struct pm_db *then = span_db_of_sample(store, start);
	struct tally tally = { record, db,
			       calloc((size_t)db->port_count + 1, sizeof(struct cable_past)),
			       calloc((size_t)db->node_count + 1, sizeof(uint32_t)),
			       PM_MAX(coverage->since_ms, start.time_ms) };

	if (then && store_has_memory(store, tally.cables && tally.failures)) {
		note_downs_at(&tally, then);
		past_events_each(store, PM_MIN(start.time_ms, coverage->since_ms),
				 coverage->until_ms, note_event, &tally);
		judge_cables(&tally, peaks);
	}
	pm_db_destroy(then);
	free(tally.cables);
	free(tally.failures);
}

struct pm_db *track_record_read(struct track_record *record, const struct request *request,
				FILE *notes, struct pm_error *error)
{
	struct pm_db *db = NULL;
	float *peaks = NULL;
	struct store store;

	if (store_open(&store, request->history, false) &&
	    coverage_find(&record->coverage, &store, request->span.since_ms, request->span.until_ms,
			  notes))
		db = span_db_with_peaks(&store, &record->coverage, notes, &peaks);
	if (db && peaks)
		tally_span(record, &store, db, peaks);
	free(peaks);
	if (store_close(&store, error))
		return db;
	pm_db_destroy(db);
	return NULL;
}
