/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Runs the discovery program, which keeps SMPs and their failures out of opensm. */
#ifndef PLUGIN_MANAGER_CHILD_H
#define PLUGIN_MANAGER_CHILD_H

#include <stdio.h>

#include "osmperfmgr/manager/manager.h"

struct pm_child_task {
	const char *option; /* or NULL */
	const void *input;
	size_t input_size;

	uint64_t timeout_ms; /* it is ended when it has been silent for this long */

	/* Takes its whole output. False if that is short or makes no sense. */
	bool (*read)(void *context, FILE *in);
	void *context;
};

static inline uint64_t pm_m_key(const struct pm_config *config, uint64_t hosts_key)
{
	return config->m_key ? config->m_key : hosts_key;
}

/* Blocks until the program has ended, which is soon after a disable. Without the lock. */
bool pm_child_run(struct pm_manager *manager, const struct pm_child_task *task,
		  struct pm_error *error);

#endif
