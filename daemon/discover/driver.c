/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "driver.h"

#include <string.h>

#include "osmperfmgr/os/system.h"
#include "osmperfmgr/os/transport.h"

#define TICK_MS 20

/* Left for exit to close: on ibsim, a late reply to a closed port is a crash. */
static struct pm_transport *transport;

static bool send_all(struct window *window)
{
	struct window_send send;

	while (window_next(window, pm_mono_us(), &send)) {
		struct pm_request request = { .to.lid = send.lid, .timeout_ms = send.timeout_ms };

		memcpy(request.mad, send.mad, SMP_SIZE);
		if (pm_transport_send(transport, &request))
			continue;
		if (pm_transport_lost(transport))
			return false;
		window_lost(window, send.mad);
	}
	return true;
}

static bool receive_all(struct window *window)
{
	struct pm_arrival arrivals[WINDOW_MAX];
	uint32_t count = pm_transport_receive(transport, arrivals, window->size, TICK_MS);

	for (uint32_t i = 0; i < count; i++) {
		if (arrivals[i].kind == PM_ARRIVED_REPLY)
			window_reply(window, arrivals[i].mad, arrivals[i].length);
		else
			window_lost(window, arrivals[i].mad);
	}
	return !pm_transport_lost(transport);
}

bool driver_run(const struct driver *driver, struct window *window)
{
	struct pm_device device;
	struct pm_error error;
	uint64_t reported = 0;
	int64_t tick_us = 0;

	if (pm_device_find_for_smps(&device, driver->port_guid, &error))
		transport = pm_transport_open(&device, driver->smp_class, &error);
	while (transport && send_all(window)) {
		if (!window->busy)
			return true;
		if (!receive_all(window))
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
