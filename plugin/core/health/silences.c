/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/silences.h"

#include "osmperfmgr/db/selection.h"

struct lookup {
	const struct pm_db *db;
	int64_t wall_ms;
	uint32_t alert;

	pm_set silenced;
	/* Of that alert's silences, the one that ends last. */
	const struct pm_port *port;
	const struct pm_cell *cell;
};

static bool ends_later(const struct pm_cell *cell, const struct pm_cell *than)
{
	return !than || (than->when && (!cell->when || cell->when > than->when));
}

static void look_at_port(struct lookup *lookup, const struct pm_port *port, uint8_t kind)
{
	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		const struct pm_cell *cell = &port->cells->cell[i];

		if (cell->kind != kind || !pm_silence_holds(cell, lookup->wall_ms))
			continue;
		if (cell->id == PM_EVERY_ALERT)
			lookup->silenced = ~(pm_set)0;
		else if (cell->id < PM_SET_SIZE)
			lookup->silenced |= PM_BIT(cell->id);
		if ((cell->id == PM_EVERY_ALERT || cell->id == lookup->alert) &&
		    ends_later(cell, lookup->cell)) {
			lookup->port = port;
			lookup->cell = cell;
		}
	}
}

static void look_at_end(struct lookup *lookup, const struct pm_node *node,
			const struct pm_port *port)
{
	PM_FOR_EACH_PORT(each, lookup->db, node)
		look_at_port(lookup, each, PM_CELL_NODE_SILENCE);
	if (port)
		look_at_port(lookup, port, PM_CELL_PORT_SILENCE);
}

static struct lookup look_up(const struct pm_db *db, const struct pm_node *node,
			     const struct pm_port *port, uint32_t alert, int64_t wall_ms)
{
	struct lookup lookup = { .db = db, .wall_ms = wall_ms, .alert = alert };
	const struct pm_port *far = port ? pm_port_far_end(db, port) : NULL;

	look_at_end(&lookup, node, port);
	if (far)
		look_at_end(&lookup, &db->nodes[port->peer], far);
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

	if (found.cell)
		pm_silence_load(silence, found.port, found.cell);
	return found.cell;
}

bool pm_silenced_at(const struct pm_db *db, const struct pm_node *node, const struct pm_port *port,
		    uint32_t alert, int64_t wall_ms)
{
	return look_up(db, node, port, alert, wall_ms).cell;
}

/* Whether the silence is to be kept on this port. A node's is on its first. */
static bool is_home(const struct pm_db *db, const uint8_t *chosen, const struct pm_node *node,
		    const struct pm_port *port)
{
	uint8_t how = chosen[port - db->ports];

	return how & PM_CHOSEN_NODE ? port == &db->ports[node->ports] : how & PM_CHOSEN_PORT;
}

static uint32_t count_others(const struct pm_port *port, uint8_t kind, uint8_t alert,
			     int64_t wall_ms)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		const struct pm_cell *cell = &port->cells->cell[i];

		count += cell->kind == kind && cell->id != alert && pm_silence_holds(cell, wall_ms);
	}
	return count;
}

static bool make_room(struct pm_db *db, const uint8_t *chosen, const struct pm_silence *silence,
		      int64_t wall_ms, struct pm_error *error)
{
	PM_FOR_EACH_NODE(node, db) {
		uint8_t kind = chosen[node->ports] & PM_CHOSEN_NODE ? PM_CELL_NODE_SILENCE :
								      PM_CELL_PORT_SILENCE;

		PM_FOR_EACH_PORT(port, db, node) {
			pm_silences_tidy(port, wall_ms);
			if (!is_home(db, chosen, node, port))
				continue;
			if (count_others(port, kind, silence->alert, wall_ms) >= PM_MOST_SILENCES)
				return pm_fail(error, "%s already has %d silences; end some first",
					       pm_node_name(db, node), PM_MOST_SILENCES);
			if (!pm_silence_reserve(port, silence))
				return pm_fail(error, "out of memory");
		}
	}
	return true;
}

uint32_t pm_silence_set(struct pm_db *db, const uint8_t *chosen, const struct pm_silence *silence,
			int64_t wall_ms, struct pm_error *error)
{
	struct pm_silence record = *silence;
	uint32_t count = 0;

	if (!make_room(db, chosen, silence, wall_ms, error))
		return 0;
	PM_FOR_EACH_NODE(node, db) {
		record.of_node = chosen[node->ports] & PM_CHOSEN_NODE;
		PM_FOR_EACH_PORT(port, db, node) {
			struct pm_port *far = pm_port_far_end(db, port);

			/* The same silence may be on a former first port, or at the far end. */
			if (record.of_node)
				pm_silence_end(port, PM_CELL_NODE_SILENCE, record.alert, wall_ms);
			if (!is_home(db, chosen, node, port))
				continue;
			if (!record.of_node && far && !(chosen[far - db->ports] & PM_CHOSEN_PORT))
				pm_silence_end(far, PM_CELL_PORT_SILENCE, record.alert, wall_ms);
			pm_silence_store(port, &record, wall_ms);
			count++;
		}
	}
	if (!count)
		pm_fail(error, "those nodes have just been forgotten");
	return count;
}

static bool wholly_chosen(const struct pm_db *db, const uint8_t *chosen, const struct pm_node *node)
{
	bool any = false;

	PM_FOR_EACH_PORT(port, db, node) {
		if (chosen[port - db->ports])
			any = true;
		else if (pm_port_far_end(db, port))
			return false;
	}
	return any;
}

static uint32_t lift(struct pm_port *port, uint8_t kind, uint8_t alert, int64_t wall_ms)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		struct pm_cell cell = port->cells->cell[i];

		if (cell.kind == kind && (alert == PM_EVERY_ALERT || alert == cell.id))
			count += pm_silence_end(port, kind, cell.id, wall_ms);
	}
	return count;
}

static bool any_covered(const struct pm_db *db, const uint8_t *chosen, uint8_t alert,
			int64_t wall_ms)
{
	PM_FOR_EACH_NODE(node, db) {
		struct lookup lookup = { .db = db, .wall_ms = wall_ms, .alert = alert };
		bool touched = false;

		PM_FOR_EACH_PORT(port, db, node) {
			touched |= chosen[port - db->ports];
			look_at_port(&lookup, port, PM_CELL_NODE_SILENCE);
			if (chosen[port - db->ports])
				look_at_port(&lookup, port, PM_CELL_PORT_SILENCE);
		}
		if (touched &&
		    (alert == PM_EVERY_ALERT ? lookup.silenced != 0 : lookup.cell != NULL))
			return true;
	}
	return false;
}

struct pm_lifted pm_silence_lift(struct pm_db *db, const uint8_t *chosen, uint8_t alert,
				 int64_t wall_ms)
{
	uint32_t count = 0;

	PM_FOR_EACH_NODE(node, db) {
		bool whole = wholly_chosen(db, chosen, node);

		PM_FOR_EACH_PORT(port, db, node) {
			if (chosen[port - db->ports])
				count += lift(port, PM_CELL_PORT_SILENCE, alert, wall_ms);
			if (whole)
				count += lift(port, PM_CELL_NODE_SILENCE, alert, wall_ms);
		}
	}
	return (struct pm_lifted){ count, any_covered(db, chosen, alert, wall_ms) };
}
