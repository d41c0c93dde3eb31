/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What Slurm's accounting knows of a job. */
#ifndef CLI_HISTORY_SLURM_H
#define CLI_HISTORY_SLURM_H

#include "osmperfmgr/db/db.h"

/* The whole job, a task of an array, or a component of a heterogeneous job. */
struct job_part {
	const char *hosts; /* a hostlist */
	uint32_t host_count;
};

struct job {
	struct job_part *parts; /* no two have the same hostlist */
	uint32_t part_count;
	int64_t start_ms, end_ms; /* over all parts; the end is INT64_MAX while one runs */
	char *answer;		  /* of sacct; the parts point into it */
};

/* "123", "123_4", "123+1" or "123.0". */
bool slurm_is_job_id(const char *text);

/* Runs sacct. job_free() follows in either case. */
bool slurm_find_job(struct job *job, const char *id, uint64_t timeout_ms, struct pm_error *error);
void job_free(struct job *job);

#endif
