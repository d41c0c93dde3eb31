/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "cable_order.h"

#include <stdlib.h>
#include <string.h>

int pm_ranked_compare(const void *left, const void *right)
{
	const struct pm_ranked *a = left, *b = right;
	bool figure_leads = a->sort != PM_BY_ERRORS;

	if (a->figure != b->figure && (figure_leads || a->urgency == b->urgency))
		return a->figure > b->figure ? -1 : 1;
	if (a->urgency != b->urgency)
		return a->urgency > b->urgency ? -1 : 1;
	if (a->degraded != b->degraded)
		return a->degraded ? -1 : 1;
	if (a->urgency != FINE && a->raw_ber != b->raw_ber)
		return a->raw_ber > b->raw_ber ? -1 : 1;
	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	if (a->condition != b->condition)
		return a->condition > b->condition ? -1 : 1;
	return (a->port > b->port) - (a->port < b->port);
}

/* The order's first keys, rounded: a cable with a lower grade comes first. */
static uint32_t grade(const struct pm_ranked *cable)
{
	float figure = cable->figure > 0 ? (float)cable->figure : 0;
	uint32_t bits;

	memcpy(&bits, &figure, sizeof(bits));
	return ~(cable->sort == PM_BY_ERRORS ? (uint32_t)cable->urgency << 29 | bits >> 2 : bits);
}

static void sort_by_byte(struct pm_ranked *to, const struct pm_ranked *from, uint32_t count,
			 uint32_t shift)
{
	uint32_t place[UINT8_MAX + 2] = { 0 };

	for (uint32_t i = 0; i < count; i++)
		place[(grade(&from[i]) >> shift & UINT8_MAX) + 1]++;
	for (uint32_t byte = 1; byte <= UINT8_MAX; byte++)
		place[byte] += place[byte - 1];
	for (uint32_t i = 0; i < count; i++)
		to[place[grade(&from[i]) >> shift & UINT8_MAX]++] = from[i];
}

/* Where every cable has errors, qsort() alone would be a third of the ranking's time. */
void pm_ranked_sort(struct pm_ranked *cables, uint32_t count, struct pm_ranked *spare)
{
	for (uint32_t shift = 0; shift < 32; shift += 16) {
		sort_by_byte(spare, cables, count, shift);
		sort_by_byte(cables, spare, count, shift + 8);
	}
	for (uint32_t first = 0, end = 1; first < count; end++) {
		if (end < count && grade(&cables[end]) == grade(&cables[first]))
			continue;
		qsort(&cables[first], end - first, sizeof(*cables), pm_ranked_compare);
		first = end;
	}
}

bool pm_rankings_merge(struct pm_ranking *ranking, const struct pm_ranking *one,
		       const struct pm_ranking *other, uint32_t limit, struct pm_error *error)
{
	const struct pm_ranked *a = one->best, *a_end = a + one->count;
	const struct pm_ranked *b = other->best, *b_end = b + other->count;
	uint32_t count = PM_MIN(one->count + other->count, limit ? limit : UINT32_MAX);

	*ranking =
		(struct pm_ranking){ .best = malloc(((size_t)count + 1) * sizeof(*ranking->best)),
				     .count = count,
				     .cables = one->cables + other->cables,
				     .bad = one->bad + other->bad };
	if (!ranking->best)
		return pm_fail(error, "out of memory");
	for (uint32_t i = 0; i < count; i++)
		ranking->best[i] =
			b == b_end || (a != a_end && pm_ranked_compare(a, b) < 0) ? *a++ : *b++;
	return true;
}
