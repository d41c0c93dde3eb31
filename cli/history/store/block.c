/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "block.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH_BYTES sizeof(uint32_t)

/* Each part gets its own Huffman table, of about 60 bytes, so shorter ones are not cut off. */
#define SHORTEST_PART 512

/* The most that deflate can achieve. */
#define BEST_RATIO 1032

static bool make_room(struct bytes *bytes, size_t more)
{
	if (bytes->size + more <= bytes->room)
		return true;

	size_t room = PM_MAX(bytes->size + more, 2 * bytes->room);
	uint8_t *larger = realloc(bytes->data, room);

	if (larger) {
		bytes->data = larger;
		bytes->room = room;
	}
	return larger;
}

void packer_begin(struct packer *packer, int strategy)
{
	*packer = (struct packer){ .block.size = LENGTH_BYTES };
	packer->failed = deflateInit2(&packer->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS,
				      MAX_MEM_LEVEL, strategy) != Z_OK;
}

void pack_byte(struct packer *packer, uint8_t byte)
{
	if (make_room(&packer->part, 1))
		packer->part.data[packer->part.size++] = byte;
	else
		packer->failed = true;
}

void pack_number(struct packer *packer, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		pack_byte(packer, (uint8_t)(number | 0x80));
	pack_byte(packer, (uint8_t)number);
}

static void deflate_part(struct packer *packer, int flush)
{
	z_stream *stream = &packer->stream;
	struct bytes *block = &packer->block;

	stream->next_in = packer->part.data;
	stream->avail_in = (uInt)packer->part.size;
	packer->part.size = 0;
	do {
		packer->failed |= !make_room(block, stream->avail_in + SHORTEST_PART);
		if (packer->failed)
			return;
		stream->next_out = block->data + block->size;
		stream->avail_out = (uInt)(block->room - block->size);
		deflate(stream, flush);
		block->size = block->room - stream->avail_out;
	} while (!stream->avail_out);
}

void packer_cut(struct packer *packer)
{
	if (packer->part.size >= SHORTEST_PART)
		deflate_part(packer, Z_BLOCK);
}

bool packer_end(struct packer *packer, struct bytes *block)
{
	deflate_part(packer, Z_FINISH);

	uint32_t length = htole32((uint32_t)packer->stream.total_in);

	deflateEnd(&packer->stream);
	free(packer->part.data);
	*block = packer->block;
	if (!packer->failed)
		memcpy(block->data, &length, LENGTH_BYTES);
	return !packer->failed;
}

bool block_pack(struct bytes *block, const uint8_t *plain, size_t size)
{
	uint32_t length = htole32((uint32_t)size);
	uLongf packed = compressBound(size);

	*block = (struct bytes){ 0 };
	if (!make_room(block, LENGTH_BYTES + packed) ||
	    compress(block->data + LENGTH_BYTES, &packed, plain, size) != Z_OK)
		return false;
	memcpy(block->data, &length, LENGTH_BYTES);
	block->size = LENGTH_BYTES + packed;
	return true;
}

bool unpacker_begin(struct unpacker *unpacker, const uint8_t *block, size_t size)
{
	uint32_t length;

	unpacker->plain.size = unpacker->at = 0;
	unpacker->failed = true;
	if (size < LENGTH_BYTES)
		return false;
	memcpy(&length, block, LENGTH_BYTES);
	length = le32toh(length);

	uLongf got = length;

	if (length / BEST_RATIO > size || !make_room(&unpacker->plain, (size_t)length + 1) ||
	    uncompress(unpacker->plain.data, &got, block + LENGTH_BYTES, size - LENGTH_BYTES) !=
		    Z_OK ||
	    got != length)
		return false;
	unpacker->plain.size = length;
	unpacker->failed = false;
	return true;
}
