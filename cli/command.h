/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The client's commands, and what the command line gives them. */
#ifndef OSMPERF_COMMAND_H
#define OSMPERF_COMMAND_H

#include "osmperfmgr/report/cable_table.h"
#include "osmperfmgr/report/formats.h"
#include "osmperfmgr/report/records.h"
#include "source.h"

#define EXIT_USAGE 2
#define MAX_OPERANDS 2

/* A monitoring plugin's exit codes. */
enum verdict { CHECK_OK, CHECK_WARNING, CHECK_CRITICAL, CHECK_UNKNOWN };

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

/* Writes to stdout and returns the exit status. The caller prints the error, if one was set. */
typedef int command_fn(const struct request *request, struct pm_error *error);

command_fn command_status, command_enable, command_disable, command_sweep, command_clear,
	command_reload, command_snapshot, command_ports, command_links, command_top, command_check,
	command_diff;

static inline enum pm_syntax request_syntax(const struct request *request)
{
	return request->output == OUTPUT_JSON ? PM_JSON : PM_CSV;
}

/* source_load(), with a word on stderr where the answer will be empty or frozen. */
struct pm_db *load_counters(const struct source *source, struct pm_error *error);

#endif
