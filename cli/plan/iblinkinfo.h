/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A plan from the output of iblinkinfo, in its usual form or that of --line. */
#ifndef CLI_PLAN_IBLINKINFO_H
#define CLI_PLAN_IBLINKINFO_H

#include "plan.h"

/* Whether this line shows that a file is of this kind. Both functions cut up their text. */
bool iblinkinfo_recognises(char *line);
void iblinkinfo_read(struct plan *plan, char *text);

#endif
