/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * NVIDIA's vendor registers: the few that we ask for, and what their replies mean. The layouts are
 * those of NVIDIA's open client, and have not met firmware. See docs/cables.md.
 */
#ifndef OSMPERFMGR_IB_REGISTERS_H
#define OSMPERFMGR_IB_REGISTERS_H

#include "osmperfmgr/ib/pma.h"

#define PM_VENDOR_CLASS 0x0a

/* All that is ever asked. */
enum pm_page {
	PM_PAGE_DEVICE,
	PM_PAGE_MODULE,
	PM_PAGE_DOWN,
	PM_PAGE_ADVICE,
	PM_PAGE_LANES,
	PM_PAGE_HEAT,
	PM_PAGE_FANS,
	PM_PAGE_PORT_MAP, /* only for the reader's own use */
	PM_PAGES
};

enum pm_outcome {
	PM_NOT_ASKED,
	PM_ANSWERED,
	PM_REFUSED,
	PM_BAD_PARAMETER,
	PM_BUSY,
	PM_IGNORED,
	PM_GARBLED,
	PM_NOT_OFFERED,
	PM_NOT_NVIDIA,
	PM_UNREACHABLE,
	PM_OUTCOMES
};

/* Single words, which the socket's answers use. */
extern const char *const pm_page_names[PM_PAGES], *const pm_outcome_names[PM_OUTCOMES];

struct pm_register_ask {
	uint8_t page;	/* enum pm_page */
	uint8_t port;	/* for the pages of a port */
	bool by_number; /* the port is InfiniBand's number, and not the firmware's own */
};

#define PM_REPLY_AT 32
#define PM_REPLY_SIZE (PM_MAD_SIZE - PM_REPLY_AT)

struct pm_register_reply {
	uint8_t outcome;	     /* enum pm_outcome */
	uint8_t data[PM_REPLY_SIZE]; /* the MAD past its key, if it was answered or garbled */
};

/* Always a Get, built from zeros. */
void pm_register_get(uint8_t mad[PM_MAD_SIZE], uint32_t tid, struct pm_register_ask ask);

/* Any bytes at all may come here, and to the decoders below. */
void pm_register_judge(struct pm_register_reply *reply, struct pm_register_ask ask,
		       const uint8_t mad[PM_MAD_SIZE], uint32_t length);

/* Figures are in hundredths of a degree Celsius, or of a dBm. */
#define PM_NO_FIGURE INT16_MIN
#define PM_MODULE_LANES 4
#define PM_LABEL_SIZE 17

struct pm_limits {
	int16_t low, high; /* either may be PM_NO_FIGURE */
};

struct pm_heat {
	int16_t now;
	struct pm_limits limits;
};

struct pm_light {
	int16_t lane[PM_MODULE_LANES];
	struct pm_limits limits;
};

enum pm_module_type {
	PM_MODULE_UNKNOWN,
	PM_ACTIVE_CABLE,
	PM_TRANSCEIVER,
	PM_PASSIVE_COPPER,
	PM_UNPLUGGED
};

/* Each text here and below is printable ASCII, and "" if it is unknown. */
struct pm_module {
	char vendor[PM_LABEL_SIZE], part[PM_LABEL_SIZE], serial[PM_LABEL_SIZE];
	uint8_t type;	    /* enum pm_module_type */
	uint16_t length_dm; /* 0 if unknown */
	struct pm_heat heat;
	struct pm_light rx, tx;
};

/* Makes its temperature and power unknown. */
void pm_module_drop_figures(struct pm_module *module);

struct pm_device_facts {
	char model[24], firmware[36], psid[PM_LABEL_SIZE];
	bool offers_registers;
};

enum pm_side { PM_SIDE_UNKNOWN, PM_SIDE_LOCAL, PM_SIDE_REMOTE };

struct pm_last_down {
	uint8_t reason; /* 0 if there has been none */
	uint8_t side;	/* enum pm_side: whose receiver gave it */
};

struct pm_advice {
	uint16_t code;
	char text[201];
};

/*
 * A module may serve several ports, and its page has the lanes of all. A map has four bits for each
 * lane of the port: which of the module's it is, or 15 if that is unknown.
 */
#define PM_FIRST_LANES 0x3210
#define PM_NO_LANES 0xffff

/* For a port of so many lanes. False if they can only be the module's first. */
bool pm_lanes_in_doubt(const struct pm_register_reply *module, uint32_t lanes, bool is_up);

/* From PM_PAGE_LANES; PM_NO_LANES if that tells nothing. */
uint16_t pm_decode_lanes(const struct pm_register_reply *reply);

/* Each is false, and leaves all unknown, unless the reply was answered and makes sense. */
bool pm_decode_device(struct pm_device_facts *device, const struct pm_register_reply *reply);
bool pm_decode_module(struct pm_module *module, const struct pm_register_reply *reply,
		      uint16_t lane_map);
bool pm_decode_down(struct pm_last_down *down, const struct pm_register_reply *reply);
bool pm_decode_advice(struct pm_advice *advice, const struct pm_register_reply *reply);
bool pm_decode_heat(struct pm_heat *heat, const struct pm_register_reply *reply);
bool pm_decode_fans(uint16_t *out_of_range, const struct pm_register_reply *reply);
bool pm_decode_port_map(uint8_t *number, const struct pm_register_reply *reply);

struct pm_reason_text {
	char text[72];
};

/* "" if there has been none. */
struct pm_reason_text pm_down_reason_text(uint8_t reason);

/* The same, with the side. */
struct pm_reason_text pm_last_down_text(struct pm_last_down down);

/* NULL if unknown. */
const char *pm_side_name(uint8_t side);
const char *pm_module_type_name(uint8_t type);

#endif
