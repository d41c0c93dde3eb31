/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The calls of libibumad that need a device. Those that only fill in buffers stay the real ones. */
#include <endian.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <stdlib.h>
#include <unistd.h>

#include "osmperfmgr/ib/link.h"
#include "stand.h"
#include "umad_io.h"

#define PORT_ID 4000
#define NAP_US 100

int umad_get_cas_names(char cas[][UMAD_CA_NAME_LEN], int max)
{
	(void)max;
	snprintf(cas[0], UMAD_CA_NAME_LEN, "model0");
	return !stand.unplugged;
}

int umad_get_ca_portguids(const char *ca_name, __be64 *portguids, int max)
{
	(void)ca_name, (void)max;
	portguids[0] = 0;
	portguids[1] = htobe64(STAND_PORT_GUID);
	return 2;
}

int umad_get_port(const char *ca_name, int portnum, umad_port_t *port)
{
	(void)ca_name, (void)portnum;
	*port = (umad_port_t){ .state = PM_LINK_ACTIVE,
			       .pkeys = stand.fabric.pkeys,
			       .pkeys_size = PM_ARRAY_SIZE(stand.fabric.pkeys) };
	return 0;
}

int umad_release_port(umad_port_t *port)
{
	(void)port;
	return 0;
}

int umad_open_port(const char *ca_name, int portnum)
{
	(void)ca_name, (void)portnum;
	pthread_mutex_lock(&stand.lock);
	/* Two at once would be two sweep threads. */
	if (stand.open_ports++)
		abort();
	pthread_mutex_unlock(&stand.lock);
	return PORT_ID;
}

int umad_close_port(int portid)
{
	(void)portid;
	pthread_mutex_lock(&stand.lock);
	stand.open_ports--;
	model_wire_close(&stand.wire);
	pthread_mutex_unlock(&stand.lock);
	return 0;
}

int umad_get_fd(int portid)
{
	(void)portid;
	return -1;
}

int umad_register(int portid, int mgmt_class, int mgmt_version, uint8_t rmpp_version,
		  long method_mask[16 / sizeof(long)])
{
	(void)portid, (void)mgmt_class, (void)mgmt_version, (void)rmpp_version, (void)method_mask;
	return 0;
}

int umad_unregister(int portid, int agentid)
{
	(void)portid, (void)agentid;
	return 0;
}

int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
	(void)portid, (void)length;
	pthread_mutex_lock(&stand.lock);

	struct model_mad *mad = model_umad_request(&stand.wire, agentid, umad, timeout_ms, retries);
	int result = model_wire_submit(&stand.wire, mad, model_now_us());

	if (!result)
		model_wire_launch(&stand.wire, mad->tid, true);
	pthread_mutex_unlock(&stand.lock);
	return result ? model_umad_fail(-result) : 0;
}

int umad_poll(int portid, int timeout_ms)
{
	int64_t until_us = model_now_us() + (int64_t)timeout_ms * 1000;

	(void)portid;
	for (;; usleep(NAP_US)) {
		pthread_mutex_lock(&stand.lock);

		bool ready = stand.unplugged || model_umad_peek(&stand.wire);

		pthread_mutex_unlock(&stand.lock);
		if (ready)
			return 0;
		if (model_now_us() >= until_us)
			return model_umad_fail(ETIMEDOUT);
	}
}

int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
	if (umad_poll(portid, timeout_ms))
		return model_umad_fail(timeout_ms ? ETIMEDOUT : EAGAIN);
	pthread_mutex_lock(&stand.lock);

	struct model_mad *mad = stand.unplugged ? NULL : model_umad_peek(&stand.wire);
	int agent = mad ? model_umad_take(&stand.wire, mad, umad, length) : -1;

	pthread_mutex_unlock(&stand.lock);
	return mad ? agent : model_umad_fail(EIO);
}
