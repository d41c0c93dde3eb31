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

	/* It is ended after this long in all or, with "while_silent", since its last output. */
	uint64_t timeout_ms;
	bool while_silent;

	/* Takes its whole output. False if that is short or makes no sense. */
	bool (*read)(void *context, FILE *in);
	void *context;
};

/* Blocks until the program has ended, which is soon after a disable. Takes no lock. */
bool pm_child_run(struct pm_manager *manager, const struct pm_child_task *task,
		  struct pm_error *error);

#endif
