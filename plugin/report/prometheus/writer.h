/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The syntax of Prometheus's text. */
#ifndef PLUGIN_REPORT_PROMETHEUS_WRITER_H
#define PLUGIN_REPORT_PROMETHEUS_WRITER_H

#include <stdio.h>

#include "osmperfmgr/util/base.h"

/* Writes the samples of one metric family. */
struct pm_writer {
	FILE *out;
	char name[96]; /* a counter's ends in "_total" */
	char help[128];
	bool wrote_help;
	bool has_labels;
};

/* Starts a line. The family's HELP and TYPE go before its first one. */
void pm_write_begin(struct pm_writer *writer);

void pm_write_text_label(struct pm_writer *writer, const char *label, const char *text);
void pm_write_guid_label(struct pm_writer *writer, const char *label, uint64_t guid);
void pm_write_number_label(struct pm_writer *writer, const char *label, uint64_t number);

/* Each ends the line. */
void pm_write_value(struct pm_writer *writer, uint64_t value);
/* For a whole number that may not fit in 64 bits. */
void pm_write_large(struct pm_writer *writer, double value);
/* To four significant digits. */
void pm_write_ratio(struct pm_writer *writer, double value);
/* value / 10^decimals, exactly. */
void pm_write_fixed(struct pm_writer *writer, uint64_t value, uint32_t decimals);

#endif
