/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DEFAULT_WIDTH 80

static uint32_t width(void)
{
	const char *setting = getenv("COLUMNS");
	struct winsize window;
	uint64_t columns;

	if (setting && pm_parse_number(setting, &columns) && columns)
		return (uint32_t)PM_MIN(columns, UINT16_MAX);
	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) && window.ws_col)
		return window.ws_col;
	return isatty(STDOUT_FILENO) ? DEFAULT_WIDTH : 0;
}

struct pm_screen terminal_screen(void)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return (struct pm_screen){ .width = width(),
				   .coloured = isatty(STDOUT_FILENO) && !(refusal && *refusal) &&
					       terminal && strcmp(terminal, "dumb") != 0 };
}

int terminal_query(const struct request *request, struct pm_error *error)
{
	struct result result;

	request_query(request, &result);
	if (result.notes.size)
		fputs(result.notes.text, stderr);
	*error = result.error;
	if (!result_print(stdout, &result)) {
		pm_fail(error, "out of memory");
		result.status = command_failure(request->command, EXIT_FAILURE);
	}
	result_free(&result);
	return result.status;
}

void report_change(struct pm_error *last, const struct pm_error *now, const char *meanwhile,
		   const char *over)
{
	if (!strcmp(last->text, now->text))
		return;
	fprintf(stderr, "osmperf: %s%s\n", now->text, *now->text ? meanwhile : over);
	*last = *now;
}
