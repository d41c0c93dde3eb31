/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An event as one line of fields with tabs between, without its seq and its newline. */
#ifndef PLUGIN_CORE_HEALTH_JOURNAL_LINE_H
#define PLUGIN_CORE_HEALTH_JOURNAL_LINE_H

#include "osmperfmgr/health/journal.h"

#define PM_JOURNAL_LINE_SIZE 4096

/* Cleans each text, and cuts one that is too long. */
void pm_journal_line_format(char line[PM_JOURNAL_LINE_SIZE], const struct pm_journal_entry *entry);

uint64_t pm_journal_line_time(const char *line);

/* Cuts the line up and cleans its texts, to which the entry then points. */
bool pm_journal_line_parse(char *line, struct pm_journal_entry *entry);

#endif
