/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "journal.h"

bool pm_events_command(struct pm_manager *manager, char *argument, FILE *out,
		       struct pm_error *error)
{
	(void)manager;
	(void)argument;
	(void)out;
	return pm_fail(error, "this manager keeps no journal of events");
}
