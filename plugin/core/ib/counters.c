/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/ib/counters.h"

/* NOLINTBEGIN(bugprone-macro-parentheses,misc-redundant-expression) */
#define ATTRIBUTE(name, number, ...) \
	[name] = { .id = (number), .counters = PM_OF_ATTRIBUTE(name), __VA_ARGS__ },

const struct pm_attribute pm_attributes[PM_ATTRIBUTES] = { PM_ATTRIBUTE_TABLE(ATTRIBUTE) };

#define COUNTER(x, id, class, in, offset, width, needs, ...) \
	[id] = { .name = __VA_ARGS__, .attribute = (in), .at = (offset), .bits = (width) },

const struct pm_counter pm_counters[PM_COUNTERS] = { PM_COUNTER_TABLE(COUNTER, ) };

#define FITS(x, id, class, in, offset, width, ...) \
	_Static_assert((width) > 0 && (offset) % 8 + (width) <= 64 && \
			       (offset) + (width) <= 192 * 8, \
		       #id " does not fit in a MAD's data");

PM_COUNTER_TABLE(FITS, )

#define IF_NEEDS(capability, id, class, in, offset, width, needs, ...) \
	| (pm_set)(((needs) & (capability)) != 0) << (id)
#define NEEDING(bit) (0 PM_COUNTER_TABLE(IF_NEEDS, 1 << (bit)))

/* By the bit's number in enum pm_capability. */
static const pm_set needing[] = { NEEDING(0), NEEDING(1), NEEDING(2), NEEDING(3),
				  NEEDING(4), NEEDING(5), NEEDING(6), NEEDING(7) };
/* NOLINTEND(bugprone-macro-parentheses,misc-redundant-expression) */

pm_set pm_counters_offered(uint32_t capabilities)
{
	pm_set offered = PM_TOTAL_SET | PM_DETAIL_SET;

	for (uint32_t bit = 0; bit < PM_ARRAY_SIZE(needing); bit++)
		if (!(capabilities & PM_BIT(bit)))
			offered &= ~needing[bit];
	return offered;
}

/* Those that this device also has in 64 bits. */
static pm_set twinned(uint32_t capabilities)
{
	pm_set twins = capabilities & PM_CAP_WIDE_DATA ? PM_DATA_SET : 0;

	if (capabilities & PM_CAP_WIDE_ERRORS)
		PM_FOR_EACH_BIT(id, pm_attributes[PM_PORT_COUNTERS].counters & ~PM_DATA_SET)
			twins |= pm_counters[id].wide_at ? PM_BIT(id) : 0;
	return twins;
}

pm_set pm_attribute_counters(uint32_t attribute, uint32_t capabilities)
{
	pm_set counters = pm_attributes[attribute].counters;

	if (pm_attributes[attribute].needs & ~capabilities)
		return 0;
	if (attribute == PM_PORT_COUNTERS)
		counters &= ~twinned(capabilities);
	else if (attribute == PM_PORT_COUNTERS_EXTENDED)
		counters |= twinned(capabilities);
	return counters & pm_counters_offered(capabilities);
}
