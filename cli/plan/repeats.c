/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "repeats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int order_ends(const struct plan_end *a, const struct plan_end *b)
{
	int order = (a->node > b->node) - (a->node < b->node);

	if (!order && a->node == PM_NO_NODE)
		order = a->guid || b->guid ? (a->guid > b->guid) - (a->guid < b->guid) :
					     strcasecmp(a->name, b->name);
	if (!order && !a->port && !b->port)
		order = memcmp(&a->label, &b->label, sizeof(a->label));
	return order ? order : a->port - b->port;
}

/* One end of one line of the plan. */
struct mention {
	struct plan_cable *cable;
	const struct plan_end *end;
};

/* The mentions of a port come together, and the first is the one that counts. */
static int by_port(const void *left, const void *right)
{
	const struct mention *a = left, *b = right;
	int order = order_ends(a->end, b->end);

	if (!order)
		order = a->cable->optional - b->cable->optional;
	if (!order)
		order = (a->cable->line > b->cable->line) - (a->cable->line < b->cable->line);
	return order ? order : (a->end > b->end) - (a->end < b->end);
}

static struct pm_short_text end_text(const struct plan_end *end)
{
	struct pm_short_text name =
		*end->name ? pm_short_text("%.*s", pm_text_fit(end->name, 200), end->name) :
			     pm_short_text("0x%016" PRIx64, end->guid);

	return end->label.cage ? pm_short_text("%s:%s", name.text, pm_label_text(end->label).text) :
				 pm_human_port(name.text, end->port);
}

/* A later mention of a port must agree with the first, and may add a width or a speed. */
static void merge(struct plan *plan, struct mention first, struct mention again)
{
	const struct plan_end *peer = plan_other_end(first.cable, first.end);
	const struct plan_end *new_peer = plan_other_end(again.cable, again.end);

	if (again.cable == first.cable)
		plan_complain(plan, again.cable->line, "%s is cabled to itself",
			      end_text(again.end).text);
	else if (again.cable->optional)
		return;
	else if (order_ends(peer, new_peer))
		plan_complain(plan, again.cable->line,
			      "%s goes to %s here, but to %s in line %" PRIu32,
			      end_text(again.end).text, end_text(new_peer).text,
			      end_text(peer).text, first.cable->line);
	else if (!rate_add(&first.cable->rate, again.cable->rate) && !plan->recorded)
		plan_complain(plan, again.cable->line, "%s is %s here, but %s in line %" PRIu32,
			      end_text(again.end).text, rate_text(again.cable->rate).text,
			      rate_text(first.cable->rate).text, first.cable->line);
}

bool plan_drop_repeats(struct plan *plan, struct pm_error *error)
{
	uint32_t count = 2 * plan->count;
	struct mention *mentions = calloc((size_t)count + 1, sizeof(*mentions));

	if (!mentions)
		return pm_fail(error, "out of memory");
	for (uint32_t i = 0; i < count; i++)
		mentions[i] =
			(struct mention){ &plan->cables[i / 2], &plan->cables[i / 2].end[i % 2] };
	qsort(mentions, count, sizeof(*mentions), by_port);
	for (uint32_t i = 1, first = 0; i < count; i++) {
		if (order_ends(mentions[first].end, mentions[i].end)) {
			first = i;
		} else if (!mentions[i].cable->unwanted) {
			mentions[i].cable->unwanted = true;
			merge(plan, mentions[first], mentions[i]);
		}
	}
	free(mentions);
	plan_drop_unwanted(plan);
	return plan_is_sound(plan, error);
}
