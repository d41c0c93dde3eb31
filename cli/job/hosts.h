/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The cables of a job's hosts. Slurm names hosts, so only an adapter's short name can match. */
#ifndef CLI_JOB_HOSTS_H
#define CLI_JOB_HOSTS_H

#include "slurm.h"

struct job_hosts {
	bool *chosen; /* per port, at both ends; to be freed */
	uint32_t found;
	uint32_t missing; /* the most that any one part lacks */
};

/* It is an error if none is found. */
bool job_hosts_find(struct job_hosts *hosts, const struct job_run *run, const struct pm_db *db,
		    struct pm_error *error);

#endif
