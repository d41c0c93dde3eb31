/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "job.h"

#include <stdlib.h>

#include "osmperfmgr/os/system.h"
#include "reader.h"

#define TICK_MS 20

/* Left for exit to close: on ibsim, a late reply to a closed port is a crash. */
static struct pm_transport *transport;

static void write_answer(void *out, const struct pm_register_answer *answer)
{
	fwrite(answer, sizeof(*answer), 1, out);
	fflush(out);
}

/* That of the default partition, as a full member if we are one. */
static uint16_t pkey_index(const struct pm_device *device)
{
	struct pm_local_port port;
	uint16_t index = 0;

	if (!pm_device_read(device, &port))
		return 0;
	for (uint16_t i = 0; i < port.pkey_count && port.pkeys[index] != PM_DEFAULT_PKEY; i++)
		if ((port.pkeys[i] | 0x8000) == PM_DEFAULT_PKEY)
			index = i;
	free(port.pkeys);
	return index;
}

static bool exchange_all(struct reader *reader, uint16_t pkey)
{
	struct pm_arrival arrivals[NODES_AT_ONCE];
	struct pm_request request;

	while (!pm_transport_lost(transport)) {
		/* One that cannot be sent is lost at its deadline. */
		while (reader_next(reader, pm_mono_us(), &request)) {
			request.to.pkey_index = pkey;
			pm_transport_send(transport, &request);
		}
		if (reader_is_done(reader))
			return true;

		uint32_t count = pm_transport_receive(transport, arrivals, NODES_AT_ONCE, TICK_MS);

		for (uint32_t i = 0; i < count; i++)
			reader_take(reader, pm_mono_us(), &arrivals[i]);
	}
	return false;
}

enum pm_discovery_status read_registers(FILE *in, FILE *out)
{
	static struct pm_register_order order;
	static struct reader reader;
	struct pm_error error;

	/* Written even for bad input, so that a plugin of another version sees the mismatch. */
	fwrite(&(uint32_t){ PM_REGISTERS_MAGIC }, sizeof(uint32_t), 1, out);
	if (fread(&order, sizeof(order), 1, in) != 1 || order.magic != PM_REGISTERS_MAGIC ||
	    order.count > PM_MOST_TARGETS)
		return PM_DISCOVERY_FAILED;
	order.device.name[sizeof(order.device.name) - 1] = '\0';
	transport = pm_transport_open(&order.device, PM_VENDOR_CLASS, &error);
	reader.order = &order;
	reader.until_us = pm_in_ms(order.time_ms);
	reader.deliver = write_answer;
	reader.context = out;
	if (!transport || !exchange_all(&reader, pkey_index(&order.device)))
		return PM_DISCOVERY_NO_PORT;
	write_answer(out, &(struct pm_register_answer){ .target = PM_NO_TARGET });
	return PM_DISCOVERY_DONE;
}
