/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The events of a span or a pattern, from the journal or the history, as the rows of a query. */
#ifndef CLI_EVENTS_LISTING_H
#define CLI_EVENTS_LISTING_H

#include "../common/command.h"

/* Of a struct pm_journal_entry, which is what each row is. */
pm_fields_fn event_fields;

/* The time of --until, or with none the end of time. */
uint64_t events_until_ms(const struct request *request);

bool events_list(const struct request *request, struct result *result);

#endif
