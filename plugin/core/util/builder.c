/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/util/builder.h"

#include <math.h>
#include <stdio.h>

#define MOST_DIGITS 20

/* Below this, a double holds every half of a whole number. */
#define HALVES_END 0x1p52

void pm_build_spaces(struct pm_builder *builder, size_t count)
{
	count = PM_MIN(count, pm_builder_room(builder));
	memset(builder->at, ' ', count);
	builder->at += count;
	*builder->at = '\0';
}

/* With zeros in front, to make up the least count. */
static void build_digits(struct pm_builder *builder, uint64_t number, size_t least)
{
	char digits[MOST_DIGITS];
	size_t count = 0;

	for (; number || count < least; number /= 10)
		digits[count++] = (char)('0' + number % 10);

	char *at = builder->at;

	for (const char *last = builder->last; count && at != last;)
		*at++ = digits[--count];
	*at = '\0';
	builder->at = at;
}

void pm_build_number(struct pm_builder *builder, uint64_t number)
{
	/* Most of a fabric's numbers are 0. */
	if (number < 10)
		pm_build_char(builder, (char)('0' + number));
	else
		build_digits(builder, number, 1);
}

void pm_build_guid(struct pm_builder *builder, uint64_t guid)
{
	char text[] = "0x0123456789abcdef";

	for (size_t at = sizeof(text) - 1; at-- > strlen("0x"); guid >>= 4)
		text[at] = "0123456789abcdef"[guid & 0xf];
	pm_build_bytes(builder, text, sizeof(text) - 1);
}

/*
 * The product is itself rounded, but never past a half. False if it lands on one, since only exact
 * arithmetic can tell which side it came from.
 */
static bool round_product(double real, uint64_t scale, uint64_t *rounded)
{
	double product = real * (double)scale;

	if (signbit(real) || !(product < HALVES_END))
		return false;

	uint64_t whole = (uint64_t)product;
	double rest = product - (double)whole;

	*rounded = whole + (rest > 0.5);
	return rest != 0.5;
}

void pm_build_real(struct pm_builder *builder, double real, int decimals)
{
	static const uint64_t scales[] = { 1, 10, 100, 1000, 10000 };
	uint64_t rounded;

	if ((size_t)decimals >= PM_ARRAY_SIZE(scales) ||
	    !round_product(real, scales[decimals], &rounded)) {
		snprintf(builder->at, pm_builder_room(builder) + 1, "%.*f", decimals, real);
		builder->at += strlen(builder->at);
		return;
	}
	pm_build_number(builder, rounded / scales[decimals]);
	if (decimals) {
		pm_build_char(builder, '.');
		build_digits(builder, rounded % scales[decimals], (size_t)decimals);
	}
}
