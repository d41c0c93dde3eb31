/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/silences.h"

#include "osmperfmgr/fabric/selection.h"
#include <stdio.h>
#include <stdlib.h>

void pm_silence_load(struct pm_silence *silence, const struct pm_silence_record *record)
{
	*silence = (struct pm_silence){ .until_ms = record->row.when_s * INT64_C(1000),
					.alert = record->alert,
					.of_node = record->of_node };
	snprintf(silence->reason, sizeof(silence->reason), "%s",
		 record->row.text ? record->row.text : "");
}

pm_set pm_silence_alerts(const struct pm_silence_record *record)
{
	if (record->alert == PM_EVERY_ALERT)
		return ~(pm_set)0;
	return record->alert < PM_SET_SIZE ? PM_BIT(record->alert) : 0;
}

/* The port that a record names; NULL for a whole node. */
static const struct pm_port *port_of(const struct pm_db *db, const struct pm_node *node,
				     const struct pm_silence_record *record)
{
	return record->of_node ? NULL : pm_node_port(db, node, record->number);
}

struct lookup {
	int64_t wall_ms;
	uint32_t alert;
	pm_set silenced;
	const struct pm_silence_record *last; /* of that alert's silences, the one that ends last */
};

static bool ends_later(const struct pm_silence_record *record, const struct pm_silence_record *than)
{
	return !than ||
	       (than->row.when_s && (!record->row.when_s || record->row.when_s > than->row.when_s));
}

static void look_at_end(struct lookup *lookup, const struct pm_db *db, const struct pm_node *node,
			const struct pm_port *port)
{
	PM_FOR_EACH_SILENCE(record, db, node) {
		if (!pm_silence_holds(record, lookup->wall_ms) ||
		    (!record->of_node && port_of(db, node, record) != port))
			continue;
		lookup->silenced |= pm_silence_alerts(record);
		if ((record->alert == PM_EVERY_ALERT || record->alert == lookup->alert) &&
		    ends_later(record, lookup->last))
			lookup->last = record;
	}
}

static struct lookup look_up(const struct pm_db *db, const struct pm_node *node,
			     const struct pm_port *port, uint32_t alert, int64_t wall_ms)
{
	struct lookup lookup = { .wall_ms = wall_ms, .alert = alert };
	const struct pm_port *far = port ? pm_port_far_end(db, port) : NULL;

	look_at_end(&lookup, db, node, port);
	if (far)
		look_at_end(&lookup, db, &db->nodes[port->peer], far);
	return lookup;
}

pm_set pm_port_silenced(const struct pm_db *db, const struct pm_node *node,
			const struct pm_port *port)
{
	return look_up(db, node, port, PM_EVERY_ALERT, (int64_t)db->stat[PM_STAT_TAKEN_MS])
		.silenced;
}

pm_set pm_node_silenced(const struct pm_db *db, const struct pm_node *node)
{
	return pm_port_silenced(db, node, NULL);
}

bool pm_silence_find(struct pm_silence *silence, const struct pm_db *db, const struct pm_node *node,
		     const struct pm_port *port, uint32_t alert)
{
	struct lookup found = look_up(db, node, port, alert, (int64_t)db->stat[PM_STAT_TAKEN_MS]);

	if (found.last)
		pm_silence_load(silence, found.last);
	return found.last;
}

bool pm_silenced_at(const struct pm_db *db, const struct pm_node *node, const struct pm_port *port,
		    uint32_t alert, int64_t wall_ms)
{
	return look_up(db, node, port, alert, wall_ms).last;
}

static uint64_t serial_after(const struct pm_silence_record *record, int64_t wall_ms)
{
	return PM_MAX((uint64_t)wall_ms, record->serial + 1);
}

static void end_silence(struct pm_silence_record *record, int64_t wall_ms)
{
	record->serial = serial_after(record, wall_ms);
	record->ended = true;
	free(record->row.text);
	record->row.text = NULL;
}

/* Adds the record for one port or node to "planned", so that it outranks the one that is there. */
static bool plan_record(struct pm_side_table *planned, const struct pm_db *db,
			const struct pm_node *node, const struct pm_port *port,
			struct pm_silence_record wanted, struct pm_error *error)
{
	int64_t wall_ms = (int64_t)wanted.serial;
	uint32_t others = 0;

