/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A node name map in opensm's format: lines of a node's GUID and its name, in quotes or bare. */
#ifndef DAEMON_NAME_MAP_H
#define DAEMON_NAME_MAP_H

#include "osmperfmgr/config/config.h"

#define NAME_MAP_MAX_MIB 32

struct name_map_entry {
	uint64_t guid;
	const char *name;
};

/* Zeros are an empty map. */
struct name_map {
	char *text; /* which the names point into */
	struct name_map_entry *entries;
	size_t count;
};

/* Reads the good lines into an empty map. False if any line was bad. */
bool name_map_read(struct name_map *map, FILE *in, pm_complaint_fn *complain, void *context);
void name_map_free(struct name_map *map);

/* NULL if it has no name for the node. */
const char *name_map_find(const struct name_map *map, uint64_t guid);

bool name_map_equal(const struct name_map *a, const struct name_map *b);

#endif
