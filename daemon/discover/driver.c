/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "driver.h"

#include <errno.h>
#include <infiniband/umad.h>
#include <string.h>

#include "osmperfmgr/os/system.h"
#include "osmperfmgr/os/transport.h"

#define TICK_MS 20

struct agent {
	int port, id;
	/* The header is at most this large, whichever ABI the kernel has. */
	_Alignas(uint64_t) uint8_t umad[sizeof(ib_user_mad_t) + SMP_SIZE];
};

static bool send_all(struct agent *agent, struct window *window)
{
	struct window_send send;

	while (window_next(window, pm_mono_us(), &send)) {
		memset(agent->umad, 0, sizeof(ib_user_mad_t));
		umad_set_addr(agent->umad, send.lid, 0, 0, 0);
		memcpy(umad_get_mad(agent->umad), send.mad, SMP_SIZE);
		errno = 0;
		if (umad_send(agent->port, agent->id, agent->umad, SMP_SIZE, (int)send.timeout_ms,
			      0) >= 0)
			continue;
		if (errno == EIO || errno == ENODEV)
			return false;
		window_lost(window, send.mad);
	}
	return true;
}

static bool receive_all(struct agent *agent, struct window *window)
{
	int result = umad_poll(agent->port, TICK_MS);

	for (uint32_t tries = 0; result >= 0 && tries < window->size; tries++) {
		int length = SMP_SIZE;

		result = umad_recv(agent->port, agent->umad, &length, 0);
		if (result < 0 || length < SMP_HEADER_SIZE)
			continue;
		if (umad_status(agent->umad))
			window_lost(window, umad_get_mad(agent->umad));
		else
			window_reply(window, umad_get_mad(agent->umad), (uint32_t)length);
	}
	return result >= 0 || result == -EAGAIN || result == -ETIMEDOUT || result == -EINTR;
}

/* The port is left for exit to close: on ibsim, a late reply to a closed port is a crash. */
bool driver_run(const struct driver *driver, struct window *window)
{
	struct pm_device device;
	struct pm_error error;
	struct agent agent;
	uint64_t reported = 0;
	int64_t tick_us = 0;

	if (!pm_device_find_for_smps(&device, driver->port_guid, &error))
		return false;
	agent.port = umad_open_port(device.name, device.port);
	if (agent.port < 0)
		return false;
	/* With no method mask we get only replies to our requests, and no SMP meant for the SM. */
	agent.id = umad_register(agent.port, driver->smp_class, SMP_CLASS_VERSION, 0, NULL);
	if (agent.id < 0)
		return false;
	while (send_all(&agent, window)) {
		if (!window->busy)
			return true;
		if (!receive_all(&agent, window))
			break;

		int64_t now_us = pm_mono_us();

		if (now_us < tick_us)
			continue;
		tick_us = now_us + TICK_MS * INT64_C(1000);
		window_expire(window, now_us);
		if (reported != window->finished && !driver->progress(driver->out))
			break;
		reported = window->finished;
	}
	return false;
}
