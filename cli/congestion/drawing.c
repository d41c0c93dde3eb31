/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The trees for Graphviz, with an arrow for each port in the direction that it sends. Each tree has
 * a frame and boxes of its own, so that two trees that cross one switch stay apart.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "../common/dot_name.h"
#include "formats.h"

#define NAME_WIDTH 32

/* Without --details. The ports are those nearest to the root. */
#define PORTS_DRAWN 100

struct drawing {
	FILE *out;
	const struct forest *forest;
	uint32_t number;    /* of the tree, from 1 */
	uint32_t *drawn_in; /* per node: the last tree in which it has a box */
};

static void put_box(const struct drawing *drawing, const struct pm_node *node, const char *style)
{
	const struct pm_db *db = drawing->forest->db;
	uint32_t index = (uint32_t)(node - db->nodes);

	if (drawing->drawn_in[index] == drawing->number)
		return;
	drawing->drawn_in[index] = drawing->number;
	fprintf(drawing->out, "\t\tt%un%u [tooltip=\"0x%016" PRIx64 "\", label=\"", drawing->number,
		index, node->guid);
	dot_put_name(drawing->out, pm_node_name(db, node), NAME_WIDTH);
	if (node->flags & PM_NODE_NAME_SHARED)
		fprintf(drawing->out, "\\n0x%016" PRIx64, node->guid);
	fprintf(drawing->out, "\"%s%s];\n",
		node->type == PM_NODE_SWITCH ? "" : ", style=\"filled,rounded\"", style);
}

static void put_arrow(const struct drawing *drawing, const struct branch *branch)
{
	const struct forest *forest = drawing->forest;
	bool at_fault = is_root_branch(forest, branch) || branch->in_loop;
	const char *colour = sender_waits(&forest->senders[branch->port]) ? "darkorange" : "gray50";
	struct pm_port_view view;

	branch_view(&view, forest, branch);
	put_box(drawing, view.peer_node, "");
	put_box(drawing, view.node, "");
	fprintf(drawing->out,
		"\t\tt%un%u -> t%un%u [label=\"port %u to %u\\n%s\", color=%s, penwidth=%d%s];\n",
		drawing->number, forest->senders[branch->port].node, drawing->number,
		view.port->peer, view.number, view.peer_number, human_branch(forest, branch).text,
		at_fault ? "red" : colour, at_fault ? 4 : 2,
		branch->unsure ? ", style=dashed" : "");
}

static void put_tree(const struct drawing *drawing, const struct tree *tree, bool details)
{
	const struct branch *root = &drawing->forest->branches[tree->root];
	uint32_t drawn = details ? tree->size : PM_MIN(tree->size, PORTS_DRAWN);
	struct pm_port_view view;

	branch_view(&view, drawing->forest, root);
	fprintf(drawing->out, "\tsubgraph cluster_%u {\n\t\tlabeljust=l; label=\"",
		drawing->number);
	dot_put_name(drawing->out, pm_human_end(&view).text, NAME_WIDTH);
	fputs(" to ", drawing->out);
	dot_put_name(drawing->out, pm_human_peer(&view).text, NAME_WIDTH);
	fprintf(drawing->out, ": %s%s", cause_words(tree->cause),
		tree->likely ? "" : " (only possible)");
	if (drawn < tree->size)
		fprintf(drawing->out, " (the nearest %u of %u ports)", drawn, tree->size);
	fputs("\";\n", drawing->out);
	if (tree->cause == CAUSE_SLOW_HOST || tree->cause == CAUSE_UNKNOWN)
		put_box(drawing, view.peer_node, ", color=red, penwidth=3, fillcolor=lightyellow");
	for (uint32_t i = 0; i < drawn; i++)
		put_arrow(drawing, root + i);
	fputs("\t}\n", drawing->out);
}

bool roots_draw(FILE *out, const struct result *result)
{
	const struct root_list *list = result->rows.source;
	const struct pm_db *db = list->forest.db;
	struct drawing drawing = { .out = out, .forest = &list->forest };

	drawing.drawn_in = calloc(db->node_count + 1, sizeof(*drawing.drawn_in));
	if (!drawing.drawn_in)
		return false;
	fprintf(out,
		"digraph congestion {\n"
		"\trankdir=LR; pad=0.3; fontname=Helvetica; fontsize=14; labelloc=t; color=gray70;\n"
		"\tnode [shape=box, style=filled, fillcolor=white, color=gray50,\n"
		"\t      fontname=Helvetica, fontsize=11];\n"
		"\tedge [fontname=Helvetica, fontsize=9];\n"
		"\tlabel=\"Likely roots of congestion %s: %u of %u\\n"
		"Arrows follow the traffic. Red is a root, orange waits, and dashed is unsure.\";\n",
		human_when(&list->forest).text, list->count, list->found);
	for (drawing.number = 1; drawing.number <= list->count; drawing.number++)
		put_tree(&drawing, &list->forest.trees[drawing.number - 1], list->details);
	fputs("}\n", out);
	free(drawing.drawn_in);
	return true;
}
