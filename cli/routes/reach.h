/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The parts that a fabric falls into without some of its cables. */
#ifndef CLI_ROUTES_REACH_H
#define CLI_ROUTES_REACH_H

#include "osmperfmgr/db/db.h"

/*
 * Returns, per node and to be freed, the index of the first switch of each switch's part. "usable"
 * has one per port, and a cable needs both ends. NULL if memory is short.
 */
uint32_t *reach_parts(const struct pm_db *db, const bool *usable);

#endif