	wanted.row.guid = node->guid;
	wanted.of_node = !port;
	wanted.number = port ? pm_port_number(db, node, port) : 0;
	PM_FOR_EACH_SILENCE(record, db, node) {
		if (port_of(db, node, record) != port)
			continue;
		if (record->alert == wanted.alert)
			wanted.serial = serial_after(record, wall_ms);
		else
			others += pm_silence_holds(record, wall_ms);
	}
	if (others >= PM_MOST_SILENCES)
		return pm_fail(error, "%s already has %d silences; end some first",
			       pm_node_name(db, node), PM_MOST_SILENCES);
	return pm_side_append(planned, &wanted, sizeof(wanted)) || pm_fail(error, "out of memory");
}

static bool plan_records(struct pm_side_table *planned, const struct pm_db *db,
			 const uint8_t *chosen, struct pm_silence_record wanted,
			 struct pm_error *error)
{
	PM_FOR_EACH_NODE(node, db) {
		bool whole = chosen[node->ports] & PM_CHOSEN_NODE;

		if (whole && !plan_record(planned, db, node, NULL, wanted, error))
			return false;
		PM_FOR_EACH_PORT(port, db, node)
			if (!whole && chosen[port - db->ports] & PM_CHOSEN_PORT &&
			    !plan_record(planned, db, node, port, wanted, error))
				return false;
	}
	return planned->count || pm_fail(error, "those nodes have just been forgotten");
}

/* A silence that is given at one end of a cable replaces the same one at the other end. */
static void end_at_far_ends(struct pm_db *db, const uint8_t *chosen, uint8_t alert, int64_t wall_ms)
{
	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_SILENCE(record, db, node) {
			const struct pm_port *port = port_of(db, node, record);
			const struct pm_port *far = port ? pm_port_far_end(db, port) : NULL;

			if (far && record->alert == alert && pm_silence_holds(record, wall_ms) &&
			    chosen[far - db->ports] & PM_CHOSEN_PORT &&
			    !(chosen[far - db->ports] & PM_CHOSEN_NODE) &&
			    !(chosen[port - db->ports] & PM_CHOSEN_PORT))
				end_silence(record, wall_ms);
		}
	}
}

uint32_t pm_silence_set(struct pm_db *db, const uint8_t *chosen, const struct pm_silence *silence,
			int64_t wall_ms, struct pm_error *error)
{
	const struct pm_silence_record wanted = {
		.row.text = *silence->reason ? (char *)silence->reason : NULL,
		.row.when_s = (uint32_t)PM_MIN((silence->until_ms + 999) / 1000, UINT32_MAX),
		.serial = (uint64_t)wall_ms,
		.alert = silence->alert,
	};
	struct pm_side_table planned = { 0 };
	uint32_t count = 0;

	if (plan_records(&planned, db, chosen, wanted, error) &&
	    (pm_silences_merge(db, &planned) || pm_fail(error, "out of memory"))) {
		end_at_far_ends(db, chosen, silence->alert, wall_ms);
		count = planned.count;
	}
	pm_side_free(&planned);
	return count;
}

static bool partly_chosen(const struct pm_db *db, const uint8_t *chosen, const struct pm_node *node)
{
	PM_FOR_EACH_PORT(port, db, node)
		if (chosen[port - db->ports])
			return true;
	return false;
}

static bool has_other_cables(const struct pm_db *db, const uint8_t *chosen,
			     const struct pm_node *node)
{
	PM_FOR_EACH_PORT(port, db, node)
		if (!chosen[port - db->ports] && pm_port_far_end(db, port))
			return true;
	return false;
}

struct pm_lifted pm_silence_lift(struct pm_db *db, const uint8_t *chosen, uint8_t alert,
				 int64_t wall_ms)
{
	struct pm_lifted lifted = { 0 };

	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_SILENCE(record, db, node) {
			const struct pm_port *port = port_of(db, node, record);
			bool named = alert == PM_EVERY_ALERT || alert == record->alert;

			if (!pm_silence_holds(record, wall_ms) ||
			    !(port ? chosen[port - db->ports] : partly_chosen(db, chosen, node)))
				continue;
			if (named && (port || !has_other_cables(db, chosen, node))) {
				end_silence(record, wall_ms);
				lifted.count++;
			} else if (named || record->alert == PM_EVERY_ALERT) {
				lifted.still_covered = true;
			}
		}
	}
	return lifted;
}
