/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Subnet management Gets, and their form on the wire. */
#ifndef DAEMON_DISCOVER_SMP_H
#define DAEMON_DISCOVER_SMP_H

#include "osmperfmgr/util/base.h"

enum { SMP_SIZE = 256, SMP_HEADER_SIZE = 24, SMP_DATA_SIZE = 64, SMP_MAX_HOPS = 63 };
enum { SMP_CLASS_LID_ROUTED = 0x01, SMP_CLASS_DIRECTED = 0x81, SMP_CLASS_VERSION = 1 };
enum { SMP_LAST_UNICAST_LID = 0xbfff, SMP_PERMISSIVE_LID = 0xffff };

enum smp_attribute {
	SMP_NODE_DESCRIPTION = 0x10,
	SMP_NODE_INFO = 0x11,
	SMP_SWITCH_INFO = 0x12,
	SMP_PORT_INFO = 0x15,
	SMP_SM_INFO = 0x20,
	SMP_EXTENDED_PORT_INFO = 0xff90, /* Mellanox's */
};

struct smp {
	uint32_t tag;	      /* tells the job which request this is */
	uint16_t attribute;   /* enum smp_attribute */
	uint16_t lid;	      /* SMP_PERMISSIVE_LID to follow the path */
	uint8_t port;	      /* the attribute modifier */
	bool extended_speeds; /* the modifier's bit 31: ask PortInfo to include them */
	uint8_t hops;
	uint8_t path[SMP_MAX_HOPS]; /* the port by which it leaves each node */
};

enum smp_result {
	SMP_ANSWERED,
	SMP_REFUSED, /* with a status that another try would not change */
	SMP_LOST,
};

struct smp_node_info {
	uint64_t guid, port_guid;
	uint32_t vendor;
	uint16_t device;
	uint8_t type, port_count;
	uint8_t port; /* by which the request came in */
};

void smp_encode(uint8_t mad[SMP_SIZE], const struct smp *smp, uint32_t tid, uint64_t m_key);

/* The TID's lower half. The kernel owns the upper one. */
uint32_t smp_tid(const uint8_t *mad);

/* A reply that is short, busy or about something else counts as lost. */
enum smp_result smp_check_reply(const uint8_t *mad, uint32_t length, const struct smp *smp);

const uint8_t *smp_data(const uint8_t *mad);

/* Fields of the attributes. */
struct smp_node_info smp_node_info(const uint8_t *data);
uint16_t smp_port_lid(const uint8_t *port_info);
uint16_t smp_master_lid(const uint8_t *port_info);
bool smp_is_sm(const uint8_t *port_info);
uint8_t smp_sm_priority(const uint8_t *sm_info);
uint8_t smp_sm_state(const uint8_t *sm_info);
bool smp_has_extended_speeds(const uint8_t *port_info);
bool smp_has_enhanced_port_zero(const uint8_t *switch_info);

#endif
