/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "scope.h"

#include <ctype.h>
#include <stdlib.h>

/* A plan may have a host's name in capitals. */
static bool end_matches(const struct pm_pattern *pattern, const struct plan_end *end)
{
	struct pm_short_text small = pm_short_text("%s", end->name);

	for (char *at = small.text; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return pm_pattern_matches(pattern, end->name, end->guid, end->port) ||
	       pm_pattern_matches(pattern, small.text, end->guid, end->port);
}

/* Looks at the ends that are in the fabric, or at those that are not. */
static bool any_end_matches(const struct pm_pattern *pattern, const struct plan *plan, bool present)
{
	for (uint32_t i = 0; i < 2 * plan->count; i++) {
		const struct plan_end *end = &plan->cables[i / 2].end[i % 2];

		if ((end->node != PM_NO_NODE) == present && end_matches(pattern, end))
			return true;
	}
	return false;
}

/* For an item of a list that the fabric lacks. A mistyped host must not seem to be as planned. */
static void warn_unless_planned(const struct plan *plan, const char *item)
{
	struct pm_error ignored;
	struct pm_pattern *pattern = pm_pattern_parse(item, &ignored);

	if (!pattern || !any_end_matches(pattern, plan, false))
		fprintf(plan->messages, "osmperf: nothing matches \"%s\"\n", item);
	pm_pattern_free(pattern);
}

bool scope_open(struct scope *scope, const char *pattern, const struct plan *plan,
		const struct pm_db *db, struct pm_error *error)
{
	char unmatched[PM_NAME_MAX + 1] = "";
	struct pm_error refusal;

	*scope = (struct scope){ .db = db };
	if (!pattern)
		return true;
	scope->pattern = pm_pattern_parse(pattern, error);
	if (!scope->pattern)
		return false;
	scope->chosen = pm_choose_and_check(db, pattern, unmatched, &refusal);
	/* The fabric's refusal stands, unless the pattern is just about nodes that it lacks. */
	if (!scope->chosen && (any_end_matches(scope->pattern, plan, true) ||
			       !any_end_matches(scope->pattern, plan, false)))
		return pm_fail(error, "%s", refusal.text);
	if (*unmatched)
		warn_unless_planned(plan, unmatched);
	return true;
}

void scope_close(struct scope *scope)
{
	pm_pattern_free(scope->pattern);
	free(scope->chosen);
}

bool scope_has_port(const struct scope *scope, const struct pm_node *node, uint8_t number)
{
	const struct pm_port *port = pm_node_port(scope->db, node, number);

	if (!scope->chosen)
		return !scope->pattern;
	/* A plan may have a port that the node lacks. */
	return port ? scope->chosen[port - scope->db->ports] & ~PM_CHOSEN_FAR_END :
		      scope->chosen[node->ports] & PM_CHOSEN_NODE;
}

static bool has_end(const struct scope *scope, const struct plan_end *end)
{
	return end->node == PM_NO_NODE ?
		       end_matches(scope->pattern, end) :
		       scope_has_port(scope, &scope->db->nodes[end->node], end->port);
}

bool scope_has_cable(const struct scope *scope, const struct plan_cable *cable)
{
	return !scope->pattern || has_end(scope, &cable->end[0]) || has_end(scope, &cable->end[1]);
}
