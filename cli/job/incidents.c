/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "incidents.h"

#include "../common/clock.h"
#include "../history/store/past_events.h"

#include "osmperfmgr/config/alert_kinds.h"

#include <stdlib.h>
#include <string.h>

/* Slurm's times are whole seconds, and the SM needs a moment to see a link go. */
#define END_SLACK_MS 1000

/* A node may take its links down this long before its reboot is noticed. */
#define LONGEST_BOOT_MS 900000

struct search {
	struct incidents *incidents;
	const struct pm_db *db;
	const struct coverage *coverage;
	int64_t start_ms, end_ms;
	int64_t newest_ms; /* of the last sample in the history */
};

static void note_link(const struct search *search, size_t port, bool up, int64_t time_ms)
{
	struct incidents *incidents = search->incidents;

	if (up) {
		/* An earlier sample has had all of that. */
		if (time_ms < search->coverage->first.previous_ms)
			incidents->notes[port] = 0;
		if (!incidents->down_ms[port] || incidents->back_ms[port])
			return;
		incidents->back_ms[port] = time_ms;
		incidents->notes[port] |= time_ms < search->newest_ms ? LINK_CAME_BACK : 0;
	} else if (time_ms < search->start_ms) {
		incidents->notes[port] |= LINK_DOWN_OTHERWISE;
	} else if (time_ms <= search->end_ms) {
		if (!incidents->down_ms[port])
			incidents->down_ms[port] = time_ms;
	} else if (time_ms <= search->coverage->until_ms) {
		incidents->notes[port] |= LINK_DOWN_OTHERWISE | LINK_DOWN_AFTERWARDS;
	}
}

/*
 * A reboot shows at the first sweep after it. Its links tell whether it fell into the run. If the
 * SM saw nothing of them, it did if the run's sweeps found it.
 */
static bool is_reboot_of_run(const struct search *search, const struct pm_node *node,
			     int64_t time_ms)
{
	const struct incidents *incidents = search->incidents;
	const struct coverage *coverage = search->coverage;
	uint32_t cables = 0, otherwise = 0;

	PM_FOR_EACH_PORT(port, search->db, node) {
		size_t i = (size_t)(port - search->db->ports);

		if (incidents->down_ms[i] &&
		    (!incidents->back_ms[i] || time_ms < incidents->back_ms[i] + LONGEST_BOOT_MS +
								 coverage->last.period_ms) &&
		    (node->type != PM_NODE_SWITCH || incidents->fate[node - search->db->nodes]))
			return true;
		cables += port->peer != PM_NO_NODE;
		otherwise += incidents->notes[i] & LINK_DOWN_OTHERWISE;
	}
	return otherwise < cables && time_ms > search->start_ms &&
	       time_ms <= coverage->until_ms + END_SLACK_MS;
}

static bool note_event(void *context, const struct pm_journal_entry *entry)
{
	const struct search *search = context;
	const struct pm_db *db = search->db;
	const struct pm_node *node = pm_db_find(db, entry->end[0].guid);
	const struct pm_port *port = node ? pm_node_port(db, node, entry->end[0].number) : NULL;
	int64_t time_ms = (int64_t)entry->time_ms;
	bool up = !strcmp(entry->event, PM_LINK_UP_EVENT);

	if (!port)
		return true;
	if (up || !strcmp(entry->event, PM_LINK_DOWN_EVENT)) {
		note_link(search, (size_t)(port - db->ports), up, time_ms);
		if (pm_port_far_end(db, port))
			note_link(search, (size_t)(pm_port_far_end(db, port) - db->ports), up,
				  time_ms);
	} else if (!strcmp(entry->event, PM_REBOOTED_EVENT)) {
		if (is_reboot_of_run(search, node, time_ms))
			search->incidents->fate[node - db->nodes] = NODE_RESTARTED;
	} else if (!strcmp(entry->event, PM_RAISED_EVENT) && entry->alert &&
		   pm_alert_find(entry->alert) == PM_ALERT_SWITCH_LOST &&
		   time_ms >= search->start_ms && time_ms <= search->end_ms) {
		search->incidents->fate[node - db->nodes] = NODE_LOST;
	}
	return true;
}

void incidents_find(struct incidents *incidents, struct store *store, const struct pm_db *db,
		    const struct job_run *run, const struct coverage *coverage)
{
	size_t ports = (size_t)db->port_count + 1;
	struct search search = { incidents,
				 db,
				 coverage,
				 run->start_ms,
				 PM_MIN(run->end_ms, STORE_LATEST_MS) + END_SLACK_MS,
				 sample_until(store, INT64_MAX).time_ms };

	*incidents =
		(struct incidents){ calloc(ports, sizeof(int64_t)), calloc(ports, sizeof(int64_t)),
				    calloc(ports, 1), calloc((size_t)db->node_count + 1, 1) };
	/* A host that has crashed may stay off for hours, and only then shows that it rebooted. */
	if (store_has_memory(store, incidents->down_ms && incidents->back_ms && incidents->notes &&
					    incidents->fate))
		past_events_each(store, coverage->first.previous_ms - LONGEST_BOOT_MS,
				 coverage->until_ms + DAY_MS, note_event, &search);
}

void incidents_free(struct incidents *incidents)
{
	free(incidents->down_ms);
	free(incidents->back_ms);
	free(incidents->notes);
	free(incidents->fate);
}
