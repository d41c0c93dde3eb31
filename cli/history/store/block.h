/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A block of the history: its length, and then a zlib stream. See docs/history.md. */
#ifndef CLI_HISTORY_BLOCK_H
#define CLI_HISTORY_BLOCK_H

#include <zlib.h>

#include "osmperfmgr/util/base.h"

/* All zeros is an empty one. "data" is to be freed. */
struct bytes {
	uint8_t *data;
	size_t size, room;
};

struct packer {
	struct bytes part, block;
	z_stream stream;
	bool failed;
};

/* "strategy" is zlib's. */
void packer_begin(struct packer *packer, int strategy);
void pack_byte(struct packer *packer, uint8_t byte);
void pack_number(struct packer *packer, uint64_t number);

/* Ends a part: the bytes that follow are of another kind, and compress better on their own. */
void packer_cut(struct packer *packer);

/* False if memory ran short. */
bool packer_end(struct packer *packer, struct bytes *block);

/* The same for bytes that are all at hand. */
bool block_pack(struct bytes *block, const uint8_t *plain, size_t size);

struct unpacker {
	struct bytes plain; /* kept from block to block */
	size_t at;
	bool failed;
};

/* Any bytes at all may come here. False if they are no block. */
bool unpacker_begin(struct unpacker *unpacker, const uint8_t *block, size_t size);

static inline uint64_t unpack_number(struct unpacker *unpacker)
{
	uint64_t number = 0;

	for (uint32_t shift = 0; shift < 64 && unpacker->at < unpacker->plain.size; shift += 7) {
		uint8_t byte = unpacker->plain.data[unpacker->at++];

		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	unpacker->failed = true;
	return 0;
}

/* A difference modulo 2^64 as a small number: 0, -1, 1, -2 become 0, 1, 2, 3. */
static inline uint64_t zigzag(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t unzigzag(uint64_t number)
{
	return number >> 1 ^ -(number & 1);
}

#endif
