/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A row for each root, with its hosts and its tree underneath. */
#include <string.h>

#include "osmperfmgr/report/fit.h"

#include "formats.h"

/* Without --details. The ports are those nearest to the root. */
#define HOSTS_SHOWN 8
#define PORTS_SHOWN 20

/* Hosts that send this many times what the root carries cannot all be feeding it. */
#define FAR_MORE 1.5

#define HOST_NAME_WIDTH 32
#define NARROWEST_PORT 16
#define DEEPEST_INDENT 12

static void note_cause(struct pm_footnote *note, const struct summary *summary)
{
	const struct forest *forest = summary->forest;
	const struct sender *root = &forest->senders[forest->branches[summary->tree->root].port];
	enum cause cause = summary->tree->cause;

	if (!summary->tree->likely)
		pm_footnote_add(note, "only a possible root");
	if (cause == CAUSE_CREDIT_LOOP)
		pm_footnote_add(note, "the ports marked (loop) wait for each other in a circle");
	else if (cause == CAUSE_UNKNOWN)
		pm_footnote_add(note, "no port of the next switch is seen to be full or waiting");
	else if (cause != CAUSE_SLOW_HOST && !sender_is_full(root) && summary->tree->waiting)
		pm_footnote_add(note, "not full on average, so probably full in bursts");
	else if (!summary->tree->waiting)
		pm_footnote_add(note, "judged by its load, since its hosts' waiting is unknown");
	pm_footnote_degraded(note, forest->db, &summary->root);
	pm_footnote_end(note);
}

static struct pm_short_text host_name(const struct feeding_host *host)
{
	return pm_fit_name(host->node->flags & PM_NODE_NAME_SHARED ? host->guid : host->name,
			   HOST_NAME_WIDTH);
}

static void note_hosts(struct pm_footnote *note, const struct summary *summary, bool details)
{
	uint32_t shown = details ? summary->host_count : PM_MIN(summary->host_count, HOSTS_SHOWN);

	for (uint32_t i = 0; i < shown; i++)
		pm_footnote_add(note, "%s%s (%s%s)", i ? "" : "fed by ",
				host_name(&summary->hosts[i]).text,
				pm_human_scaled(summary->hosts[i].bytes, "B/s").text,
				summary->hosts[i].unsure ? ", unsure" : "");
	if (shown < summary->host_count)
		pm_footnote_add(note, "and %u more", summary->host_count - shown);
	if (summary->host_count > 1)
		pm_footnote_add(note, "%s in all",
				pm_human_scaled(summary->host_bytes, "B/s").text);
	pm_footnote_end(note);
	if (summary->host_count > 1 && summary->bytes > 0 &&
	    summary->host_bytes > summary->bytes * FAR_MORE)
		pm_footnote_add(note,
				"that is more than the root carries, so some may only be held up");
	pm_footnote_end(note);
}

/* A branch's children lie together, so those that are shown end at "end" or before. */
static bool has_next_sibling(const struct forest *forest, const struct branch *branch,
			     const struct branch *end)
{
	return !is_root_branch(forest, branch) && branch + 1 < end &&
	       branch[1].parent == branch->parent;
}

static uint32_t hidden_behind(const struct forest *forest, const struct branch *branch,
			      const struct branch *end)
{
	uint32_t hidden = 0;

	for (uint32_t i = 0; i < branch->child_count; i++) {
		const struct branch *child = &forest->branches[branch->first_child + i];

		hidden += child < end ? 0 : child->behind + 1;
	}
	return hidden;
}

