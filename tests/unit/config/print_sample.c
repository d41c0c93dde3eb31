/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* With no argument, prints the sample settings. With a file, prints what it changes. */
#include <stdlib.h>

#include "osmperfmgr/config/config.h"

static void complain(void *path, uint32_t line, const char *cause)
{
	fprintf(stderr, "%s:%u: %s\n", (const char *)path, line, cause);
}

int main(int argc, char **argv)
{
	struct pm_config defaults, config;

	if (argc < 2) {
		pm_config_write_sample(stdout);
		return EXIT_SUCCESS;
	}
	pm_config_defaults(&defaults);
	config = defaults;

	FILE *in = fopen(argv[1], "r");

	if (!in) {
		perror(argv[1]);
		return EXIT_FAILURE;
	}

	bool good = pm_config_read(&config, in, complain, argv[1]);
	struct pm_config live = defaults;

	fclose(in);
	pm_config_update(&live, &defaults, &config, stdout);
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
