/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How a fabric differs from its plan. */
#ifndef CLI_PLAN_COMPARE_H
#define CLI_PLAN_COMPARE_H

#include "plan.h"

enum mismatch_kind {
	MISMATCH_MISSING,
	MISMATCH_EXTRA,
	MISMATCH_MISWIRED,
	MISMATCH_SLOW,
	MISMATCH_KINDS
};

/* One end of a cable. All zeros is none. */
struct place {
	const char *name;	    /* the fabric's if it has the node, else the plan's */
	const struct pm_node *node; /* NULL if it is not in the fabric */
	uint64_t guid;		    /* 0 if unknown */
	uint8_t port;		    /* 0 if its switch is absent, and the plan has only a label */
	struct pm_label planned_label;
};

struct mismatch {
	enum mismatch_kind kind;
	struct place at;       /* where to look */
	struct place found;    /* the far end of the cable that is there */
	struct place expected; /* that of the cable that should be */
	struct rate found_rate, expected_rate;
};

/* The mismatches point into the plan and the DB. */
struct comparison {
	struct mismatch *mismatches; /* by name and port; to be freed */
	uint32_t count;
	uint32_t of_kind[MISMATCH_KINDS];
	uint32_t planned;    /* cables */
	uint32_t as_planned; /* of those, how many are in place and fast enough */
	uint32_t unrated;    /* and how many have no width or speed to meet */
};

/*
 * A planned cable is in at most one mismatch, and so is one of the fabric. "expect" is the rate of
 * the cables for which nobody has written one. A pattern leaves only the cables of the nodes or
 * ports that it matches; NULL is all. This locates the plan, and fails as that does.
 */
bool plan_compare(struct comparison *comparison, struct plan *plan, const struct pm_db *db,
		  struct rate expect, const char *pattern, struct pm_error *error);

#endif
