/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "link.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "../clock.h"
#include "mad.h"

/* ibsim does not tell when an SM elsewhere changes our port. */
#define REFRESH_US 100000

/* A slow QP1 makes up for this much of our own lateness, which keeps its rate true. */
#define CATCH_UP_US 20000

/* Packets taken from a queue before the others have their turn. */
#define BATCH 64

#define PORT_SELECT 65

struct late_packet {
	STAILQ_ENTRY(late_packet) next;
	int64_t came_us;
	struct fake_hca_packet packet;
};

void link_init(struct link *link, const char *name, FILE *trace)
{
	*link = (struct link){ .adapter = -1, .trace = trace };
	snprintf(link->port.name, sizeof(link->port.name), "%s", name);
	STAILQ_INIT(&link->late);
}

static void tell_adapter(const struct link *link, unsigned long command, const void *argument)
{
	/* With no buffer posted, a real port drops the packet too. */
	if (link->adapter >= 0 && ioctl(link->adapter, command, argument) && errno != ENOBUFS)
		err(1, "the adapter refuses command %lu", _IOC_NR(command));
}

static void copy_port(struct link *link, unsigned long command)
{
	simulator_read_port(&link->simulator, &link->port);
	tell_adapter(link, command, &link->port);
	link->refresh_us = now_us() + REFRESH_US;
}

void link_plug(struct link *link)
{
	if (link->adapter >= 0)
		errx(1, "the adapter is plugged already");
	link->adapter = open("/dev/" FAKE_HCA_DEVICE, O_RDWR);
	if (link->adapter < 0)
		err(1, "/dev/" FAKE_HCA_DEVICE);
	copy_port(link, FAKE_HCA_PLUG);
}

void link_unplug(struct link *link)
{
	close(link->adapter);
	link->adapter = -1;
	simulator_set_sm(&link->simulator, false);
}

static void trace(const struct link *link, const struct fake_hca_packet *packet, bool lost)
{
	fprintf(link->trace, "%u %u %u %u %u %" PRIu64 " %u %d\n", MAD_FIELD(packet, mgmt_class),
		MAD_FIELD(packet, method), mad_attribute(packet), packet->remote_lid,
		packet->mad[PORT_SELECT], big_endian(&MAD_FIELD(packet, tid), 8),
		packet->pkey_index, lost);
}

/* ibsim checks no P_Key. Here every PMA is a limited member, which hears only a full one. */
static bool has_wrong_pkey(const struct link *link, const struct fake_hca_packet *packet)
{
	return mad_is_performance(packet) &&
	       (packet->pkey_index >= FAKE_HCA_PKEYS ||
		link->port.pkeys[packet->pkey_index] != FULL_DEFAULT_PKEY);
}

static void send_mad(struct link *link, const struct fake_hca_packet *packet)
{
	bool lost = has_wrong_pkey(link, packet) || faults_lose_sent(&link->faults, packet);

	if (lost || mad_is_performance(packet))
		trace(link, packet, lost);
	if (!lost)
		simulator_send(&link->simulator, packet);
}

static bool send_next(struct link *link, unsigned long queue)
{
	struct fake_hca_packet packet = { 0 };

	if (link->adapter < 0 || ioctl(link->adapter, queue, &packet))
		return false;
	if (packet.kind == FAKE_HCA_MAD) {
		send_mad(link, &packet);
	} else {
		simulator_set_sm(&link->simulator, packet.kind == FAKE_HCA_SM_STARTED);
		copy_port(link, FAKE_HCA_UPDATE);
	}
	return true;
}

static bool qp1_is_free(const struct link *link, int64_t now)
{
	return !link->faults.qp1_stalled && (!link->faults.qp1_rate || link->qp1_free_us <= now);
}

