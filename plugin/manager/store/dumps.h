/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Dumps of the counters to a file, on request and periodically. */
#ifndef PLUGIN_MANAGER_DUMPS_H
#define PLUGIN_MANAGER_DUMPS_H

#include "osmperfmgr/report/formats.h"
#include "store.h"

/* An empty path is the default dump file. */
bool pm_dump(struct pm_manager *manager, const struct pm_format *format, const char *path,
	     struct pm_error *error);

/* The job PM_JOB_DUMP. */
void pm_dump_run(struct pm_manager *manager);

#endif
