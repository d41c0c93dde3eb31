/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "suite.h"

#include "../model/runner.h"

void add_event(struct pm_journal *journal, const char *event, uint64_t time_ms)
{
	pm_journal_add(journal, &(struct pm_journal_entry){ .event = event, .time_ms = time_ms });
}

void add_long_events(struct pm_journal *journal, uint64_t count, uint64_t time_ms)
{
	char text[2001] = "";
	struct pm_journal_entry entry = { .event = "long",
					  .time_ms = time_ms,
					  .description = text };

	memset(text, 'x', sizeof(text) - 1);
	while (count--)
		pm_journal_add(journal, &entry);
}

void write_journal(FILE *out, const struct pm_journal *journal, uint64_t after)
{
	pm_journal_write_heading(out, journal);
	if (journal)
		pm_journal_write_after(out, journal, after);
	fputs(PM_JOURNAL_END, out);
}

int main(void)
{
	TCase *tests = tcase_create("events");

	add_feed_tests(tests);
	add_journal_tests(tests);
	add_moment_tests(tests);
	return run_tests(tests);
}
