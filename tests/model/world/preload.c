/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The model as a library, preloaded in front of ibsim's. Each performance request still makes the
 * round trip through ibsim, which keeps its cost, shows whether there is a route and wakes whoever
 * is receiving. What the caller gets, and when, is then up to the model. Other classes pass by.
 */
#include <dlfcn.h>
#include <errno.h>
#include <infiniband/mad.h>
#include <infiniband/umad.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "steering.h"
#include "umad_io.h"

#define EXPORT __attribute__((visibility("default")))
#define MOST_PORTS 16
#define UMAD_ROOM (sizeof(ib_user_mad_t) + PM_MAD_SIZE)

/* ibsim's waits are in whole milliseconds. Shorter ones are slept, in slices of this. */
#define NAP_US 100
#define DRAIN_PATIENCE_MS 1000

/* What a request or its reply adds to a port's traffic. */
#define MAD_WORDS 72

struct port {
	int id;
	bool open;
	bool shared; /* with other classes: opensm's own, which is never unplugged */
	bool dead;
	uint32_t removals; /* of the adapter, before this was opened */
	uint32_t in_ibsim;
	struct model_wire wire;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct model_steering *steering;
static struct port ports[MOST_PORTS];

static __typeof__(umad_open_port) *real_open_port;
static __typeof__(umad_close_port) *real_close_port;
static __typeof__(umad_register) *real_register;
static __typeof__(umad_unregister) *real_unregister;
static __typeof__(umad_send) *real_send;
static __typeof__(umad_recv) *real_recv;
static __typeof__(umad_poll) *real_poll;
static __typeof__(umad_get_port) *real_get_port;

__attribute__((constructor)) static void find_libibumad(void)
{
	real_open_port = dlsym(RTLD_NEXT, "umad_open_port");
	real_close_port = dlsym(RTLD_NEXT, "umad_close_port");
	real_register = dlsym(RTLD_NEXT, "umad_register");
	real_unregister = dlsym(RTLD_NEXT, "umad_unregister");
	real_send = dlsym(RTLD_NEXT, "umad_send");
	real_recv = dlsym(RTLD_NEXT, "umad_recv");
	real_poll = dlsym(RTLD_NEXT, "umad_poll");
	real_get_port = dlsym(RTLD_NEXT, "umad_get_port");
}

static void lock(void)
{
	pthread_mutex_lock(&mutex);
	steering = model_steer();
}

static void unlock(void)
{
	pthread_mutex_unlock(&mutex);
}

static struct port *lock_port(int id)
{
	lock();
	for (struct port *port = ports; port < ports + MOST_PORTS; port++) {
		if (port->open && port->id == id) {
			port->dead |= steering->removals != port->removals && !port->shared;
			return port;
		}
	}
	abort();
}

static bool is_performance(void *umad)
{
	return ((uint8_t *)umad_get_mad(umad))[1] == IB_PERFORMANCE_CLASS;
}

EXPORT int umad_open_port(const char *ca_name, int portnum)
{
	struct port *port = ports;

	lock();
	steering->board->opens++;

	int id = steering->unplugged ? model_umad_fail(ENODEV) : real_open_port(ca_name, portnum);

	while (port->open)
		if (++port == ports + MOST_PORTS)
			abort();
	port->id = id;
	port->open = id >= 0;
	port->shared = port->dead = false;
	port->removals = steering->removals;
	port->wire.subnet = &steering->subnet;
	unlock();
	return id;
}

EXPORT int umad_get_port(const char *ca_name, int portnum, umad_port_t *port)
{
	int result = real_get_port(ca_name, portnum, port);

	lock();
	if (!result && steering->port_state) {
		snprintf(port->ca_name, sizeof(port->ca_name), "model0");
		port->state = steering->port_state;
		port->pkeys_size = PM_ARRAY_SIZE(steering->pkeys);
		free(port->pkeys);
		port->pkeys = malloc(sizeof(steering->pkeys));
		if (!port->pkeys)
			abort();
		memcpy(port->pkeys, steering->pkeys, sizeof(steering->pkeys));
	}
	unlock();
	return result;
}

EXPORT int umad_register(int portid, int mgmt_class, int mgmt_version, uint8_t rmpp_version,
			 long method_mask[16 / sizeof(long)])
{
	lock_port(portid)->shared |= mgmt_class != IB_PERFORMANCE_CLASS;
	unlock();
	return real_register(portid, mgmt_class, mgmt_version, rmpp_version, method_mask);
}

static void record_request(struct model_mad *mad)
{
	struct model_board *board = steering->board;
	struct model_node *node = mad->node;

	board->mads++;
	if (model_mad_method(mad->request) == MODEL_SET)
		board->sets++;
	if (mad->to.qp != PM_DEFAULT_QP)
		board->redirected++;
	if (!node)
		return;
	if (node->tally.at_once > board->most_at_one_node)
		board->most_at_one_node = node->tally.at_once;

	uint32_t number = model_mad_port(mad->request);

	model_count(node, number, PM_XMIT_DATA, MAD_WORDS);
	model_count(node, number, PM_RCV_DATA, MAD_WORDS);
	model_count(node, number, PM_XMIT_PKTS, 1);
	model_count(node, number, PM_RCV_PKTS, 1);
}

EXPORT int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
	if (!is_performance(umad))
		return real_send(portid, agentid, umad, length, timeout_ms, retries);

