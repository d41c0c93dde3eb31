/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Asks the SA for its ClassPortInfo ten times a second, until standard input ends. No query waits
 * for the one before, and none is repeated. Prints "ready", and then a line for each query: the
 * microseconds that its answer took, or "unanswered".
 */
#include <endian.h>
#include <err.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sa.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"

#define INTERVAL_US 100000
#define TIMEOUT_MS 10000

struct client {
	int port, agent;
	uint16_t sm_lid;
	uint32_t outstanding;
	void *umad;
};

static void open_client(struct client *client, const char *adapter)
{
	umad_port_t port;

	*client = (struct client){ .port = umad_open_port(adapter, 1) };
	if (client->port < 0 || umad_get_port(adapter, 1, &port) < 0)
		errx(1, "cannot open %s", adapter);
	client->sm_lid = (uint16_t)port.sm_lid;
	umad_release_port(&port);
	client->agent =
		umad_register(client->port, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, 0, NULL);
	client->umad = malloc(umad_size() + sizeof(struct umad_packet));
	if (client->agent < 0 || !client->umad)
		errx(1, "cannot register on %s", adapter);
}

/* Our half of the TID is the time of asking. */
static void ask(struct client *client)
{
	struct umad_hdr *header = umad_get_mad(client->umad);

	memset(client->umad, 0, umad_size() + sizeof(struct umad_packet));
	*header = (struct umad_hdr){ .base_version = UMAD_BASE_VERSION,
				     .mgmt_class = UMAD_CLASS_SUBN_ADM,
				     .class_version = UMAD_SA_CLASS_VERSION,
				     .method = UMAD_METHOD_GET,
				     .tid = htobe64((uint32_t)now_us()),
				     .attr_id = htobe16(UMAD_ATTR_CLASS_PORT_INFO) };
	umad_set_addr(client->umad, client->sm_lid, 1, 0, (int)UMAD_QKEY);
	if (umad_send(client->port, client->agent, client->umad, sizeof(struct umad_packet),
		      TIMEOUT_MS, 0) < 0)
		err(1, "cannot send");
	client->outstanding++;
}

static void hear(struct client *client)
{
	const struct umad_hdr *header = umad_get_mad(client->umad);
	int size = sizeof(struct umad_packet);

	if (umad_recv(client->port, client->umad, &size, -1) < 0)
		err(1, "cannot receive");
	client->outstanding--;
	if (umad_status(client->umad) || header->status)
		puts("unanswered");
	else
		printf("%" PRIu32 "\n", (uint32_t)now_us() - (uint32_t)be64toh(header->tid));
}

int main(int argc, char **argv)
{
	struct client client;

	if (argc != 2)
		errx(2, "usage: sa-client ADAPTER");
	open_client(&client, argv[1]);
	puts("ready");
	fflush(stdout);

	struct pollfd fds[] = { { .fd = fileno(stdin), .events = POLLIN },
				{ .fd = umad_get_fd(client.port), .events = POLLIN } };

	for (int64_t next_us = now_us(); !fds[0].revents;) {
		int64_t wait_us = next_us - now_us();

		if (wait_us <= 0) {
			ask(&client);
			next_us += INTERVAL_US;
		} else if (poll(fds, 2, (int)(wait_us / 1000 + 1)) > 0 && fds[1].revents) {
			hear(&client);
		}
	}
	while (client.outstanding)
		hear(&client);
	free(client.umad);
	return umad_close_port(client.port) < 0;
}
