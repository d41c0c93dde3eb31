/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/os/transport.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/umad.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/ib/link.h"
#include "osmperfmgr/util/text.h"
#include "osmperfmgr/util/trace.h"

#define MOST_DEVICES 128

/* In PortInfo's CapabilityMask. */
#define IS_SM_DISABLED PM_BIT(10)

struct pm_transport {
	struct pm_device device;
	int port, agent, lost;
	/* The header is at most this large, whichever ABI the kernel has. */
	_Alignas(uint64_t) uint8_t umad[sizeof(ib_user_mad_t) + PM_MAD_SIZE];
};

static bool parse_device(struct pm_device *device, const char *setting, struct pm_error *error)
{
	const char *colon = strchr(setting, ':');
	uint64_t port = 0;

	if (colon && (!pm_parse_number(colon + 1, &port) || port > UINT8_MAX))
		return pm_fail(error, "device \"%s\" is not NAME or NAME:PORT", setting);
	snprintf(device->name, sizeof(device->name), "%.*s", (int)strcspn(setting, ":"), setting);
	device->port = (int32_t)port;
	return true;
}

/* Sets the port of a device that has its name. False if none of them has this GUID. */
static bool find_port(struct pm_device *device, uint64_t guid)
{
	__be64 guids[UMAD_CA_MAX_PORTS];
	int32_t ports = umad_get_ca_portguids(device->name, guids, UMAD_CA_MAX_PORTS);

	for (int32_t port = 0; port < ports; port++) {
		if (be64toh(guids[port]) == guid) {
			device->port = port;
			return true;
		}
	}
	return false;
}

static bool lacks_qp0(const struct pm_device *device)
{
	umad_port_t port;

	if (umad_get_port(device->name, device->port, &port) < 0)
		return false;

	bool lacks = be32toh(port.capmask) & IS_SM_DISABLED;

	umad_release_port(&port);
	return lacks;
}

/* A multi-plane adapter is two devices with one port GUID: one has only QP0, the other only QP1. */
static bool find_device(struct pm_device *device, uint64_t guid, bool needs_qp0,
			struct pm_error *error)
{
	char names[MOST_DEVICES][UMAD_CA_NAME_LEN];
	int32_t devices = umad_get_cas_names(names, MOST_DEVICES);
	bool found = false;

	for (int32_t i = 0; i < devices; i++) {
		struct pm_device other;

		snprintf(other.name, sizeof(other.name), "%.*s", UMAD_CA_NAME_LEN, names[i]);
		if (!find_port(&other, guid))
			continue;
		if (!found || (lacks_qp0(device) == needs_qp0 && lacks_qp0(&other) != needs_qp0))
			*device = other;
		found = true;
	}
	return found || pm_fail(error, "no local port has GUID 0x%016" PRIx64, guid);
}

bool pm_device_find(struct pm_device *device, uint64_t guid, const char *setting,
		    struct pm_error *error)
{
	if (!*setting)
		return find_device(device, guid, false, error);
	if (!parse_device(device, setting, error))
		return false;
	/* libibumad would take the first active port, which may be on another subnet. */
	if (!device->port)
		find_port(device, guid);
	return true;
}

bool pm_device_find_for_smps(struct pm_device *device, uint64_t guid, struct pm_error *error)
{
	return find_device(device, guid, true, error);
}

bool pm_device_guid(const char *setting, uint64_t *guid, struct pm_error *error)
{
	struct pm_device device = { 0 };
	umad_port_t port;

	if (!parse_device(&device, setting, error))
		return false;
	if (umad_get_port(*device.name ? device.name : NULL, device.port, &port) < 0)
		return *setting ? pm_fail(error, "device \"%s\" is no InfiniBand port of this host",
					  setting) :
				  pm_fail(error, "this host has no InfiniBand port that is in use");
	*guid = be64toh(port.port_guid);
	umad_release_port(&port);
	return true;
}

