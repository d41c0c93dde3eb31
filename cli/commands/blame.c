/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "blame.h"

#include <inttypes.h>
#include <stdlib.h>

#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/health/cables.h"
#include "osmperfmgr/report/ber_text.h"

#include "../congestion/summary.h"
#include "../history/span_db.h"

/* Less waiting than this share of the time is part of any busy job. */
#define HARMFUL_STALL 0.1F

/* These say that we cannot see, and not that the cable is bad. */
#define BLIND_ALERTS (PM_BIT(PM_ALERT_SILENT) | PM_BIT(PM_ALERT_COUNTER_STUCK))

/* At the end of the span. */
static bool is_down(const struct pm_cable *cable)
{
	return cable->condition == PM_CABLE_DOWN && !(cable->end[0].port->flags & PM_PORT_LINKED);
}

/* An adapter's spare port, or one that was replaced long ago, slows nobody. */
static bool is_unused(const struct pm_db *db, const struct pm_cable *cable)
{
	const struct pm_port_view *near = &cable->end[0];
	uint64_t since_ms = db->stat[PM_STAT_TAKEN_MS] - db->stat[PM_STAT_ALERT_WINDOW_MS];

	return is_down(cable) && !cable->faults && !cable->alerts.active &&
	       !(cable->lost && near->peer_node->type == PM_NODE_SWITCH) &&
	       pm_port_when(near->port, PM_CELL_DOWN, 0) < since_ms / 1000;
}

/* A link that is silenced for being slow or down is so on purpose. Errors never are. */
static enum guilt guilt_of(const struct pm_db *db, const struct pm_cable *cable)
{
	pm_set silenced = cable->alerts.silenced;
	pm_set on_purpose = silenced & (PM_BIT(PM_ALERT_DEGRADED) | PM_BIT(PM_ALERT_LINK_DOWN));

	if ((cable->alerts.active | silenced) & ~on_purpose & ~BLIND_ALERTS || cable->flaps)
		return GUILT_FAULT;
	if (!on_purpose && (cable->end[0].degraded || cable->condition == PM_CABLE_INACTIVE ||
			    (cable->condition == PM_CABLE_DOWN && !is_unused(db, cable))))
		return GUILT_FAULT;
	return cable->faults ? GUILT_SLIGHT : GUILT_NONE;
}

static bool grew_by_lower_bound(const struct pm_cable *cable)
{
	for (uint32_t side = 0; side < 2; side++)
		PM_FOR_EACH_BIT(id, cable->end[side].lower_bound & PM_ERROR_SET)
			if (cable->end[side].recent[id])
				return true;
	return false;
}

static struct pm_short_text trouble_of(const struct pm_cable *cable)
{
	uint64_t errors = cable->faults - PM_MIN(cable->faults, cable->flaps);
	pm_set alerts = cable->alerts.active | cable->alerts.silenced;
	const struct pm_port_view *noisier = pm_cable_noisier_end(cable);

	if (cable->flaps)
		return cable->flaps == 1 ?
			       pm_short_text("went down") :
			       pm_short_text("went down %" PRIu64 " times", cable->flaps);
	if (cable->end[0].degraded)
		return pm_short_text("ran at %s", pm_human_link(&cable->end[0].port->link).text);
	if (is_down(cable) || cable->condition == PM_CABLE_INACTIVE)
		return pm_short_text("was %s", pm_condition_name(cable->condition));
	if (alerts & (PM_BIT(PM_ALERT_LINK_DOWN) | PM_BIT(PM_ALERT_SWITCH_LOST)))
		return pm_short_text("was down for part of the time");
	if (alerts & PM_BIT(PM_ALERT_RAW_BER) && !errors && noisier->raw_ber >= 0)
		return pm_short_text("had a raw BER of %s", pm_human_ber(noisier).text);
	if (!errors && alerts)
		return pm_short_text("had the alert %s",
				     pm_alert_name((uint32_t)__builtin_ctzll(alerts)));
	return pm_short_text("had %s%" PRIu64 " error%s",
			     grew_by_lower_bound(cable) ? "at least " : "", errors,
			     errors == 1 ? "" : "s");
}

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

static bool blame_cables(struct blame *blame, const struct pm_db *db, const bool *chosen,
			 struct pm_error *error)
{
	struct pm_cable cable, worst = { 0 };
	struct pm_ranking ranking;
	uint32_t as_bad = 0;

	if (!pm_cables_find(&ranking, db, &(struct pm_cable_query){ .chosen = chosen }, error))
		return false;
	blame->cables = ranking.cables;
	for (uint32_t i = 0; i < ranking.count; i++) {
		pm_cable_view(&cable, &ranking, i);

		enum guilt guilt = guilt_of(db, &cable);

		blame->unread +=
			cable.condition == PM_CABLE_STALE || cable.condition == PM_CABLE_STUCK;
		blame->unmeasured += hides_waiting(&cable.end[0]) || hides_waiting(&cable.end[1]);
		blame->short_counts |=
			(cable.end[0].port->flags | cable.end[1].port->flags) & SPAN_PORT_SHORT ||
			hides_bit_errors(&cable.end[0]) || hides_bit_errors(&cable.end[1]);
		as_bad += guilt == blame->guilt;
		if (guilt > blame->guilt) {
			blame->guilt = guilt;
			worst = cable;
			as_bad = 1;
		}
	}
	free(ranking.worst);
	if (blame->guilt != GUILT_NONE)
		snprintf(blame->where, sizeof(blame->where), "%s to %s %s%s%s",
			 pm_human_end(&worst.end[0]).text, pm_human_peer(&worst.end[0]).text,
			 trouble_of(&worst).text,
			 blame->guilt == GUILT_SLIGHT ? ", too few for an alert" : "",
			 as_bad > 1 ? pm_short_text(" (the worst of %u cables)", as_bad).text : "");
	return true;
}

/* That XmitWait filled at some time says nothing about the rest of the span. */
static bool stalled_for_long(const struct sender *sender)
{
	return (sender->wait_filled ? sender->likely_stall : sender->most_stall) >= HARMFUL_STALL;
}

static bool holds_up(const struct forest *forest, const struct tree *tree, const bool *chosen)
{
	FOR_EACH_BRANCH(branch, forest, tree)
		if (chosen[branch->port] && stalled_for_long(&forest->senders[branch->port]))
			return true;
	return false;
}

/* The root may well be another job's. */
static bool blame_congestion(struct blame *blame, const struct pm_db *db, const bool *chosen,
			     struct pm_error *error)
{
	struct forest forest = { 0 };
	struct pm_port_view root;
	bool traced = forest_trace(&forest, db, error);

	for (uint32_t i = 0; traced && i < forest.tree_count; i++) {
		const struct tree *tree = &forest.trees[i];

		if (!holds_up(&forest, tree, chosen))
			continue;
		branch_view(&root, &forest, &forest.branches[tree->root]);
		blame->guilt = GUILT_CONGESTION;
		snprintf(blame->where, sizeof(blame->where), "%s root is %s to %s (%s)",
			 tree->likely ? "the likely" : "a possible", pm_human_end(&root).text,
			 pm_human_peer(&root).text, cause_words(tree->cause));
		break;
	}
	forest_free(&forest);
	return traced;
}

bool blame_find(struct blame *blame, const struct pm_db *db, const bool *chosen,
		struct pm_error *error)
{
	*blame = (struct blame){ 0 };
	return blame_cables(blame, db, chosen, error) &&
	       (blame->guilt == GUILT_FAULT || blame_congestion(blame, db, chosen, error));
}
