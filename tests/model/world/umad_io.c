/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "umad_io.h"

#include <endian.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <string.h>
#include <time.h>

int64_t model_now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int model_umad_fail(int cause)
{
	errno = cause;
	return -cause;
}

struct model_mad *model_umad_request(struct model_wire *wire, int agent, void *umad, int timeout_ms,
				     int retries)
{
	const ib_mad_addr_t *address = umad_get_mad_addr(umad);
	struct model_mad *mad = model_wire_buffer(wire);

	mad->to = (struct pm_address){ .qp = be32toh(address->qpn),
				       .qkey = be32toh(address->qkey),
				       .lid = be16toh(address->lid),
				       .pkey_index = (uint16_t)umad_get_pkey(umad),
				       .sl = address->sl };
	mad->timeout_ms = (uint32_t)timeout_ms;
	mad->retries = (uint32_t)retries;
	mad->tag = (uint32_t)agent;
	memcpy(mad->request, umad_get_mad(umad), PM_MAD_SIZE);
	return mad;
}

struct model_mad *model_umad_peek(struct model_wire *wire)
{
	struct model_mad *mad = wire->queued ? model_wire_peek(wire, model_now_us()) : NULL;

	for (; mad && mad->stray; mad = model_wire_peek(wire, model_now_us()))
		model_wire_pop(wire);
	return mad;
}

int model_umad_take(struct model_wire *wire, struct model_mad *mad, void *umad, int *length)
{
	ib_user_mad_t *header = umad;

	*length = mad->length ? (int)mad->length : PM_MAD_HEADER_SIZE;
	memset(umad, 0, umad_size());
	header->agent_id = mad->tag;
	header->status = mad->length ? 0 : ETIMEDOUT;
	header->length = (uint32_t)(umad_size() + (size_t)*length);
	umad_set_addr(umad, mad->to.lid, (int)mad->to.qp, mad->to.sl, (int)mad->to.qkey);
	memcpy(umad_get_mad(umad), mad->length ? mad->reply : mad->request, (size_t)*length);
	model_wire_pop(wire);
	return (int)header->agent_id;
}