struct pm_transport *pm_transport_open(const struct pm_device *device, uint8_t mad_class,
				       struct pm_error *error)
{
	struct pm_transport *transport = calloc(1, sizeof(*transport));
	int port = transport ? umad_open_port(device->name, device->port) : -ENOMEM;
	/* With no method mask we get only replies to our requests, and nothing meant for the SM. */
	int agent = port < 0 ? port : umad_register(port, mad_class, PM_MAD_CLASS_VERSION, 0, NULL);

	if (agent < 0) {
		pm_fail(error, "cannot bind to %s port %" PRId32 ": %s", device->name, device->port,
			strerror(-agent));
		if (port >= 0)
			umad_close_port(port);
		free(transport);
		return NULL;
	}
	fcntl(umad_get_fd(port), F_SETFD, FD_CLOEXEC);
	*transport = (struct pm_transport){ .device = *device, .port = port, .agent = agent };
	PM_TRACE(bind, (const char *)device->name, device->port);
	return transport;
}

void pm_transport_close(struct pm_transport *transport)
{
	if (!transport)
		return;
	PM_TRACE(unbind, (const char *)transport->device.name, transport->device.port);
	umad_unregister(transport->port, transport->agent);
	umad_close_port(transport->port);
	free(transport);
}

static bool is_active(const umad_port_t *port)
{
	/* ibsim shows the port's state as of the process's start, before any SM set it up. */
	return port->state == PM_LINK_ACTIVE ||
	       (port->state != PM_LINK_DOWN && !strcmp(port->ca_name, "ibsim0"));
}

bool pm_device_read(const struct pm_device *device, struct pm_local_port *local)
{
	umad_port_t port;

	*local = (struct pm_local_port){ 0 };
	if (umad_get_port(device->name, device->port, &port) < 0)
		return false;
	local->active = is_active(&port);
	local->pkeys = port.pkeys_size ? calloc(port.pkeys_size, sizeof(*local->pkeys)) : NULL;
	if (local->pkeys) {
		memcpy(local->pkeys, port.pkeys, port.pkeys_size * sizeof(*local->pkeys));
		local->pkey_count = port.pkeys_size;
	}
	umad_release_port(&port);
	return local->pkeys;
}

bool pm_transport_send(struct pm_transport *transport, const struct pm_request *request)
{
	const struct pm_address *to = &request->to;
	void *umad = transport->umad;

	memset(umad, 0, sizeof(ib_user_mad_t));
	umad_set_addr(umad, to->lid, (int)to->qp, to->sl, (int)to->qkey);
	umad_set_pkey(umad, to->pkey_index);
	memcpy(umad_get_mad(umad), request->mad, PM_MAD_SIZE);
	errno = 0;
	if (umad_send(transport->port, transport->agent, umad, PM_MAD_SIZE,
		      (int)request->timeout_ms, (int)request->retries) >= 0)
		return true;
	if (errno == EIO || errno == ENODEV || errno == EBADF)
		transport->lost = errno;
	return false;
}

uint32_t pm_transport_receive(struct pm_transport *transport, struct pm_arrival *arrivals,
			      uint32_t room, int32_t timeout_ms)
{
	int result = timeout_ms ? umad_poll(transport->port, timeout_ms) : 0;
	uint32_t count = 0;

	for (uint32_t tries = 0; result >= 0 && tries < room; tries++) {
		int length = PM_MAD_SIZE;

		result = umad_recv(transport->port, transport->umad, &length, 0);
		if (result < 0 || length < PM_MAD_HEADER_SIZE)
			continue;

		struct pm_arrival *arrival = &arrivals[count++];
		int status = umad_status(transport->umad);

		arrival->kind = !status		    ? PM_ARRIVED_REPLY :
				status == ETIMEDOUT ? PM_ARRIVED_TIMEOUT :
						      PM_ARRIVED_REFUSAL;
		arrival->length = (uint32_t)PM_MIN(length, PM_MAD_SIZE);
		memcpy(arrival->mad, umad_get_mad(transport->umad), PM_MAD_SIZE);
	}
	/* Any other failure would repeat for ever, with the port always "ready". */
	if (result < 0 && result != -EAGAIN && result != -ETIMEDOUT && result != -EINTR)
		transport->lost = -result;
	return count;
}

int pm_transport_lost(const struct pm_transport *transport)
{
	return transport->lost;
}
