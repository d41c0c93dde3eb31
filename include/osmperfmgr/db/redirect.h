/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Where a port's PMA has told us to ask instead. Not kept over a restart or a change of LID. */
#ifndef OSMPERFMGR_DB_REDIRECT_H
#define OSMPERFMGR_DB_REDIRECT_H

#include "osmperfmgr/db/db.h"
#include "osmperfmgr/ib/pma.h"

/* False, with the address untouched, if the port is not redirected. */
bool pm_redirect_get(const struct pm_port *port, struct pm_address *address);
bool pm_redirect_set(struct pm_port *port, const struct pm_address *address);
void pm_redirect_drop(struct pm_port *port);

#endif
