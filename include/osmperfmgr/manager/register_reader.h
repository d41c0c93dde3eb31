/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The contract of the discovery program's other job:
 *
 *     osmperf-discover --read-registers PORT_GUID [SMPS_IN_FLIGHT]
 *
 * After the M_Key, which it does not use, it reads a struct pm_register_order and its targets. It
 * writes the magic, an answer for each target that it had time to begin, and one for PM_NO_TARGET.
 */
#ifndef OSMPERFMGR_MANAGER_REGISTER_READER_H
#define OSMPERFMGR_MANAGER_REGISTER_READER_H

#include "osmperfmgr/ib/registers.h"
#include "osmperfmgr/os/transport.h"

#define PM_REGISTERS_OPTION "--read-registers"

/* Change it with these records: an upgrade replaces the program under a running plugin. */
#define PM_REGISTERS_MAGIC UINT32_C(0x706d7201)

#define PM_MOST_TARGETS 1024
#define PM_NO_TARGET UINT32_MAX

/* A port, or with the number 0 a switch itself. Those of one node are next to each other. */
struct pm_register_target {
	uint64_t guid; /* of the node */
	uint16_t lid;
	uint8_t sl;
	uint8_t number;
	uint8_t is_switch;
	uint8_t pages;	      /* a set of enum pm_page; PM_PAGE_DEVICE comes without asking */
	uint8_t lanes, is_up; /* PM_PAGE_LANES is asked only if these leave a doubt */
};

struct pm_register_order {
	uint32_t magic, count;
	uint32_t time_ms; /* after which no more targets are begun */
	struct pm_device device;
	struct pm_register_target targets[PM_MOST_TARGETS];
};

struct pm_register_answer {
	uint32_t target; /* its index */
	struct pm_register_reply page[PM_PAGE_PORT_MAP];
};

#endif
