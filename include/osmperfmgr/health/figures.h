/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The manager's figures, with those that count its nodes, ports, marks and alerts. */
#ifndef OSMPERFMGR_HEALTH_FIGURES_H
#define OSMPERFMGR_HEALTH_FIGURES_H

#include "osmperfmgr/db/db.h"

/* A DB with no nodes, as from "snapshot status", keeps the counts that it came with. */
void pm_figures(const struct pm_db *db, uint64_t stat[PM_STATS]);

#endif
