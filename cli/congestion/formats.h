/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The forest on stdout. */
#ifndef CLI_CONGESTION_FORMATS_H
#define CLI_CONGESTION_FORMATS_H

#include "osmperfmgr/report/records.h"

#include "trees.h"

struct showing {
	const struct forest *forest;
	uint32_t count; /* of its first trees */
	uint32_t found; /* in the whole fabric */
	bool details;	/* every host and port, however many */
};

bool congestion_table(const struct showing *showing, struct pm_error *error);
bool congestion_records(const struct showing *showing, enum pm_syntax syntax,
			struct pm_error *error);
bool congestion_drawing(const struct showing *showing, struct pm_error *error);

#endif
