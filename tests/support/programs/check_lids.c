/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * check-lids PROGRAM PORT_GUID TIMEOUT_MS enabled|disabled: calls pm_check_lids() on the "GUID LID"
 * lines of its input. Prints a verdict per line, and then the error or "done".
 */
#include <stdlib.h>
#include <string.h>

#include "../../../plugin/manager/engine/lid_check.h"
#include "../../../plugin/manager/store/store.h"

static struct pm_host_state no_key(void *context)
{
	(void)context;
	return (struct pm_host_state){ 0 };
}

int main(int argc, char **argv)
{
	static const char *const verdicts[] = { "unknown", "confirmed", "moved" };
	static struct pm_lid_claim claims[UINT16_MAX];
	static struct pm_manager manager = { .lock = PTHREAD_MUTEX_INITIALIZER };
	static struct pm_host host;
	struct pm_error error;
	uint32_t count = 0;
	char line[64], *rest;

	if (argc != 5)
		return EXIT_FAILURE;
	host.discovery_program = argv[1];
	host.port_guid = strtoull(argv[2], NULL, 0);
	host.state = no_key;
	manager.host = &host;
	pm_config_defaults(&manager.config);
	manager.config.discovery_timeout_ms = strtoull(argv[3], NULL, 0);
	manager.enabled = !strcmp(argv[4], "enabled");
	for (; count < PM_ARRAY_SIZE(claims) && fgets(line, sizeof(line), stdin); count++) {
		claims[count].port_guid = strtoull(line, &rest, 0);
		claims[count].lid = (uint16_t)strtoul(rest, NULL, 0);
		claims[count].verdict = PM_LID_CONFIRMED; /* as an earlier check may have left it */
	}

	bool done = pm_check_lids(&manager, claims, count, &error);

	for (uint32_t i = 0; i < count; i++)
		puts(verdicts[claims[i].verdict]);
	puts(done ? "done" : error.text);
	return EXIT_SUCCESS;
}
