/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* osmperfmgr.conf, and a reload from the defaults to it. */
#include <string.h>

#include "osmperfmgr/config/config.h"
#include "target.h"

static void count_complaint(void *context, uint32_t line, const char *cause)
{
	(void)line;
	REQUIRE(*cause && !strchr(cause, '\n'));
	++*(uint32_t *)context;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *in = fuzz_stream(data, size);
	struct pm_config before, after, live;
	uint32_t complaints = 0;

	pm_config_defaults(&before);
	live = after = before;

	bool clean = pm_config_read(&after, in, count_complaint, &complaints);

	fclose(in);
	REQUIRE(clean == !complaints);
	/* The sweep divides by these, or could not end without them. */
	REQUIRE(after.period_ms && after.alert_window_ms && after.mad_timeout_ms);
	REQUIRE(after.window && after.per_node && after.per_node <= UINT8_MAX);
	pm_config_update(&live, &before, &after, fuzz_sink());
	REQUIRE(!pm_config_update(&before, &live, &after, fuzz_sink()));
	return 0;
}
