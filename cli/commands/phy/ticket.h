/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A cable as text to paste into a ticket. */
#ifndef CLI_COMMANDS_PHY_TICKET_H
#define CLI_COMMANDS_PHY_TICKET_H

#include "ends.h"

/* Of its two ends, or of one port that has no cable. */
void ticket_write(FILE *out, const struct end *ends, uint32_t count, bool raw);

#endif
