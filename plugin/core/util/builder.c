/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/util/builder.h"

#include <endian.h>
#include <math.h>
#include <stdio.h>

/* Below this, a double holds every half of a whole number. */
#define HALVES_END 0x1p52

static const uint64_t powers_of_ten[] = { 1,
					  10,
					  100,
					  1000,
					  10000,
					  100000,
					  1000000,
					  10000000,
					  100000000,
					  1000000000,
					  10000000000,
					  100000000000,
					  1000000000000,
					  10000000000000,
					  100000000000000,
					  1000000000000000,
					  10000000000000000,
					  100000000000000000,
					  1000000000000000000,
					  10000000000000000000U };

/* With zeros in front, to make up the least count. */
__attribute__((noinline)) static void build_digits(struct pm_builder *builder, uint64_t number,
						   size_t least)
{
	size_t count = least, room = pm_builder_room(builder);

	while (count < PM_ARRAY_SIZE(powers_of_ten) && number >= powers_of_ten[count])
		count++;
	for (; count > room; count--)
		number /= 10;

	char *start = builder->at, *at = start + count;

	builder->at = at;
	for (*at = '\0'; at != start; number /= 10)
		*--at = (char)('0' + number % 10);
}

/* All four digits at once, and then without the zeros in front. The number is not 0. */
static void build_short_number(struct pm_builder *builder, uint32_t number)
{
	uint32_t pairs = number / 100 | number % 100 << 16;
	uint32_t tens = pairs * 103 >> 10 & 0xf000f; /* of each pair */
	uint32_t digits = tens | (pairs - tens * 10) << 8;
	uint32_t zeros = (uint32_t)__builtin_ctz(digits) / 8;
	uint32_t text = htole32((digits | 0x30303030) >> 8 * zeros);
	char *end = builder->at + sizeof(text) - zeros;

	memcpy(builder->at, &text, sizeof(text));
	*end = '\0';
	builder->at = end;
}

void pm_build_number(struct pm_builder *builder, uint64_t number)
{
	/* Most of a fabric's numbers are 0, and most of the rest are short. */
	if (number < 10)
		pm_build_char(builder, (char)('0' + number));
	else if (number < 10000 && pm_builder_room(builder) >= sizeof(uint32_t))
		build_short_number(builder, (uint32_t)number);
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
	uint64_t rounded;

	if ((size_t)decimals >= PM_ARRAY_SIZE(powers_of_ten) ||
	    !round_product(real, powers_of_ten[decimals], &rounded)) {
		snprintf(builder->at, pm_builder_room(builder) + 1, "%.*f", decimals, real);
		builder->at += strlen(builder->at);
		return;
	}
	pm_build_number(builder, rounded / powers_of_ten[decimals]);
	if (decimals) {
		pm_build_char(builder, '.');
		build_digits(builder, rounded % powers_of_ten[decimals], (size_t)decimals);
	}
}