	struct port *port = lock_port(portid);

	if (port->dead) {
		steering->board->dead_calls++;
		unlock();
		return model_umad_fail(EIO);
	}

	struct model_mad *mad = model_umad_request(&port->wire, agentid, umad, timeout_ms, retries);
	int result = model_wire_submit(&port->wire, mad, model_now_us());

	if (!result) {
		record_request(mad);
		port->in_ibsim++;
	}
	unlock();
	if (result)
		return model_umad_fail(-result);

	/* ibsim knows no redirects, and would drop a request for FEC counters. */
	_Alignas(ib_user_mad_t) uint8_t copy[UMAD_ROOM];

	memcpy(copy, umad, umad_size() + PM_MAD_SIZE);
	umad_get_mad_addr(copy)->qpn = htobe32(PM_DEFAULT_QP);
	if (model_mad_attribute(umad_get_mad(copy)) == IB_GSI_PORT_EXT_SPEEDS_COUNTERS)
		mad_set_field(umad_get_mad(copy), 0, IB_MAD_ATTRID_F, IB_GSI_PORT_COUNTERS);
	return real_send(portid, agentid, copy, length, timeout_ms, retries);
}

static void back_from_ibsim(struct port *port, void *umad)
{
	port->in_ibsim -= model_wire_launch(&port->wire, model_mad_tid(umad_get_mad(umad)),
					    !umad_status(umad));
}

static int receive_for(int portid, void *umad, int *length, int64_t wait_us)
{
	int room = *length;
	int agent = real_recv(portid, umad, length, (int)PM_MIN(wait_us / 1000, INT32_MAX));

	if (agent < 0 && errno != ENOSPC) {
		*length = room;
		if (wait_us > 0 && wait_us < 1000)
			usleep((useconds_t)PM_MIN(wait_us, NAP_US));
	}
	return agent;
}

/*
 * umad_recv(), which leaves the outcome on the wire unless it is to "take" it. No thread that is
 * cancelled in here holds the mutex.
 */
static int await(int portid, void *umad, int *length, int timeout_ms, bool take)
{
	int64_t until_us = timeout_ms < 0 ? INT64_MAX : 0;
	struct port *port = lock_port(portid);
	int room = *length;

	if (timeout_ms > 0)
		until_us = model_now_us() + (int64_t)timeout_ms * 1000;
	for (bool expired = false;;) {
		struct model_mad *mad = model_umad_peek(&port->wire);
		int64_t next_us = PM_MIN(until_us, model_wire_due(&port->wire));
		bool dead = port->dead;
		int agent = 0;

		if (dead)
			steering->board->dead_calls++;
		else if (mad && take)
			agent = model_umad_take(&port->wire, mad, umad, length);
		if (!dead && mad && take && umad_status(umad))
			steering->board->timeouts++;
		unlock();
		if (dead || mad)
			return dead && take ? model_umad_fail(EIO) : agent;
		if (expired)
			return model_umad_fail(timeout_ms || !take ? ETIMEDOUT : EAGAIN);

		int64_t wait_us = next_us ? PM_MAX(next_us - model_now_us(), 0) : 0;

		agent = receive_for(portid, umad, length, wait_us);
		if (agent >= 0 ? !is_performance(umad) : errno == ENOSPC)
			return agent;
		*length = room;
		port = lock_port(portid);
		if (agent >= 0)
			back_from_ibsim(port, umad);
		else
			expired = !until_us || model_now_us() >= until_us;
	}
}

EXPORT int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
	return await(portid, umad, length, timeout_ms, true);
}

EXPORT int umad_poll(int portid, int timeout_ms)
{
	_Alignas(ib_user_mad_t) uint8_t umad[UMAD_ROOM];
	int length = PM_MAD_SIZE;
	bool shared = lock_port(portid)->shared;

	unlock();
	return shared ? real_poll(portid, timeout_ms) :
			await(portid, umad, &length, timeout_ms, false);
}

/* ibsim's library crashes on a reply for an agent that has gone; the kernel would drop it. */
static void drain(int portid)
{
	_Alignas(ib_user_mad_t) uint8_t umad[UMAD_ROOM];
	struct port *port = lock_port(portid);
	uint32_t left = port->shared ? 0 : port->in_ibsim;

	port->in_ibsim -= left;
	unlock();
	for (int length = PM_MAD_SIZE; left; left--, length = PM_MAD_SIZE)
		if (real_recv(portid, umad, &length, DRAIN_PATIENCE_MS) < 0)
			break;
}

EXPORT int umad_unregister(int portid, int agentid)
{
	drain(portid);
	return real_unregister(portid, agentid);
}

EXPORT int umad_close_port(int portid)
{
	drain(portid);

	struct port *port = lock_port(portid);

	model_wire_close(&port->wire);
	port->in_ibsim = 0;
	port->open = false;
	unlock();
	return real_close_port(portid);
}
