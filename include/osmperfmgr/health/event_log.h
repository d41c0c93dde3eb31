/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads events, and writes the lines that they call for, up to max_log_lines a minute. */
#ifndef OSMPERFMGR_HEALTH_EVENT_LOG_H
#define OSMPERFMGR_HEALTH_EVENT_LOG_H

#include "osmperfmgr/health/alert_text.h"
#include "osmperfmgr/util/quota.h"

/* Fill in the first three, and leave the rest zero. */
struct pm_event_log {
	const struct pm_config *config;
	void (*write)(void *context, const char *line);
	void *context;

	struct pm_quota error_lines, alert_lines, summaries;
	uint64_t dropped; /* error lines; those of alerts are written later */
	bool caught_up;	  /* the log has told of every alert as it now stands */
};

/* For struct pm_observer, with the log as its context. */
void pm_event_log_read(void *context, struct pm_db *db, const struct pm_event *event);

#endif
