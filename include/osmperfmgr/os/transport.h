/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds the local port, and sends and receives MADs of one class on it. One thread uses it. */
#ifndef OSMPERFMGR_OS_TRANSPORT_H
#define OSMPERFMGR_OS_TRANSPORT_H

#include "osmperfmgr/sweep/sweep.h"

struct pm_device {
	char name[PM_WORD_SIZE];
	int32_t port;
};

/*
 * The local port with this GUID, or the one that the setting "device" names if it is not empty.
 * Where that names only an adapter, its port with this GUID comes first.
 */
bool pm_device_find(struct pm_device *device, uint64_t guid, const char *setting,
		    struct pm_error *error);

/* The same by GUID alone, for SMPs: of a multi-plane adapter's two devices, the one with QP0. */
bool pm_device_find_for_smps(struct pm_device *device, uint64_t guid, struct pm_error *error);

/* The port that the setting names or, if that is empty, the first one that is active. */
bool pm_device_guid(const char *setting, uint64_t *guid, struct pm_error *error);

struct pm_local_port {
	uint16_t *pkeys; /* in host order; to be freed */
	uint32_t pkey_count;
	bool active;
};

/* The port as it is now. It need not be bound. */
bool pm_device_read(const struct pm_device *device, struct pm_local_port *local);

enum pm_arrival_kind { PM_ARRIVED_REPLY, PM_ARRIVED_TIMEOUT, PM_ARRIVED_REFUSAL };

struct pm_arrival {
	uint32_t kind;
	uint32_t length; /* at least PM_MAD_HEADER_SIZE */
	uint8_t mad[PM_MAD_SIZE];
};

struct pm_transport;

/* Registers for version 1 of the class, which is that of performance MADs and of SMPs alike. */
struct pm_transport *pm_transport_open(const struct pm_device *device, uint8_t mad_class,
				       struct pm_error *error);
void pm_transport_close(struct pm_transport *transport);

bool pm_transport_send(struct pm_transport *transport, const struct pm_request *request);

/* Waits once, then takes what is there. Returns how many. */
uint32_t pm_transport_receive(struct pm_transport *transport, struct pm_arrival *arrivals,
			      uint32_t room, int32_t timeout_ms);

/* The errno with which the device went away, or 0. Only reopening helps. */
int pm_transport_lost(const struct pm_transport *transport);

#endif
