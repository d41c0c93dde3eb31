/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The syntax of Prometheus's text. A large fabric has millions of lines, so it avoids printf. */
#ifndef OSMPERFMGR_METRICS_SAMPLE_H
#define OSMPERFMGR_METRICS_SAMPLE_H

#include <stdio.h>

#include "osmperfmgr/base.h"

/* Writes the samples of one metric family. */
struct pm_sampler {
	FILE *out;
	char name[96]; /* a counter's ends in "_total" */
	char help[128];
	bool announced;
	bool has_labels;
};

/* Starts a line. The family's HELP and TYPE go before its first one. */
void pm_sample_begin(struct pm_sampler *sampler);

void pm_sample_text_label(struct pm_sampler *sampler, const char *label, const char *text);
void pm_sample_guid_label(struct pm_sampler *sampler, const char *label, uint64_t guid);
void pm_sample_number_label(struct pm_sampler *sampler, const char *label, uint64_t number);

/* Each ends the line. */
void pm_sample_value(struct pm_sampler *sampler, uint64_t value);
/* For a whole number that may not fit in 64 bits. */
void pm_sample_large(struct pm_sampler *sampler, double value);
/* value / 10^decimals, exactly. */
void pm_sample_fixed(struct pm_sampler *sampler, uint64_t value, uint32_t decimals);

#endif
