/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A plan from a topology file of ibdm and ibdiagnet. */
#ifndef CLI_PLAN_IBDM_H
#define CLI_PLAN_IBDM_H

#include "plan.h"

/* Whether this line shows that a file is of this kind. Both functions cut up their text. */
bool ibdm_recognises(char *line);
void ibdm_read(struct plan *plan, char *text);

#endif
