/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Nodes in the order that people expect: by name, with "leaf2" before "leaf10". */
#ifndef OSMPERFMGR_FABRIC_NAME_ORDER_H
#define OSMPERFMGR_FABRIC_NAME_ORDER_H

#include "osmperfmgr/db/db.h"

/* The index of every node, to be freed. NULL if memory is short. */
uint32_t *pm_nodes_by_name(const struct pm_db *db);

#endif
