/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What Slurm's accounting knows of a job. */
#ifndef CLI_JOB_SLURM_H
#define CLI_JOB_SLURM_H

#include "osmperfmgr/db/db.h"

/* One run of the whole job, of a task of an array, or of a component of a heterogeneous job. */
struct job_part {
	const char *id;
	const char *hosts; /* a hostlist */
	int64_t submit_ms; /* a requeue sets it anew */
	int64_t start_ms;  /* 0 if it has not started */
	int64_t end_ms;	   /* INT64_MAX while it runs */
	uint32_t host_count;
	uint32_t line;
	uint32_t run; /* from 0 */
};

/* A job that is requeued runs again. Its Nth run is that of each of its parts. */
struct job_run {
	const struct job_part *parts; /* no two have the same hostlist */
	uint32_t part_count;
	int64_t start_ms, end_ms; /* over all parts */
};

struct job {
	struct job_part *parts;
	uint32_t part_count;
	struct job_run *runs;
	uint32_t run_count;
	bool waiting; /* for its next run */
	char *answer; /* of sacct; the parts point into it */
};

/* "123", "123_4", "123+1", "123.0" or "123.batch". */
bool slurm_is_job_id(const char *text);

/* Runs sacct. job_free() follows in either case. */
bool slurm_find_job(struct job *job, const char *id, uint64_t timeout_ms, struct pm_error *error);
void job_free(struct job *job);

#endif
