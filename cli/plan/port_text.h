/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The ways in which people write a port: by number, by its label, or by its adapter or chip. */
#ifndef CLI_PLAN_PORT_TEXT_H
#define CLI_PLAN_PORT_TEXT_H

#include "plan.h"

#define PORT_EXAMPLES \
	"a port number from 1 to 254, a label such as 1/2 or an adapter such as mlx5_0"
#define DATE_HINT " (a spreadsheet turns 1/2 into a date, unless the column is text)"

/*
 * Reads text from plan_tidy() into the end, whose name must be the text of a struct pm_short_text.
 * An adapter or a chip is added to that name.
 */
bool port_text_read(struct plan_end *end, char *text);

/* The same, but a bare number counts the host's adapters. */
bool adapter_text_read(struct plan_end *end, char *text);

#endif
