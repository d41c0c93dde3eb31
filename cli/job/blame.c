/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "blame.h"

#include <stdlib.h>

#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/fabric/cluster.h"
#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/report/ber_text.h"

#include "../congestion/summary.h"
#include "../history/span_db.h"
#include "../routes/reach.h"

/* Less waiting than this share of the time is part of any busy job. */
#define HARMFUL_STALL 0.1F

/* In bytes a second. Management traffic stays far below the first. */
#define IDLE_CABLE 1e4
#define BUSY_HOST 1e7

/* Each costs a pass over the fabric. Further cables stay in doubt. */
#define MOST_DETOUR_SEARCHES 32

struct trial {
	const struct paths *paths;
	const struct incidents *incidents;
	bool hosts_were_busy;
	uint32_t searches;
};

/* XmitWait filled, or a switch has none. Many adapters never have it. */
static bool hides_waiting(const struct pm_port_view *end)
{
	return end->port->flags & PM_PORT_LINKED &&
	       (end->lower_bound & PM_BIT(PM_XMIT_WAIT) ||
		(end->node->type == PM_NODE_SWITCH && end->wait_ticks < 0));
}

/* Its FEC counters filled, so the rate may have been any higher. */
static bool hides_bit_errors(const struct pm_port_view *end)
{
	return pm_view_ber(end).lower_bound;
}

static bool were_hosts_busy(const struct paths *paths)
{
	for (uint32_t i = 0; i < paths->db->port_count; i++)
		if (paths->party_of_port[i] && paths->party_of_port[i] != BYSTANDERS &&
		    (double)paths->db->ports[i].rate[PM_RATE_XMIT] * PM_WORD_BYTES >= BUSY_HOST)
			return true;
	return false;
}

static bool was_idle(const struct pm_cable *cable)
{
	const struct pm_port_view *end = &cable->end[0];

	return !end->data_filled && !end->stale && end->xmit_bytes >= 0 && end->rcv_bytes >= 0 &&
	       end->xmit_bytes + end->rcv_bytes < IDLE_CABLE;
}

static bool are_parted(const struct paths *paths, const uint32_t *parted,
		       const struct pm_cable *cable)
{
	uint32_t parties[2] = { NO_PARTY, NO_PARTY };
	uint32_t near = (uint32_t)(cable->end[0].node - paths->db->nodes),
		 far = cable->end[0].port->peer;

	for (uint32_t i = 0; i < paths->db->node_count; i++)
		if (parted[i] == parted[near] || parted[i] == parted[far])
			parties[parted[i] == parted[far]] = parties_together(
				parties[parted[i] == parted[far]], paths->party_at[i]);
	return parted[near] != parted[far] && parties_talk(parties[0], parties[1]);
}

/* Whether some of the job's hosts had no other way to each other, whatever the routes were. */
static bool has_no_alternative(struct trial *trial, const struct pm_cable *cable)
{
	const struct pm_db *db = trial->paths->db;
	int64_t since_s =
		(int64_t)(db->stat[PM_STAT_TAKEN_MS] - db->stat[PM_STAT_ALERT_WINDOW_MS]) / 1000;
	bool *usable = trial->searches++ < MOST_DETOUR_SEARCHES ?
			       calloc((size_t)db->port_count + 1, sizeof(bool)) :
			       NULL;

	if (!usable)
		return false;
	for (uint32_t i = 0; i < db->port_count; i++)
		usable[i] = db->ports[i].flags & PM_PORT_LINKED || trial->incidents->down_ms[i] ||
			    trial->incidents->notes[i] & LINK_DOWN_AFTERWARDS ||
			    pm_port_when(&db->ports[i], PM_CELL_DOWN, 0) > since_s;
	usable[cable->end[0].port - db->ports] = false;

	uint32_t *part = reach_parts(db, usable);
	bool needed = part && are_parted(trial->paths, part, cable);

	free(part);
	free(usable);
	return needed;
}

static struct evidence weigh(struct trial *trial, const struct pm_cable *cable)
{
	const struct paths *paths = trial->paths;
	struct evidence evidence = evidence_of(cable, trial->incidents);

	if (evidence.stayed_up && trial->hosts_were_busy && was_idle(cable))
		evidence.guilt = GUILT_NONE;
	if (evidence.guilt == GUILT_FAULT &&
	    paths->use[cable->end[0].port - paths->db->ports] != USE_CERTAIN &&
	    !has_no_alternative(trial, cable)) {
		evidence.guilt = GUILT_MAYBE;
		evidence.what = pm_short_text("%.200s, and %s", evidence.what.text,
					      paths->guessed ? "its routes may have led that way" :
							       "may have been on its routes then");
	}
	return evidence;
}

