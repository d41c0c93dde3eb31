/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Gathers from the history all that bears on one run of a job. */
#ifndef CLI_JOB_INQUIRY_H
#define CLI_JOB_INQUIRY_H

#include "blame.h"
#include "hosts.h"

/* All zeros but for "run" is one that has yet to be made. */
struct inquiry {
	const struct job_run *run;
	struct pm_db *db; /* of the run's time; NULL if the inquiry failed */
	struct pm_error error;
	struct coverage coverage;
	struct job_hosts
		hosts; /* in the end, its "chosen" has all the cables that it may have used */
	struct blame blame;
	bool guessed; /* the routes of some of its time are unknown */
};

/* "also" is a pattern for the other hosts that it talks to, or NULL. inquiry_free() follows. */
bool inquiry_make(struct inquiry *inquiry, const char *history, const char *also, FILE *notes);
void inquiry_free(struct inquiry *inquiry);

#endif
