/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Builds requests to a performance management agent, and checks and decodes its replies. */
#ifndef OSMPERFMGR_IB_PMA_H
#define OSMPERFMGR_IB_PMA_H

#include "osmperfmgr/ib/counters.h"

#define PM_MAD_SIZE 256
#define PM_MAD_HEADER_SIZE 24
#define PM_MAD_CLASS 4
#define PM_MAD_CLASS_VERSION 1
#define PM_DEFAULT_QP 1
#define PM_DEFAULT_QKEY UINT32_C(0x80010000)
#define PM_DEFAULT_PKEY 0xffff

/* The one attribute that holds no counters, and so is not in their table. */
#define PM_CLASS_PORT_INFO 0x01

/* In place of a port's number: the sum over all of them, with PM_CAP_ALL_PORTS. */
#define PM_ALL_PORTS 0xff

enum pm_verdict {
	PM_REPLY_GOOD,
	PM_REPLY_REDIRECT,
	PM_REPLY_UNSUPPORTED, /* the device does not have this attribute */
	PM_REPLY_BAD,	      /* busy, short, another attribute or another error */
};

struct pm_address {
	uint32_t qp;
	uint32_t qkey;
	uint16_t lid;
	uint16_t pkey;
	uint16_t pkey_index;
	uint8_t sl;
};

void pm_mad_get(uint8_t mad[PM_MAD_SIZE], uint32_t tid, uint16_t attribute, uint8_t port);

/* A Set that selects only these counters, which are all of one attribute. */
void pm_mad_clear(uint8_t mad[PM_MAD_SIZE], uint32_t tid, uint8_t port, pm_set counters);

/* Our half of the TID. Needs PM_MAD_HEADER_SIZE bytes. */
uint32_t pm_mad_tid(const uint8_t *mad);

enum pm_verdict pm_mad_check(const uint8_t *mad, size_t length, uint16_t attribute);

/* The rest take a reply that pm_mad_check() has passed. */
uint8_t pm_mad_capabilities(const uint8_t *mad);

/* False if it cannot be followed. Leaves pkey_index alone. */
bool pm_mad_redirect(const uint8_t *mad, struct pm_address *address);

/* True if all that follows PortSelect is 0, as from a PMA that is not ready. */
bool pm_mad_blank(const uint8_t *mad);

/* Takes the counters for which this attribute, by its index, is the device's best source. */
void pm_mad_sample(const uint8_t *mad, uint32_t attribute, uint8_t capabilities,
		   struct pm_sample *sample);

/*
 * Completes a sample of PortExtendedSpeedsCounters from a link at this speed. False if the reply
 * cannot be that attribute.
 */
bool pm_mad_sample_lanes(const uint8_t *mad, uint8_t speed, struct pm_sample *sample);

#endif