static void describe(char *text, size_t size, const struct pm_cable *cable,
		     const struct evidence *evidence)
{
	const struct pm_db *db = cable->end[0].db;
	const char *name = evidence->node ? pm_node_name(db, evidence->node) : "";
	struct pm_short_name host = pm_short_name(name);

	*text = '\0';
	if (evidence->guilt == GUILT_HOST)
		pm_append(text, size, "%.*s", (int)host.size, host.text);
	else if (evidence->node)
		pm_append(text, size, "the switch %s", name);
	else
		pm_append(text, size, "%s to %s", pm_human_end(&cable->end[0]).text,
			  pm_human_peer(&cable->end[0]).text);
	pm_append(text, size, " %s", evidence->what.text);
}

static void note_blind_spots(struct blame *blame, const struct pm_cable *cable)
{
	blame->unread += cable->condition == PM_CABLE_STALE || cable->condition == PM_CABLE_STUCK;
	blame->unmeasured += hides_waiting(&cable->end[0]) || hides_waiting(&cable->end[1]);
	blame->short_counts |=
		(cable->end[0].port->flags | cable->end[1].port->flags) & SPAN_PORT_SHORT ||
		hides_bit_errors(&cable->end[0]) || hides_bit_errors(&cable->end[1]);
}

static bool blame_cables(struct blame *blame, struct trial *trial, const bool *chosen,
			 struct pm_error *error)
{
	struct pm_ranking ranking;
	struct pm_cable cable;
	uint32_t as_bad = 0;

	if (!pm_cables_find(&ranking, trial->paths->db,
			    &(struct pm_cable_query){ .chosen = chosen }, error))
		return false;
	blame->cables = ranking.cables;
	for (uint32_t i = 0; i < ranking.count; i++) {
		pm_cable_view(&cable, &ranking, i);
		note_blind_spots(blame, &cable);

		struct evidence evidence = weigh(trial, &cable);

		if (evidence.guilt == GUILT_HOST && !*blame->host)
			describe(blame->host, sizeof(blame->host), &cable, &evidence);
		if (evidence.guilt > blame->guilt) {
			blame->guilt = evidence.guilt;
			describe(blame->where, sizeof(blame->where), &cable, &evidence);
			as_bad = 0;
		}
		as_bad += evidence.guilt && evidence.guilt == blame->guilt && !evidence.node;
	}
	free(ranking.worst);
	if (as_bad > 1)
		pm_append(blame->where, sizeof(blame->where), " (the worst of %u cables)", as_bad);
	if (blame->guilt == GUILT_HOST)
		*blame->host = '\0';
	return true;
}

/* That XmitWait filled at some time says nothing about the rest of the span. */
static bool stalled_for_long(const struct sender *sender)
{
	return (sender->wait_filled ? sender->likely_stall : sender->most_stall) >= HARMFUL_STALL;
}

static enum use use_of_stalled(const struct forest *forest, const struct tree *tree,
			       const uint8_t *use)
{
	enum use most = USE_NONE;

	FOR_EACH_BRANCH(branch, forest, tree)
		if (stalled_for_long(&forest->senders[branch->port]))
			most = PM_MAX(most, use[branch->port]);
	return most;
}

/* The root may well be another job's. */
static bool blame_congestion(struct blame *blame, const struct paths *paths, struct pm_error *error)
{
	struct forest forest = { 0 };
	struct pm_port_view root;
	bool traced = forest_trace(&forest, paths->db, error);

	for (uint32_t i = 0; traced && i < forest.tree_count; i++) {
		const struct tree *tree = &forest.trees[i];
		enum use use = use_of_stalled(&forest, tree, paths->use);
		/* A cable of its own that stalls is congestion, however sure we are of the root. */
		enum guilt guilt = use == USE_CERTAIN ? GUILT_CONGESTION : GUILT_MAYBE;

		if (use == USE_NONE || guilt <= blame->guilt)
			continue;
		branch_view(&root, &forest, &forest.branches[tree->root]);
		blame->guilt = guilt;
		snprintf(blame->where, sizeof(blame->where), "%s%s root is %s to %s (%s)",
			 guilt == GUILT_MAYBE ? "cables that it may have used were congested; " :
						"",
			 tree->likely ? "the likely" : "a possible", pm_human_end(&root).text,
			 pm_human_peer(&root).text, cause_words(tree->cause));
	}
	forest_free(&forest);
	return traced;
}

bool blame_find(struct blame *blame, const struct paths *paths, const bool *chosen,
		const struct incidents *incidents, struct pm_error *error)
{
	struct trial trial = { paths, incidents, were_hosts_busy(paths), 0 };

	*blame = (struct blame){ 0 };
	return blame_cables(blame, &trial, chosen, error) &&
	       (blame->guilt > GUILT_CONGESTION || blame_congestion(blame, paths, error));
}
