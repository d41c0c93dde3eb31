/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Where the requests about a port go. */
#ifndef PLUGIN_CORE_SWEEP_ADDRESS_H
#define PLUGIN_CORE_SWEEP_ADDRESS_H

#include "round.h"

/* The index of a P_Key in the local table, full membership first; -1 if it is not there. */
int32_t pm_pkey_index(const struct pm_round *round, uint16_t pkey);

void pm_address_of(struct pm_address *to, const struct pm_round *round, struct pm_port *port);

/* Remembers where a redirect says to ask. False if it is not to be followed. */
bool pm_address_redirect(const struct pm_round *round, struct pm_port *port, const uint8_t *mad);

#endif
