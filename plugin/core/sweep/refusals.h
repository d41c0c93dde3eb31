/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What each node has made of our requests for the optional attributes. */
#ifndef PLUGIN_CORE_SWEEP_REFUSALS_H
#define PLUGIN_CORE_SWEEP_REFUSALS_H

#include "osmperfmgr/db/db.h"

/* An attribute is given up after this many failures in a row, or one outright refusal. */
#define PM_MOST_REFUSALS 3U

/*
 * The bit above that count. Alone, it says that the node has answered after we had stopped waiting,
 * so now we wait. With a count, it says that such a request is still out, and no other is to
 * follow.
 */
#define PM_ANSWERS_SLOWLY 4U

static inline uint32_t pm_refusal_shift(uint32_t attribute)
{
	return PM_REFUSAL_BITS * (attribute - PM_FIRST_OPTIONAL);
}

static inline uint32_t pm_refusals(const struct pm_node *node, uint32_t attribute)
{
	return node->refusals >> pm_refusal_shift(attribute) & (PM_BIT(PM_REFUSAL_BITS) - 1);
}

static inline void pm_set_refusals(struct pm_node *node, uint32_t attribute, uint32_t refusals)
{
	node->refusals ^= (uint16_t)((pm_refusals(node, attribute) ^ refusals)
				     << pm_refusal_shift(attribute));
}

static inline bool pm_given_up(const struct pm_node *node, uint32_t attribute)
{
	return attribute >= PM_FIRST_OPTIONAL && pm_refusals(node, attribute) == PM_MOST_REFUSALS;
}

static inline bool pm_may_ask(const struct pm_node *node, uint32_t attribute)
{
	return attribute < PM_FIRST_OPTIONAL || pm_refusals(node, attribute) < PM_MOST_REFUSALS ||
	       pm_refusals(node, attribute) == PM_ANSWERS_SLOWLY;
}

/* For a request that was still out, and has come to nothing. Its refusal is counted already. */
static inline void pm_stop_awaiting(struct pm_node *node, uint32_t attribute)
{
	if (pm_refusals(node, attribute) > PM_ANSWERS_SLOWLY)
		pm_set_refusals(node, attribute, pm_refusals(node, attribute) & ~PM_ANSWERS_SLOWLY);
}

static inline void pm_count_refusal(struct pm_node *node, uint32_t attribute)
{
	uint32_t count = pm_refusals(node, attribute) & ~PM_ANSWERS_SLOWLY;

	pm_set_refusals(node, attribute, PM_MIN(count + 1, PM_MOST_REFUSALS));
}

static inline void pm_allow_one_try(struct pm_node *node, uint32_t attribute)
{
	if (pm_given_up(node, attribute))
		pm_set_refusals(node, attribute, PM_MOST_REFUSALS - 1);
}

#endif
