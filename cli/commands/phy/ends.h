/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the devices say of the ends of cables. The manager does the asking. */
#ifndef CLI_COMMANDS_PHY_ENDS_H
#define CLI_COMMANDS_PHY_ENDS_H

#include "osmperfmgr/signal/module.h"

#include "../../common/command.h"

#define END_PAGES (PM_PAGE_LANES + 1)

struct end {
	struct pm_port_view view;
	uint32_t lanes;
	int64_t age_ms; /* above 0 if this is what the manager had read earlier */
	struct pm_register_reply page[END_PAGES];
	struct pm_device_facts device;
	struct pm_module module;
	struct pm_last_down down;
	struct pm_advice advice;
};

/* With all unknown. */
void end_init(struct end *end, const struct pm_db *db, const struct pm_node *node,
	      const struct pm_port *port);

/* Has the pattern's cables read, and fills in those of these ends that are among them. */
bool ends_read(struct end *ends, uint32_t count, struct source source, const char *pattern,
	       struct pm_error *error);

/* Why a page tells nothing, as a clause. */
const char *why_unknown(const struct pm_register_reply *reply);

static inline bool has_bytes(const struct pm_register_reply *reply)
{
	return reply->outcome == PM_ANSWERED || reply->outcome == PM_GARBLED;
}

/* A line for its outcome, and then its bytes in hex, up to the last that is not 0. */
void write_raw(FILE *out, uint32_t page, const struct pm_register_reply *reply);

/* What a command of the socket answers, to be freed; or NULL. */
char *ask_manager_for_text(const struct source *source, const char *line, struct pm_error *error);

#endif
