/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Fits names into the room that a terminal has. Widths are in screen columns. */
#ifndef OSMPERFMGR_REPORT_FIT_H
#define OSMPERFMGR_REPORT_FIT_H

#include "osmperfmgr/report/humanize.h"

uint32_t pm_text_width(const char *text);

/* The bytes of the longest start of the text that is no wider than this. */
size_t pm_fitting_size(const char *text, uint32_t width);

/* A "name:port" that is too wide becomes "n~me:port". What cannot be shown becomes "?". */
struct pm_short_text pm_fit_name(const char *text, uint32_t width);

#endif