static void put_branch(const struct pm_footnote *note, const struct forest *forest,
		       const struct branch *branch, const char *indent, const struct branch *end)
{
	uint32_t hidden = hidden_behind(forest, branch, end), used;
	struct pm_short_text figures =
		pm_short_text("%s%s%s%s", human_branch(forest, branch).text,
			      branch->in_loop ? " (loop)" : "", branch->unsure ? " (unsure)" : "",
			      hidden ? pm_short_text(", %u more behind it", hidden).text : "");
	struct pm_port_view view;

	branch_view(&view, forest, branch);
	used = (uint32_t)(strlen(indent) + strlen(figures.text) + strlen("    "));

	struct pm_short_text name = pm_fit_name(pm_human_end(&view).text,
						PM_MAX(note->width, used + NARROWEST_PORT) - used);

	fprintf(note->out, "  %s%s  %s\n", indent, name.text, figures.text);
}

/* The lines that join a branch to its parent, and that pass it on their way to later branches. */
static struct pm_short_text indent_of(const struct forest *forest, const struct branch *branch,
				      const struct branch *end)
{
	struct pm_short_text indent = { "" };

	for (uint32_t depth = 0; depth < DEEPEST_INDENT && !is_root_branch(forest, branch);
	     depth++, branch = &forest->branches[branch->parent]) {
		bool more = has_next_sibling(forest, branch, end);

		indent = pm_short_text("%s%s",
				       depth ? (more ? "|  " : "   ") : (more ? "|- " : "`- "),
				       indent.text);
	}
	return indent;
}

/* Depth first. NULL after the last. */
static const struct branch *next_branch(const struct forest *forest, const struct branch *branch,
					const struct branch *end)
{
	if (branch->child_count && &forest->branches[branch->first_child] < end)
		return &forest->branches[branch->first_child];
	for (; !is_root_branch(forest, branch); branch = &forest->branches[branch->parent])
		if (has_next_sibling(forest, branch, end))
			return branch + 1;
	return NULL;
}

enum pm_tone root_cells(struct pm_short_text *cells, const void *item)
{
	const struct root_row *row = item;
	const struct summary *summary = &row->summary;
	const struct pm_port_view *root = &summary->root;

	*cells++ = pm_human_end(root);
	*cells++ = pm_human_peer(root);
	*cells++ = pm_human_link(&root->port->link);
	*cells++ = pm_human_share(summary->utilisation, root->data_filled);
	*cells++ = pm_human_share(root->stall, root->wait_filled);
	*cells++ = pm_short_text("%u", summary->host_count);
	*cells = pm_short_text("%s", cause_words(summary->tree->cause));
	return summary->tree->cause == CAUSE_CREDIT_LOOP ? PM_TONE_BAD : PM_TONE_WARNING;
}

void root_notes(struct pm_footnote *note, const void *item)
{
	const struct root_row *row = item;
	const struct forest *forest = &row->list->forest;
	const struct tree *tree = row->summary.tree;
	const struct branch *branch = &forest->branches[tree->root];
	const struct branch *end =
		branch + (row->list->details ? tree->size : PM_MIN(tree->size, PORTS_SHOWN));

	note_cause(note, &row->summary);
	note_hosts(note, &row->summary, row->list->details);
	for (; branch; branch = next_branch(forest, branch, end))
		put_branch(note, forest, branch, indent_of(forest, branch, end).text, end);
}

void roots_footer(FILE *out, const struct root_list *list)
{
	const struct forest *forest = &list->forest;
	struct pm_short_text when = human_when(forest), blind_spots = human_blind_spots(forest);

	if (!list->found)
		fprintf(out, "No congestion seen %s.\n", when.text);
	else if (!list->count && list->hidden)
		fprintf(out, "No likely root of congestion %s.\n", when.text);
	else if (!list->count)
		fprintf(out, "No congestion seen there %s. Roots elsewhere: %u.\n", when.text,
			list->found);
	else
		fprintf(out,
			"%u of %u roots, %s.\nEach port waits for the one above it.\n"
			"This is likely, not certain: it comes from counters, and not from routes.\n",
			list->count, list->found, when.text);
	if (list->hidden)
		fprintf(out, "Possible roots, which --details shows: %u.\n", list->hidden);
	if (*blind_spots.text)
		fprintf(out, "%s.\n", blind_spots.text);
}
