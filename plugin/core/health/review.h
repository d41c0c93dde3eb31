/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the parts of a review of the alerts share. */
#ifndef PLUGIN_CORE_HEALTH_REVIEW_H
#define PLUGIN_CORE_HEALTH_REVIEW_H

#include "osmperfmgr/config/config.h"

#include "event_context.h"

struct pm_review {
	struct pm_event_context context;
	const struct pm_config *config;
	bool nobody_answers;
	bool counts_partial; /* a sweep may be under way, so no new alert is to rest on errors */
	bool between_sweeps; /* only some ports have been read since the last one */
};

#endif
