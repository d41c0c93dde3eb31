/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/report/wait_text.h"

static const struct {
	const char *name, *words;
} causes[CAUSES] = {
	[CAUSE_UNKNOWN] = { "unknown", "unknown" },
	[CAUSE_FULL_LINK] = { "full_link", "full link" },
	[CAUSE_DEGRADED_LINK] = { "degraded_link", "degraded link" },
	[CAUSE_SLOW_HOST] = { "slow_host", "slow host" },
	[CAUSE_CREDIT_LOOP] = { "credit_loop", "possible credit loop" },
};

const char *cause_name(enum cause cause)
{
	return causes[cause].name;
}

const char *cause_words(enum cause cause)
{
	return causes[cause].words;
}

static int by_node(const void *left, const void *right)
{
	const struct feeding_host *a = left, *b = right;

	return (a->node > b->node) - (a->node < b->node);
}

static int by_bytes_falling(const void *left, const void *right)
{
	const struct feeding_host *a = left, *b = right;
	int order = a->bytes != b->bytes ? (a->bytes < b->bytes ? 1 : -1) :
					   strverscmp(a->name, b->name);

	return order ? order : by_node(a, b);
}

static void join_ports_of_one_host(struct summary *summary)
{
	struct feeding_host *hosts = summary->hosts;
	uint32_t count = 0;

	qsort(hosts, summary->host_count, sizeof(*hosts), by_node);
	for (uint32_t i = 0; i < summary->host_count; i++) {
		if (count && hosts[count - 1].node == hosts[i].node) {
			hosts[count - 1].bytes += hosts[i].bytes;
			hosts[count - 1].unsure &= hosts[i].unsure;
		} else {
			hosts[count++] = hosts[i];
		}
	}
	summary->host_count = count;
}

/* The view's own utilisation is that of the busier direction. */
static void measure_root(struct summary *summary, const struct sender *root)
{
	bool fits = summary->root.utilisation >= 0 || (root->capacity > 0 && root->busy < 1);

	summary->bytes = root->has_bytes ? root->bytes : -1;
	summary->utilisation = root->has_bytes && fits ? root->busy : -1;
}

bool summarise(struct summary *summary, const struct forest *forest, const struct tree *tree,
	       struct pm_error *error)
{
	const struct pm_db *db = forest->db;

	*summary = (struct summary){ .forest = forest, .tree = tree, .worst_stall = -1 };
	summary->hosts = calloc(tree->size, sizeof(*summary->hosts));
	if (!summary->hosts)
		return pm_fail(error, "out of memory");
	branch_view(&summary->root, forest, &forest->branches[tree->root]);
	measure_root(summary, &forest->senders[forest->branches[tree->root].port]);
	FOR_EACH_BRANCH(branch, forest, tree) {
		const struct sender *sender = &forest->senders[branch->port];
		const struct pm_node *node = &db->nodes[sender->node];
		struct feeding_host *host = &summary->hosts[summary->host_count];

		if (sender->has_stall && sender_waits(sender))
			summary->worst_stall = PM_MAX(summary->worst_stall, sender->least_stall);
		if (sender->from_switch)
			continue;
		*host = (struct feeding_host){ .node = node,
					       .name = pm_node_name(db, node),
					       .bytes = sender->bytes,
					       .unsure = branch->path_unsure };
		snprintf(host->guid, sizeof(host->guid), "0x%016" PRIx64, node->guid);
		summary->host_count++;
		summary->host_bytes += sender->bytes;
	}
	join_ports_of_one_host(summary);
	qsort(summary->hosts, summary->host_count, sizeof(*summary->hosts), by_bytes_falling);
	return true;
}

struct pm_short_text human_when(const struct forest *forest)
{
	const struct pm_db *db = forest->db;
	uint64_t end_ms = db->stat[PM_STAT_TAKEN_MS];

	if (!db->of_span)
		return pm_short_text("at %s", pm_human_time(end_ms).text);
	return pm_short_text("from %s to %s",
			     pm_human_time(end_ms - db->stat[PM_STAT_ALERT_WINDOW_MS]).text,
			     pm_human_time(end_ms).text);
}

struct pm_short_text human_blind_spots(const struct forest *forest)
{
	uint32_t linked = 0, unmeasured = 0;

	for (uint32_t i = 0; i < forest->db->port_count; i++) {
		const struct sender *sender = &forest->senders[i];

		linked += sender->from_switch;
		unmeasured += sender->from_switch && !sender->has_wait;
	}
	if (!unmeasured)
		return pm_short_text("%s", "");
	return pm_short_text(
		"%u of %u linked switch ports have no fresh rate of XmitWait, which takes two sweeps",
		unmeasured, linked);
}

struct pm_short_text human_branch(const struct forest *forest, const struct branch *branch)
{
	const struct sender *sender = &forest->senders[branch->port];
	struct pm_short_text rate = pm_human_scaled(sender->has_bytes ? sender->bytes : -1, "B/s");
	struct pm_port_view view;

	if (!sender_waits(sender))
		return rate;
	branch_view(&view, forest, branch);
	if (sender->has_stall)
		return pm_short_text("%s, stalled %s", rate.text, pm_human_wait(&view).text);
	return pm_short_text("%s, waits %s%s ticks/s", rate.text, view.wait_filled ? ">=" : "",
			     pm_human_scaled(view.wait_ticks, "").text);
}
