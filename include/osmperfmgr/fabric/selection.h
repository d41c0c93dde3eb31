/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds the ports, cables and nodes that an operator names. */
#ifndef OSMPERFMGR_FABRIC_SELECTION_H
#define OSMPERFMGR_FABRIC_SELECTION_H

#include "osmperfmgr/db/db.h"
#include "osmperfmgr/util/text.h"

/* In bytes. A job on every other one of 10,000 hosts has a hostlist of half this. */
#define PM_PATTERN_MAX 65536

/* The host's part of a name: "node07.hpc" of "node07.hpc mlx5_0", "ib1" of "MF0;ib1:SX6036/U1". */
struct pm_short_name {
	const char *text;
	size_t size, host_size; /* with and without its domain */
};

struct pm_short_name pm_short_name(const char *name);

/*
 * The pattern is NODE or NODE:PORT. NODE is tried as a name, a node or port GUID, a LID, a short
 * name, a glob and a hostlist, and the first kind that matches wins. NULL or "" is every port. Only
 * listed nodes match. PORT is a number, or a label on the panel such as 1/2.
 *
 * Returns one bool per entry of db->ports, to be freed, or NULL with the reason. The work grows
 * with the pattern, so the manager calls these on a copy.
 */
bool *pm_select(const struct pm_db *db, const char *pattern, struct pm_error *error);

/* The same with both ends of each cable. Absent nodes and those that are not polled match too. */
bool *pm_select_cables(const struct pm_db *db, const char *pattern, struct pm_error *error);

enum pm_chosen {
	PM_CHOSEN_PORT = 1 << 0,    /* named as NODE:PORT, or by its own GUID or LID */
	PM_CHOSEN_NODE = 1 << 1,    /* its node is named */
	PM_CHOSEN_FAR_END = 1 << 2, /* the other end of its cable has one of those */
};

/* As pm_select_cables(), with a set of enum pm_chosen per port. */
uint8_t *pm_choose(const struct pm_db *db, const char *pattern, struct pm_error *error);

/* The same. "unmatched" becomes the first item of a hostlist that chose no port, if any did not. */
uint8_t *pm_choose_and_check(const struct pm_db *db, const char *pattern,
			     char unmatched[PM_NAME_MAX + 1], struct pm_error *error);

/* The same choice in the DB that "copy" was made from, as that is now. NULL if memory is short. */
uint8_t *pm_choose_again(const struct pm_db *db, const struct pm_db *copy, const uint8_t *chosen);

/* Where there is no DB, so LIDs, port GUIDs and labels match nothing. NULL or "" matches all. */
struct pm_pattern *pm_pattern_parse(const char *text, struct pm_error *error);
bool pm_pattern_matches(const struct pm_pattern *pattern, const char *name, uint64_t guid,
			uint32_t port);
void pm_pattern_free(struct pm_pattern *pattern);

#endif
