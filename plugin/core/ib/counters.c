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
#define LACKING(bit) (capabilities & 1 << (bit) ? 0 : 0 PM_COUNTER_TABLE(IF_NEEDS, 1 << (bit)))

#define IF_TWIN(x, id, class, in, offset, width, needs, ...) \
	| (pm_set)((struct pm_counter){ .name = __VA_ARGS__ }.wide_at != 0) << (id)
/* NOLINTEND(bugprone-macro-parentheses,misc-redundant-expression) */

/* Each poll asks these two several times, so the compiler works out their sets from the table. */
pm_set pm_counters_offered(uint32_t capabilities)
{
	/* NOLINTBEGIN(misc-redundant-expression) */
	return (PM_TOTAL_SET | PM_DETAIL_SET) &
	       ~(LACKING(0) | LACKING(1) | LACKING(2) | LACKING(3) | LACKING(4) | LACKING(5) |
		 LACKING(6) | LACKING(7));
	/* NOLINTEND(misc-redundant-expression) */
}

/* Those that this device also has in 64 bits. */
static pm_set twinned(uint32_t capabilities)
{
	pm_set twins = 0 PM_COUNTER_TABLE(IF_TWIN, );

	return (capabilities & PM_CAP_WIDE_DATA ? PM_DATA_SET : 0) |
	       (capabilities & PM_CAP_WIDE_ERRORS ? twins & ~PM_DATA_SET : 0);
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
