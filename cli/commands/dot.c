/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Graphviz's own layouts take minutes over a large fat tree, and give a tangle. So the places are
 * worked out here: one band per tier, hosts at the bottom, each band in the order of the names.
 */
#include "dot.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/fabric/cluster.h"
#include "osmperfmgr/fabric/name_order.h"
#include "osmperfmgr/report/ber_text.h"
#include "osmperfmgr/report/cable_table.h"
#include "osmperfmgr/report/fit.h"

#include "../common/dot_name.h"

#define MAX_TIERS 8
#define FEW_HOSTS 48 /* with more, only those on a marked cable are drawn */
#define NAME_WIDTH 24
#define SHORTEST_ROW 12

/* In points. */
#define GLYPH_WIDTH 7
#define BOX_MARGIN 36
#define ROW_HEIGHT 64
#define BAND_GAP 96

#define BUSY_COLOUR "royalblue"

static const char *const colours[PM_CONDITIONS] = {
	[PM_CABLE_STALE] = "gold3", [PM_CABLE_INACTIVE] = "gold3",
	[PM_CABLE_STUCK] = "gold3", [PM_CABLE_DEGRADED] = "darkorange",
	[PM_CABLE_ERRORS] = "red",  [PM_CABLE_FLAPPING] = "magenta",
	[PM_CABLE_DOWN] = "purple", [PM_CABLE_MISWIRED] = "darkorange",
	[PM_CABLE_SM] = "gold3",    [PM_CABLE_ALARM] = "darkorange",
};

struct box {
	const char *colour; /* of its first marked cable */
	int32_t x, y;
	uint32_t hosts;
	uint32_t joined; /* 1 + the last node with a plain line to here; avoids duplicates */
	uint8_t tier;
	bool drawn;
};

struct drawing {
	FILE *out;
	const struct pm_db *db;
	struct pm_ranking ranking; /* cut down to the marked cables */
	struct box *boxes;	   /* per node */
	bool *marked;		   /* per port */
	uint32_t *order;
};

static bool is_host(const struct pm_db *db, uint32_t index)
{
	return db->nodes[index].type != PM_NODE_SWITCH;
}

static const char *colour_of(const struct drawing *drawing, const struct pm_ranked *ranked)
{
	if (colours[ranked->condition])
		return colours[ranked->condition];
	return drawing->ranking.sort != PM_BY_ERRORS && ranked->figure > 0 ? BUSY_COLOUR : NULL;
}

/* A port that has no peer is drawn as a loop. */
static uint32_t far_node(const struct pm_db *db, const struct pm_ranked *ranked)
{
	uint32_t peer = db->ports[ranked->port].peer;

	return peer == PM_NO_NODE ? ranked->node : peer;
}

static void mark_box(struct box *box, const char *colour)
{
	box->drawn = true;
	if (!box->colour)
		box->colour = colour;
}

static void choose_boxes(struct drawing *drawing, const struct pm_ranking *all)
{
	const struct pm_db *db = drawing->db;
	struct pm_ranking *ranking = &drawing->ranking;
	uint32_t hosts = 0, marked = 0;

	for (uint32_t i = 0; i < db->node_count; i++)
		hosts += pm_node_is_adapter(db, &db->nodes[i]);
	for (uint32_t i = 0; i < db->node_count; i++)
		drawing->boxes[i].drawn =
			!(db->nodes[i].flags & PM_NODE_ABSENT) &&
			(!is_host(db, i) ||
			 (hosts <= FEW_HOSTS && pm_node_is_adapter(db, &db->nodes[i])));
	for (uint32_t i = 0; i < all->count; i++) {
		struct pm_ranked ranked = all->worst[i];
		const char *colour = colour_of(drawing, &ranked);

		if (!colour)
			continue;
		mark_box(&drawing->boxes[ranked.node], colour);
		mark_box(&drawing->boxes[far_node(db, &ranked)], colour);
		drawing->marked[ranked.port] = true;
		ranking->worst[marked++] = ranked;
	}
	ranking->count = marked;
}

static void find_tiers(struct drawing *drawing)
{
	const struct pm_db *db = drawing->db;

	PM_FOR_EACH_NODE(node, db) {
		drawing->boxes[node - db->nodes].tier =
			PM_MIN(pm_place(db, node).tier, MAX_TIERS - 1);
		PM_FOR_EACH_PORT(port, db, node)
			if (pm_node_is_adapter(db, node) && port->flags & PM_PORT_LINKED &&
			    !is_host(db, port->peer))
				drawing->boxes[port->peer].hosts++;
	}
}

