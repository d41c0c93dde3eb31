/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "loads.h"

#include <stdlib.h>
#include <string.h>

#define UNKNOWN_LEVEL UINT16_MAX
#define FLOAT_FRACTION_BITS 23

/* No counter grows faster, and no sum of these overflows a float. */
#define HIGHEST_RATE 1e20F

/* Traffic to 0.8%, and waiting to 1.6%. */
static const uint32_t fraction_bits_of[PM_RATES] = {
	[PM_RATE_WAIT] = 5,
	[PM_RATE_XMIT] = 6,
	[PM_RATE_RCV] = 6,
};

uint16_t level_of(double rate, uint32_t fraction_bits)
{
	uint32_t shift = FLOAT_FRACTION_BITS - fraction_bits, bits;
	float narrow = (float)PM_MIN(rate, HIGHEST_RATE);

	memcpy(&bits, &narrow, sizeof(bits));
	return rate > 0 ? (uint16_t)((bits + PM_BIT(shift - 1)) >> shift) : 0;
}

float rate_of_level(uint16_t level, uint32_t fraction_bits)
{
	uint32_t bits = (uint32_t)level << (FLOAT_FRACTION_BITS - fraction_bits) & INT32_MAX;
	float rate;

	memcpy(&rate, &bits, sizeof(rate));
	return rate < HIGHEST_RATE ? rate : HIGHEST_RATE;
}

bool loads_reset(struct loads *loads, uint32_t slots)
{
	free(loads->of);
	loads->of = calloc((size_t)slots + 1, sizeof(*loads->of));
	loads->slots = loads->of ? slots : 0;
	return loads->of;
}

static uint16_t mean_level(const struct loads *loads, uint32_t slot, uint32_t rate)
{
	double mean = load_mean(&loads->of[slot][rate]);

	return mean < 0 ? UNKNOWN_LEVEL : level_of(mean, fraction_bits_of[rate]);
}

/* The slot whose sending predicts what this one receives. */
static uint32_t sender_of(const struct facts *facts, uint32_t slot, uint32_t slots)
{
	uint64_t peer = fact_of(facts, FACT_PEER, slot);

	return peer && peer <= slots ? (uint32_t)(peer - 1) : slot;
}

/* The upper bytes of all slots, and then the lower ones. */
static void pack_plane(struct packer *packer, const uint16_t *levels, uint32_t slots)
{
	for (uint32_t slot = 0; slot < slots; slot++)
		pack_byte(packer, (uint8_t)(levels[slot] >> 8));
	packer_cut(packer);
	for (uint32_t slot = 0; slot < slots; slot++)
		pack_byte(packer, (uint8_t)levels[slot]);
	packer_cut(packer);
}

static uint16_t level_at(const struct unpacker *block, uint32_t slots, uint32_t plane,
			 uint32_t slot)
{
	const uint8_t *upper = block->plain.data + (size_t)2 * plane * slots + slot;

	return (uint16_t)(*upper << 8 | upper[slots]);
}

/* A port receives about what its peer sends, so only the difference is stored. */
static uint16_t sample_level(const struct loads *loads, const struct facts *facts, uint32_t slot,
			     uint32_t rate)
{
	uint16_t level = mean_level(loads, slot, rate);

	if (rate != PM_RATE_RCV)
		return level;
	level -= mean_level(loads, sender_of(facts, slot, loads->slots), PM_RATE_XMIT);
	return (uint16_t)zigzag((uint64_t)(int16_t)level);
}

bool loads_encode(const struct loads *loads, const struct facts *facts, struct bytes *block)
{
	uint32_t slots = loads->slots;
	uint16_t *levels = calloc((size_t)slots + 1, sizeof(*levels));
	struct packer packer;

	packer_begin(&packer, Z_RLE);
	packer.failed |= !levels;
	for (uint32_t rate = 0; levels && rate < PM_RATES; rate++) {
		for (uint32_t slot = 0; slot < slots; slot++)
			levels[slot] = facts ? sample_level(loads, facts, slot, rate) :
					       mean_level(loads, slot, rate);
		pack_plane(&packer, levels, slots);
		if (facts)
			continue;
		/* A summary also has how far each peak is above its mean. */
		for (uint32_t slot = 0; slot < slots; slot++)
			levels[slot] = (uint16_t)(level_of(loads->of[slot][rate].peak,
							   fraction_bits_of[rate]) -
						  levels[slot]);
		pack_plane(&packer, levels, slots);
	}
	free(levels);
	return packer_end(&packer, block);
}

/* A block from before the fabric grew has fewer slots. */
static bool count_slots(const struct loads *loads, const struct unpacker *block, uint32_t planes,
			uint32_t *slots)
{
	size_t slot_bytes = planes * sizeof(uint16_t);

	*slots = (uint32_t)(block->plain.size / slot_bytes);
	return block->plain.size % slot_bytes == 0 && *slots <= loads->slots;
}

bool loads_add_sample(struct loads *loads, const struct unpacker *block, const struct facts *facts,
		      float weight)
{
	uint32_t slots;

	if (!count_slots(loads, block, PM_RATES, &slots))
		return false;
	for (uint32_t slot = 0; slot < slots; slot++) {
		for (uint32_t rate = 0; rate < PM_RATES; rate++) {
			uint16_t level = level_at(block, slots, rate, slot);

			if (rate == PM_RATE_RCV)
				level = (uint16_t)(unzigzag(level) +
						   level_at(block, slots, PM_RATE_XMIT,
							    sender_of(facts, slot, slots)));

			float value = rate_of_level(level, fraction_bits_of[rate]);

			if (level != UNKNOWN_LEVEL)
				load_add(&loads->of[slot][rate], value, value, weight);
		}
	}
	return true;
}

bool loads_add_summary(struct loads *loads, const struct unpacker *block, float weight)
{
	uint32_t slots;

	if (!count_slots(loads, block, 2 * PM_RATES, &slots))
		return false;
	for (uint32_t slot = 0; slot < slots; slot++) {
		for (uint32_t rate = 0; rate < PM_RATES; rate++) {
			uint16_t mean = level_at(block, slots, 2 * rate, slot);
			uint16_t peak =
				(uint16_t)(mean + level_at(block, slots, 2 * rate + 1, slot));

			if (mean != UNKNOWN_LEVEL)
				load_add(&loads->of[slot][rate],
					 rate_of_level(mean, fraction_bits_of[rate]),
					 rate_of_level(peak, fraction_bits_of[rate]), weight);
		}
	}
	return true;
}
