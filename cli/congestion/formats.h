/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The roots of congestion as a table, as records and as a drawing. */
#ifndef CLI_CONGESTION_FORMATS_H
#define CLI_CONGESTION_FORMATS_H

#include "../common/result.h"
#include "summary.h"

struct root_list {
	struct forest forest;
	uint32_t count;	 /* of its first trees, which are shown */
	uint32_t found;	 /* in the whole fabric */
	uint32_t hidden; /* possible roots that a table or a drawing leaves out */
	bool details;	 /* every host and port, however many */
	/* Room to gather a record's lists in, with a place for each port of the fabric. */
	const char **texts;
	uint64_t *numbers;
};

struct root_row {
	const struct root_list *list;
	struct summary summary;
};

/* Of a struct root_row. */
void root_fields(struct pm_records *records, const void *item);
enum pm_tone root_cells(struct pm_short_text *cells, const void *item);
void root_notes(struct pm_footnote *note, const void *item);

void roots_footer(FILE *out, const struct root_list *list);

/* Of a result whose rows come from a struct root_list. False if memory is short. */
bool roots_draw(FILE *out, const struct result *result);

#endif