static void put_box(const struct drawing *drawing, uint32_t index)
{
	const struct pm_node *node = &drawing->db->nodes[index];
	const struct box *box = &drawing->boxes[index];
	FILE *out = drawing->out;

	fprintf(out, "\tn%u [pos=\"%d,%d\", tooltip=\"0x%016" PRIx64 "\", label=\"", index, box->x,
		box->y, node->guid);
	dot_put_name(out, pm_node_name(drawing->db, node), NAME_WIDTH);
	if (box->hosts)
		fprintf(out, "\\n%u host%s", box->hosts, box->hosts == 1 ? "" : "s");
	fputc('"', out);
	if (is_host(drawing->db, index))
		fputs(", style=\"filled,rounded\"", out);
	if (box->colour)
		fprintf(out, ", color=%s, penwidth=3, fillcolor=lightyellow", box->colour);
	fputs("];\n", out);
}

/* Places a tier in centred rows from "y" down, and returns where the next one starts. */
static int32_t place_band(struct drawing *drawing, uint8_t tier, int32_t y)
{
	const struct pm_db *db = drawing->db;
	int32_t count = 0, placed = 0, per_row = SHORTEST_ROW, pitch = 0;

	for (uint32_t i = 0; i < db->node_count; i++) {
		const struct box *box = &drawing->boxes[i];
		uint32_t width;

		if (!box->drawn || box->tier != tier)
			continue;
		count++;
		width = pm_text_width(pm_node_name(db, &db->nodes[i]));
		width = PM_MAX(PM_MIN(width, NAME_WIDTH), strlen("99 hosts"));
		pitch = PM_MAX(pitch, (int32_t)width * GLYPH_WIDTH + BOX_MARGIN);
	}
	while (per_row * per_row * pitch < 3 * count * ROW_HEIGHT)
		per_row++;
	for (uint32_t i = 0; i < db->node_count; i++) {
		struct box *box = &drawing->boxes[drawing->order[i]];
		int32_t row = placed / per_row, in_row = PM_MIN(per_row, count - row * per_row);

		if (!box->drawn || box->tier != tier)
			continue;
		box->x = (2 * (placed % per_row) + 1 - in_row) * pitch / 2;
		box->y = y - row * ROW_HEIGHT;
		placed++;
	}
	return count ? y - (count + per_row - 1) / per_row * ROW_HEIGHT - BAND_GAP : y;
}

/* Graphviz draws lines in the order of their first nodes, so marked boxes come last. */
static void put_boxes(const struct drawing *drawing, bool marked)
{
	for (uint32_t i = 0; i < drawing->db->node_count; i++)
		if (drawing->boxes[i].drawn && (drawing->boxes[i].colour != NULL) == marked)
			put_box(drawing, i);
}

static bool is_plain_line(const struct drawing *drawing, const struct pm_port *port)
{
	const struct pm_db *db = drawing->db;
	const struct pm_port *peer = pm_port_peer(db, port);

	return peer && port->flags & PM_PORT_LINKED && drawing->boxes[port->peer].drawn &&
	       !drawing->marked[port - db->ports] && !drawing->marked[peer - db->ports];
}

/* Draws one line for all the unmarked cables between two nodes, from an unmarked node if any. */
static void put_plain_lines(const struct drawing *drawing)
{
	const struct pm_db *db = drawing->db;

	for (uint32_t i = 0; i < db->node_count; i++) {
		const struct box *near = &drawing->boxes[i];

		PM_FOR_EACH_PORT(port, db, &db->nodes[i]) {
			if (!near->drawn || port->peer < i || !is_plain_line(drawing, port) ||
			    drawing->boxes[port->peer].joined == i + 1)
				continue;
			drawing->boxes[port->peer].joined = i + 1;
			fprintf(drawing->out, "\tn%u -- n%u;\n", near->colour ? port->peer : i,
				near->colour ? i : port->peer);
		}
	}
}

static struct pm_short_text why_marked(const struct drawing *drawing, const struct pm_cable *cable)
{
	struct pm_short_text cells[PM_CABLE_COLUMNS];