static void send_all(struct link *link)
{
	int64_t now = now_us();

	for (int i = 0; i < BATCH && send_next(link, FAKE_HCA_TAKE_QP0); i++)
		continue;
	for (int i = 0; i < BATCH && qp1_is_free(link, now) && send_next(link, FAKE_HCA_TAKE_QP1);
	     i++)
		if (link->faults.qp1_rate)
			link->qp1_free_us = MAX(link->qp1_free_us, now - CATCH_UP_US) +
					    1000000 / link->faults.qp1_rate;
}

/* Its sender sleeps in the kernel, so there must be an answer even if ibsim has none. */
static void answer_local(struct link *link, struct fake_hca_packet *packet, bool lost)
{
	uint8_t *status = &MAD_FIELD(packet, status);

	if (lost) {
		MAD_FIELD(packet, method) = UMAD_METHOD_GET_RESP;
		status[0] = UMAD_SMP_DIRECTION >> 8;
		status[1] = UMAD_STATUS_ATTR_NOT_SUPPORTED;
	}
	copy_port(link, FAKE_HCA_UPDATE); /* it may have been a Set */
	tell_adapter(link, FAKE_HCA_ANSWER, packet);
}

static void hold_back(struct link *link, const struct fake_hca_packet *packet)
{
	struct late_packet *late = malloc(sizeof(*late));

	if (!late)
		err(1, "cannot delay a packet");
	late->came_us = now_us();
	late->packet = *packet;
	STAILQ_INSERT_TAIL(&link->late, late, next);
}

/* By the delay that is in force now, so ending it releases every packet. */
static int64_t due_us(const struct link *link, const struct late_packet *late)
{
	return late->came_us + link->faults.delay_ms * 1000;
}

static void deliver(struct link *link, const struct fake_hca_packet *packet)
{
	link->replies += mad_is_performance(packet);
	tell_adapter(link, FAKE_HCA_RECEIVE, packet);
}

static void receive(struct link *link, struct fake_hca_packet *packet)
{
	struct arrival arrival = faults_on_arrival(&link->faults, packet);

	for (uint16_t i = 0; i < FAKE_HCA_PKEYS; i++)
		if (link->port.pkeys[i] == FULL_DEFAULT_PKEY)
			packet->pkey_index = i;
	if (arrival.at_once)
		deliver(link, packet);
	if (arrival.late)
		hold_back(link, packet);
}

static void receive_all(struct link *link)
{
	struct fake_hca_packet packet;
	struct late_packet *late;
	bool lost;

	/* ibsim reports a loss at once. A wire does not, so the kernel is left to time out. */
	while (simulator_receive(&link->simulator, &packet, &lost)) {
		if (mad_is_local(&packet))
			answer_local(link, &packet, lost);
		else if (!lost)
			receive(link, &packet);
	}
	while ((late = STAILQ_FIRST(&link->late)) && due_us(link, late) <= now_us()) {
		STAILQ_REMOVE_HEAD(&link->late, next);
		deliver(link, &late->packet);
		free(late);
	}
}

int64_t link_watch(const struct link *link, struct pollfd fds[LINK_FDS])
{
	int64_t now = now_us(), wake_us = link->refresh_us;
	bool qp1_free = qp1_is_free(link, now);

	fds[0] = (struct pollfd){ .fd = link->simulator.data, .events = POLLIN };
	fds[1] = (struct pollfd){ .fd = link->adapter,
				  .events = qp1_free ? POLLIN | POLLPRI : POLLIN };
	if (!qp1_free && !link->faults.qp1_stalled)
		wake_us = MIN(wake_us, link->qp1_free_us);
	if (!STAILQ_EMPTY(&link->late))
		wake_us = MIN(wake_us, due_us(link, STAILQ_FIRST(&link->late)));
	return MAX(wake_us - now, 0);
}

void link_work(struct link *link)
{
	send_all(link);
	receive_all(link);
	if (now_us() >= link->refresh_us)
		copy_port(link, FAKE_HCA_UPDATE);
}
