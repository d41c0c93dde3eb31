/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The cables that a fabric should have, from whichever kind of file. */
#ifndef CLI_PLAN_PLAN_H
#define CLI_PLAN_PLAN_H

#include "osmperfmgr/db/db.h"
#include "osmperfmgr/fabric/panel.h"

#include "rate.h"

/* Only the first so many faulty lines get a message. */
#define PLAN_MOST_COMPLAINTS 20

struct plan_end {
	char *name;	   /* from plan_tidy(); "" if there is only a GUID */
	uint64_t guid;	   /* 0 if there is only a name */
	uint32_t node;	   /* its index in the fabric once it is located, or PM_NO_NODE */
	uint16_t lid;	   /* in iblinkinfo's output, where it tells which line is the peer's */
	uint8_t port;	   /* 0 while there is only a label or the number of an adapter */
	uint8_t adapter;   /* which of the host's, from 1; 0 if the plan does not count them */
	uint8_t host_size; /* if an adapter or a chip was added to the name: the bytes before it */
	struct pm_label label;
};

struct plan_cable {
	struct plan_end end[2];
	uint32_t line;
	struct rate rate;
	bool optional; /* it was down when the plan was recorded, so it may be missing */
	bool unwanted; /* for plan_drop_unwanted() */
};

/* Set the first two, and leave the rest zero. */
struct plan {
	const char *path;
	FILE *messages;

	struct plan_cable *cables;
	uint32_t count, room;
	uint32_t complaints;
	bool recorded;	 /* taken from a fabric, so --expect overrides its rates */
	bool port_guids; /* its GUIDs are those of ports */
	bool full;	 /* a cable was dropped, for lack of memory or past the limit */
};

/* Takes tidy copies of the names. */
void plan_add(struct plan *plan, struct plan_cable cable);
void plan_drop_unwanted(struct plan *plan);
void plan_free(struct plan *plan);

/* Both print a message about a line. A complaint also makes plan_is_sound() fail. */
void plan_remark(const struct plan *plan, uint32_t line, const char *text);
void plan_complain(struct plan *plan, uint32_t line, const char *format, ...) PM_PRINTF(3, 4);
bool plan_is_sound(const struct plan *plan, struct pm_error *error);

/* As clean as a node's name, with plain letters, one space between words and no last full stop. */
struct pm_short_text plan_tidy(const char *text);

static inline struct plan_end *plan_other_end(struct plan_cable *cable, const struct plan_end *end)
{
	return &cable->end[end == cable->end];
}

#endif
