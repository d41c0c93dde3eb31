/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "facts.h"

#include <stdlib.h>
#include <string.h>

void fact_set(struct facts *facts, uint32_t fact, uint32_t slot, uint64_t value)
{
	if (!facts->column[fact] && value) {
		facts->column[fact] = calloc(facts->slots, sizeof(uint64_t));
		facts->failed |= !facts->column[fact];
	}
	if (facts->column[fact])
		facts->column[fact][slot] = value;
}

bool facts_widen(struct facts *facts, uint32_t slots)
{
	if (slots <= facts->slots)
		return true;
	for (uint32_t fact = 0; fact < FACTS; fact++) {
		if (!facts->column[fact])
			continue;

		uint64_t *wider = reallocarray(facts->column[fact], slots, sizeof(*wider));

		facts->failed |= !wider;
		if (!wider)
			return false;
		memset(wider + facts->slots, 0, (slots - facts->slots) * sizeof(*wider));
		facts->column[fact] = wider;
	}
	facts->slots = slots;
	return true;
}

static void clear_column(struct facts *facts, uint32_t fact)
{
	free(facts->column[fact]);
	facts->column[fact] = NULL;
}

void facts_clear(struct facts *facts)
{
	for (uint32_t fact = 0; fact < FACTS; fact++)
		clear_column(facts, fact);
	facts->failed = false;
}

static void apply(struct facts *facts, uint32_t fact, uint32_t slot, uint64_t value)
{
	if (fact_is_growth(fact)) {
		fact += FACT_TOTAL - FACT_GROWTH;
		value += fact_of(facts, fact, slot);
	}
	fact_set(facts, fact, slot, value);
}

/* A value is stored as its difference from this: the old value, or if none the previous slot's. */
static uint64_t guess(const struct facts *facts, uint32_t fact, uint32_t slot, uint64_t neighbour)
{
	uint64_t old = fact_of(facts, fact, slot);

	return old || fact_is_growth(fact) ? old : neighbour;
}

static void encode_column(struct packer *packer, struct facts *stored, const struct facts *now,
			  uint32_t fact, uint32_t *changed)
{
	uint32_t count = 0;
	uint64_t neighbour = 0;

	for (uint32_t slot = 0; slot < now->slots; slot++)
		if (fact_of(now, fact, slot) != fact_of(stored, fact, slot))
			changed[count++] = slot;
	if (!count)
		return;
	pack_number(packer, fact);
	pack_number(packer, count);
	for (uint32_t i = 0; i < count; i++)
		pack_number(packer, changed[i] - (i ? changed[i - 1] + 1 : 0));
	packer_cut(packer);
	for (uint32_t i = 0; i < count; i++) {
		uint64_t value = fact_of(now, fact, changed[i]);

		pack_number(packer, zigzag(value - guess(stored, fact, changed[i], neighbour)));
		apply(stored, fact, changed[i], value);
		neighbour = value;
	}
	packer_cut(packer);
}

bool facts_encode(struct facts *stored, struct facts *now, struct bytes *block)
{
	uint32_t *changed = reallocarray(NULL, (size_t)now->slots + 1, sizeof(*changed));
	bool has_room = changed && facts_widen(stored, now->slots);
	struct packer packer;

	packer_begin(&packer, Z_FILTERED);
	for (uint32_t fact = 0; has_room && fact < FACTS; fact++) {
		if (now->column[fact] || stored->column[fact])
			encode_column(&packer, stored, now, fact, changed);
		if (fact_is_growth(fact))
			clear_column(now, fact);
	}
	free(changed);
	return packer_end(&packer, block) && has_room && !stored->failed && !now->failed;
}

static bool decode_column(struct facts *facts, struct unpacker *block,
			  const struct fact_observer *observer)
{
	uint64_t fact = unpack_number(block), count = unpack_number(block);
	uint64_t next = 0, value = 0;
	struct unpacker slots = *block;

	if (fact >= FACTS || count > facts->slots)
		return false;
	for (uint64_t i = 0; i < count; i++)
		unpack_number(block);
	for (uint64_t i = 0; i < count && !block->failed; i++) {
		uint64_t skipped = unpack_number(&slots);

		if (skipped >= facts->slots - next)
			return false;

		uint32_t slot = (uint32_t)(next + skipped);

		value = guess(facts, (uint32_t)fact, slot, value) + unzigzag(unpack_number(block));
		apply(facts, (uint32_t)fact, slot, value);
		if (observer)
			observer->changed(observer->context, (uint32_t)fact, slot, value);
		next = slot + 1;
	}
	return !block->failed;
}

bool facts_decode(struct facts *facts, struct unpacker *block, const struct fact_observer *observer)
{
	while (block->at < block->plain.size)
		if (!decode_column(facts, block, observer))
			return false;
	return true;
}

void facts_each(const struct facts *facts, const struct fact_observer *observer)
{
	for (uint32_t fact = 0; fact < FACTS; fact++)
		for (uint32_t slot = 0; facts->column[fact] && slot < facts->slots; slot++)
			if (facts->column[fact][slot])
				observer->changed(observer->context, fact, slot,
						  facts->column[fact][slot]);
}
