/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Settings. One table drives their parsing, their defaults and the sample file. */
#ifndef OSMPERFMGR_CONFIG_CONFIG_H
#define OSMPERFMGR_CONFIG_CONFIG_H

#include <stdio.h>
#include <string.h>

#include "osmperfmgr/config/alert_kinds.h"

#define PM_PATH_SIZE 512
#define PM_WORD_SIZE 64
#define PM_CONFIG_MAX_LINE 4096
#define PM_CONFIG_MAX_BYTES (1 << 20)
#define PM_MAX_WINDOW 4096
#define PM_MAX_SMPS 256

/* In place of a path. */
#define PM_OFF "off"

static inline bool pm_path_given(const char *path)
{
	return *path && strcmp(path, PM_OFF) != 0;
}

enum pm_clears { PM_CLEARS_MASTER, PM_CLEARS_ALWAYS, PM_CLEARS_NEVER, PM_CLEARS_FULL };

enum pm_vendor_queries { PM_VENDOR_NEVER, PM_VENDOR_ASKED, PM_VENDOR_ALWAYS };

/* The formats of a dump. */
enum pm_format_id {
	PM_FORMAT_TEXT,
	PM_FORMAT_MACH,
	PM_FORMAT_JSON,
	PM_FORMAT_CSV,
	PM_FORMAT_PROMETHEUS,
	PM_FORMATS
};

extern const char *const pm_format_names[PM_FORMATS];

/* Plain data: copy it by assignment. An empty string is a default that depends on the host. */
struct pm_config {
	bool enabled;
	bool follow_redirects;
	bool ignore_cas;
	bool hide_absent;
	bool log_errors;
	bool query_cpi;
	bool log_xmit_wait;
	bool alert_degraded;
	bool alert_silent;
	bool alert_host_links;
	uint64_t period_ms;
	uint64_t window;
	uint64_t xmit_wait_threshold;
	uint64_t per_node;
	uint64_t mad_timeout_ms;
	uint64_t mad_retries;
	uint64_t clears;	  /* enum pm_clears */
	uint64_t fec_interval_ms; /* 0 is off */
	uint64_t vendor_queries;  /* enum pm_vendor_queries */
	uint64_t vendor_interval_ms;
	uint64_t log_lines;
	uint64_t state_interval_ms;
	uint64_t forget_ms;
	uint64_t discovery_interval_ms;
	uint64_t discovery_timeout_ms;
	uint64_t discovery_smps;
	uint64_t m_key; /* a secret; 0 is the host's */
	uint64_t periodic_interval_ms;
	uint64_t alert_window_ms;
	uint64_t adapter_down_ms;
	uint64_t alert_at[PM_ALERTS];
	double alert_raw_ber, alert_effective_ber, alert_symbol_ber; /* 0 is off */
	char periodic_format[PM_WORD_SIZE];
	char control_group[PM_WORD_SIZE];
	char device[PM_WORD_SIZE];
	char dump_file[PM_PATH_SIZE];
	char periodic_file[PM_PATH_SIZE];
	char control_socket[PM_PATH_SIZE];
	char state_file[PM_PATH_SIZE];
	char inherit_file[PM_PATH_SIZE];
	char name_map[PM_PATH_SIZE];
};

void pm_config_defaults(struct pm_config *config);

/* On failure the setting is as it was. */
bool pm_config_set(struct pm_config *config, const char *key, const char *value,
		   struct pm_error *error);

/* Line 0 is the file as a whole. */
typedef void pm_complaint_fn(void *context, uint32_t line, const char *cause);

/* Applies the good lines and complains of the others. True if there was no complaint. */
bool pm_config_read(struct pm_config *config, FILE *in, pm_complaint_fn *complain, void *context);

/*
 * Carries each setting that differs between two readings of the file over to "live", so that what
 * was typed at the console stays. Writes a line for each, and returns how many. A setting that
 * needs a restart is put back in "after", so that the next reload reports it again.
 */
uint32_t pm_config_update(struct pm_config *live, const struct pm_config *before,
			  struct pm_config *after, FILE *out);

/* conf/osmperfmgr.conf. */
void pm_config_write_sample(FILE *out);

#endif
