/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A port's series as rows of bars, one column to a step. */
#ifndef CLI_HISTORY_PLOT_H
#define CLI_HISTORY_PLOT_H

#include "series.h"

/* The screen columns that are not steps. */
#define PLOT_MARGINS 31

void plot_port(FILE *out, const struct series *series, const struct point *points);

/* The times under the bars, and what the marks mean. */
void plot_axis(FILE *out, const struct series *series);
void plot_legend(FILE *out, const struct series *series);

#endif
