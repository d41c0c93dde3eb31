/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The lists that choose series, on the command line and in a URL alike. */
#ifndef CLI_EXPORT_FILTER_H
#define CLI_EXPORT_FILTER_H

#include "osmperfmgr/report/prometheus.h"

/* The key is "groups" or "nodes". On failure the filter is as it was. */
bool filter_set(struct pm_metrics_filter *filter, const char *key, const char *list,
		struct pm_error *error);

#endif
