/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What Slurm's accounting knows of a job. */
#ifndef CLI_HISTORY_SLURM_H
#define CLI_HISTORY_SLURM_H

#include "osmperfmgr/db/db.h"

/* The parts of an array or of a heterogeneous job count as one. */
struct job {
	char *hosts;		  /* a hostlist, to be freed */
	uint32_t host_count;	  /* 0 if unknown */
	int64_t start_ms, end_ms; /* the end is INT64_MAX while it runs */
};

/* "123", "123_4", "123+1" or "123.0". */
bool slurm_is_job_id(const char *text);

/* Runs sacct. */
bool slurm_find_job(struct job *job, const char *id, uint64_t timeout_ms, struct pm_error *error);

/* How many hosts the chosen adapters are in, by their names. */
bool slurm_count_hosts(uint32_t *count, const struct pm_db *db, const bool *chosen,
		       struct pm_error *error);

#endif
