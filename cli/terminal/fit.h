/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Fits names into the room that a terminal has. LC_CTYPE must be a UTF-8 locale. */
#ifndef CLI_TERMINAL_FIT_H
#define CLI_TERMINAL_FIT_H

#include "osmperfmgr/report/cable_table.h"

/* In screen columns. */
uint32_t text_width(const char *text);

/* As much of the text as fits. What cannot be shown becomes "?". */
struct pm_short_text fit_text(const char *text, uint32_t width);

/* The same, but "name:port" that is too wide becomes "n~me:port". */
struct pm_short_text fit_name(const char *text, uint32_t width);

/* Narrows the columns of names, widest first, until a row with one space between cells fits. */
void fit_columns(uint32_t *widths, const struct pm_column *columns, uint32_t count, uint32_t room);

#endif
