/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the command line asks of a command. */
#ifndef CLI_COMMON_REQUEST_H
#define CLI_COMMON_REQUEST_H

#include "osmperfmgr/report/cable_table.h"
#include "osmperfmgr/report/formats.h"
#include "osmperfmgr/report/records.h"

#include "source.h"

#define EXIT_USAGE 2
#define MAX_OPERANDS 2

enum output { OUTPUT_TABLE, OUTPUT_JSON, OUTPUT_CSV, OUTPUT_DOT, OUTPUT_DUMP };

struct request {
	struct source source;
	const char *operand[MAX_OPERANDS]; /* NULL where none was given */
	enum output output;
	const struct pm_format *dump; /* for OUTPUT_DUMP */
	enum pm_cable_sort sort;
	uint32_t limit; /* 0 for all */
	bool has_limit;
	uint64_t interval_ms;
	bool wait;
	bool details;
};

static inline enum pm_syntax request_syntax(const struct request *request)
{
	return request->output == OUTPUT_JSON ? PM_JSON : PM_CSV;
}

/* source_load(), and a warning on stderr if the manager is disabled or has not swept yet. */
struct pm_db *load_counters(const struct source *source, struct pm_error *error);

#endif
