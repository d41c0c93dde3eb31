/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Hands NVIDIA's vendor MADs to tests/support/harness/nvidia.py, at the socket $OSMPERF_NVIDIA.
 * Each also goes to a LID that nobody has, so that ibsim returns it and wakes the receiver.
 */
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "preload.h"

enum { MAD_SIZE = 256, TID_LOW = 12, NOBODY = 0xbfff };

struct message {
	char kind; /* 'S' when it is sent, and 'R' when its reply is due */
	char program[15];
	uint16_t lid, retries;
	uint8_t mad[MAD_SIZE];
};

/* By the last byte of the TID. One thread of a program sends these. */
static struct message held[256];

static bool is_vendors(const uint8_t *mad)
{
	/* ExtendedPortInfo, 0xff90, is ibsim's to answer. */
	return mad[1] == 0x0a || (mad[1] == 0x01 && mad[16] == 0xff && mad[17] != 0x90);
}

/* Returns the size of the answer. */
static ssize_t tell(const struct message *message, uint8_t answer[MAD_SIZE])
{
	static int channel = -1;
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	if (channel < 0) {
		snprintf(address.sun_path, sizeof(address.sun_path), "%s",
			 getenv("OSMPERF_NVIDIA"));
		channel = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
		if (connect(channel, (struct sockaddr *)&address, sizeof(address)))
			err(EXIT_FAILURE, "%s", address.sun_path);
	}
	send(channel, message, sizeof(*message), MSG_NOSIGNAL);
	return recv(channel, answer, MAD_SIZE, 0);
}

EXPORTED int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
	const uint8_t *mad = umad_get_mad(umad);

	if (!is_vendors(mad))
		return REAL(umad_send)(portid, agentid, umad, length, timeout_ms, retries);

	struct message *message = &held[mad[TID_LOW + 3]];
	ib_mad_addr_t *to = umad_get_mad_addr(umad);

	*message = (struct message){ .kind = 'S',
				     .lid = be16toh(to->lid),
				     .retries = (uint16_t)retries };
	snprintf(message->program, sizeof(message->program), "%s", program_invocation_short_name);
	memcpy(message->mad, mad, MAD_SIZE);
	tell(message, (uint8_t[MAD_SIZE]){ 0 });
	to->lid = htobe16(NOBODY);

	int result = REAL(umad_send)(portid, agentid, umad, length, timeout_ms, retries);

	to->lid = htobe16(message->lid);
	return result;
}

EXPORTED int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
	int agent = REAL(umad_recv)(portid, umad, length, timeout_ms);
	uint8_t *mad = umad_get_mad(umad), answer[MAD_SIZE];

	if (agent < 0 || !is_vendors(mad))
		return agent;

	struct message *message = &held[mad[TID_LOW + 3]];

	message->kind = 'R';
	if (tell(message, answer) == MAD_SIZE) {
		memcpy(mad, answer, MAD_SIZE);
		*length = MAD_SIZE;
		((ib_user_mad_t *)umad)->status = 0;
	}
	return agent;
}
