/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which columns of a cable list hold what, going by the words in its heading. */
#ifndef CLI_PLAN_HEADING_H
#define CLI_PLAN_HEADING_H

#include "osmperfmgr/util/base.h"

enum column {
	NAME,
	PORT,
	GUID,
	ADAPTER,
	PEER_NAME,
	PEER_PORT,
	PEER_GUID,
	PEER_ADAPTER,
	WIDTH,
	SPEED,
	/* Only "osmperf links" writes RECENT_ERRORS, and only its STATE is read. */
	STATE,
	RECENT_ERRORS,
	COLUMNS
};

#define MOST_TITLES 64

/* A cell of the heading that is in the table of known words. */
struct title {
	char text[48];	    /* as it is written */
	uint32_t place;	    /* among the row's cells */
	enum column column; /* as if it were about the first end */
	enum { NO_END, FIRST_END, SECOND_END } end;
	bool own;	/* it is spelt as osmperf does */
	bool says_name; /* its word is "name", and not "device" or the like */
};

/* Start with all zeros. */
struct heading {
	struct title titles[MOST_TITLES];
	uint32_t count;

	/* From heading_resolve(). */
	const struct title *of[COLUMNS]; /* NULL where there is no such column */
	const struct title *clash[2];	 /* two that claim one column, or NULL */
};

void heading_add_cell(struct heading *heading, const char *text, uint32_t place);

/* After the last cell. Returns a column that is needed and lacking, or COLUMNS. */
enum column heading_resolve(struct heading *heading);

/* The name that osmperf has for it. */
const char *column_name(enum column column);

/* "Peer Name" and "peer-name" are the same as "peer_name". */
bool same_title(const char *a, const char *b);

#endif
