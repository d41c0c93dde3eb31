/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How a fabric has done over a span: its availability, its peaks, and what keeps failing. */
#ifndef CLI_SUMMARY_TRACK_RECORD_H
#define CLI_SUMMARY_TRACK_RECORD_H

#include "../common/request.h"
#include "../history/coverage.h"
#include "leaders.h"

struct track_record {
	struct coverage coverage;
	/* The share of the time that cables were up; negative if there are none. */
	double switch_availability, host_availability;
	uint32_t alerts_raised, critical_raised;
	struct leaders peaks;		 /* ports, by utilisation */
	struct leaders cables, switches; /* by failures, if more than one */
};

/* Returns the span's DB, for pm_db_destroy(), or NULL with the reason. */
struct pm_db *track_record_read(struct track_record *record, const struct request *request,
				FILE *notes, struct pm_error *error);

#endif
