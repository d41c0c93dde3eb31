/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A plan from the output of ibnetdiscover, in its usual form or that of -p. */
#ifndef CLI_PLAN_IBNETDISCOVER_H
#define CLI_PLAN_IBNETDISCOVER_H

#include "plan.h"

/* Whether this line shows that a file is of this kind. Both functions cut up their text. */
bool ibnetdiscover_recognises(char *line);
void ibnetdiscover_read(struct plan *plan, char *text);

#endif
