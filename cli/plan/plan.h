/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The cables that a fabric should have, from whichever kind of file. */
#ifndef CLI_PLAN_PLAN_H
#define CLI_PLAN_PLAN_H

#include "osmperfmgr/db/db.h"

#include "rate.h"

/* So many lines get a message. */
#define PLAN_MOST_COMPLAINTS 20

struct plan_end {
	char *name;    /* from plan_tidy(); "" if there is only a GUID */
	uint64_t guid; /* 0 if there is only a name */
	uint32_t node; /* its index in the fabric once it is located, or PM_NO_NODE */
	uint8_t port;
};

struct plan_cable {
	struct plan_end end[2];
	uint32_t line;
	struct rate rate;
	bool optional; /* it was down when the plan was recorded */
};

/* Set the first two, and leave the rest zero. */
struct plan {
	const char *path;
	FILE *messages;

	struct plan_cable *cables;
	uint32_t count, room;
	uint32_t complaints;
	bool recorded;	 /* from a fabric, so its rates are those of that time and nobody's wish */
	bool port_guids; /* its GUIDs are those of ports */
	bool full;	 /* a cable was dropped, for lack of memory or past the limit */
};

/* Takes tidy copies of the names. */
void plan_add(struct plan *plan, struct plan_cable cable);
void plan_drop_cable(struct plan_cable *cable);
void plan_free(struct plan *plan);

/* A remark is only told. A complaint also makes plan_is_sound() fail. */
void plan_remark(const struct plan *plan, uint32_t line, const char *text);
void plan_complain(struct plan *plan, uint32_t line, const char *format, ...) PM_PRINTF(3, 4);
bool plan_is_sound(const struct plan *plan, struct pm_error *error);

/* As clean as a node's name, with plain letters, one space between words and no last full stop. */
struct pm_short_text plan_tidy(const char *text);

/* The end's name, or else its GUID. */
struct pm_short_text plan_end_name(const struct plan_end *end);

/* Cuts the first line from *rest, whichever way it ends. NULL at the end of the text. */
char *plan_next_line(char **rest);

/* The bytes in the first line, with its end. */
size_t plan_line_size(const char *text);

#endif