	pm_cable_rows(&drawing->ranking).cells(cells, cable);
	if (cable->condition == PM_CABLE_ERRORS && !cable->faults)
		return pm_short_text("raw BER: %s", pm_human_ber(pm_cable_noisier_end(cable)).text);
	if (cable->condition == PM_CABLE_ERRORS)
		return pm_short_text("errors: %s", cells[PM_COLUMN_RECENT].text);
	if (cable->condition == PM_CABLE_DEGRADED)
		return pm_short_text("degraded: %s", cells[PM_COLUMN_LINK].text);
	if (cable->condition != PM_CABLE_OK)
		return cells[PM_COLUMN_STATE];
	if (drawing->ranking.sort == PM_BY_LOAD)
		return pm_short_text("load: %s", cells[PM_COLUMN_LOAD].text);
	return pm_short_text("%s: %s", drawing->ranking.sort == PM_BY_BER ? "raw BER" : "wait",
			     cells[PM_COLUMN_WAIT].text);
}

/* A long label would cover other nodes, so a line gets only a number, which the legend explains. */
static void put_marked_lines(const struct drawing *drawing)
{
	for (uint32_t i = drawing->ranking.count; i--;) {
		const struct pm_ranked *ranked = &drawing->ranking.worst[i];
		const char *colour = colour_of(drawing, ranked);

		fprintf(drawing->out, "\tn%u -- n%u [color=%s, penwidth=4, label=\"#%u\"%s];\n",
			ranked->node, far_node(drawing->db, ranked), colour, i + 1,
			ranked->condition == PM_CABLE_DOWN ? ", style=dashed" : "");
	}
}

static void put_list(const struct drawing *drawing)
{
	FILE *out = drawing->out;
	uint32_t unmarked = drawing->ranking.bad;
	struct pm_cable cable;

	fprintf(out, "\tlabel=\" \\l%u of %u cables marked, at %s\\l\"", drawing->ranking.count,
		drawing->ranking.cables, pm_human_time(drawing->db->stat[PM_STAT_TAKEN_MS]).text);
	for (uint32_t i = 0; i < drawing->ranking.count; i++) {
		const struct pm_port_view *near = &cable.end[0];

		pm_cable_view(&cable, &drawing->ranking, i);
		fprintf(out, " +\n\t\t\"#%u  ", i + 1);
		dot_put_name(out, pm_human_end(near).text, UINT16_MAX);
		fputs(" to ", out);
		dot_put_name(out, pm_human_peer(near).text, UINT16_MAX);
		fprintf(out, ", %s\\l\"", why_marked(drawing, &cable).text);
		unmarked -= cable.condition != PM_CABLE_OK;
	}
	if (unmarked)
		fprintf(out, " +\n\t\t\"Not ok, and not marked: %u more\\l\"", unmarked);
	fputs(";\n", out);
}

static void put_drawing(struct drawing *drawing, const struct pm_ranking *all)
{
	int32_t y = 0;

	choose_boxes(drawing, all);
	find_tiers(drawing);
	fputs("graph fabric {\n"
	      "\tlayout=nop; splines=line; outputorder=edgesfirst; pad=0.3;\n"
	      "\tfontname=Helvetica; fontsize=14; labelloc=b; labeljust=l;\n"
	      "\tnode [shape=box, style=filled, fillcolor=white, color=gray50,\n"
	      "\t      fontname=Helvetica, fontsize=11];\n"
	      "\tedge [color=gray80, fontname=\"Helvetica-Bold\", fontsize=18];\n",
	      drawing->out);
	put_list(drawing);
	for (uint8_t tier = MAX_TIERS; tier--;)
		y = place_band(drawing, tier, y);
	put_boxes(drawing, false);
	put_boxes(drawing, true);
	put_plain_lines(drawing);
	put_marked_lines(drawing);
	fputs("}\n", drawing->out);
}

bool dot_write(FILE *out, const struct result *result)
{
	const struct pm_ranking *all = result->rows.source;
	const struct pm_db *db = all->db;
	struct drawing drawing = { .out = out, .db = db, .ranking = *all };

	drawing.ranking.worst = calloc(all->count + 1, sizeof(*all->worst));
	drawing.boxes = calloc(db->node_count + 1, sizeof(*drawing.boxes));
	drawing.marked = calloc(db->port_count + 1, sizeof(*drawing.marked));
	drawing.order = pm_nodes_by_name(db);

	bool ready = drawing.ranking.worst && drawing.boxes && drawing.marked && drawing.order;

	if (ready)
		put_drawing(&drawing, all);
	free(drawing.ranking.worst);
	free(drawing.boxes);
	free(drawing.marked);
	free(drawing.order);
	return ready;
}
