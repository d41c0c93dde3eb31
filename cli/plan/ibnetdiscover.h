/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A plan from the output of ibnetdiscover, in its usual form or that of -p. */
#ifndef CLI_PLAN_IBNETDISCOVER_H
#define CLI_PLAN_IBNETDISCOVER_H

#include "plan.h"

/* The number of the first line that is plainly of either form, or "most" if none is before it. */
uint32_t ibnetdiscover_first_line(const char *text, uint32_t most);

/* Cuts up the text. False if no line of it is of either form. */
bool ibnetdiscover_read(struct plan *plan, char *text);

#endif
