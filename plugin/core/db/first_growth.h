/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * When an error total first grew from 0. If another manager clears the port, this tells how
 * much of our total came before that.
 */
#ifndef PLUGIN_CORE_DB_FIRST_GROWTH_H
#define PLUGIN_CORE_DB_FIRST_GROWTH_H

#include "osmperfmgr/db/db.h"

/* "total" includes the growth. Only the first few are kept. */
void pm_first_growth_add(struct pm_port *port, uint32_t id, uint64_t total, uint64_t growth,
			 int64_t wall_ms);

/* For a port that takes over another's total, without its story or with it. */
void pm_first_growth_forget(struct pm_port *port, uint32_t id);
void pm_first_growth_replace(struct pm_port *port, const struct pm_port *from, uint32_t id);

/* Turns the present total into the one at that time. False if that is not known. */
bool pm_first_growth_rewind(const struct pm_port *port, uint32_t id, int64_t wall_ms,
			    uint64_t *total);

#endif
