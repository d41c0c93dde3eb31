/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Cables an adapter of the guest's kernel to a node of ibsim, until standard input ends.
 *
 * A line of input is "plug", "unplug", "trace", "replies", or a fault's name and value. Its answer
 * ends with "done", and the next line must wait for that. adapter.py is the other side.
 */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "link.h"

struct bridge {
	struct link link;
	char *trace;
	size_t trace_size;
};

static void print_trace(struct bridge *bridge)
{
	fflush(bridge->link.trace);
	fwrite(bridge->trace, 1, bridge->trace_size, stdout);
	rewind(bridge->link.trace);
}

static bool obey(struct bridge *bridge)
{
	char line[80];

	if (!fgets(line, sizeof(line), stdin))
		return false;

	char *rest = line;
	const char *word = strsep(&rest, " \n");

	if (!strcmp(word, "plug"))
		link_plug(&bridge->link);
	else if (!strcmp(word, "unplug"))
		link_unplug(&bridge->link);
	else if (!strcmp(word, "trace"))
		print_trace(bridge);
	else if (!strcmp(word, "replies"))
		printf("%" PRIu64 "\n", bridge->link.replies);
	else if (!rest || !faults_set(&bridge->link.faults, word, strtol(rest, NULL, 10)))
		errx(1, "there is no command \"%s\"", word);
	puts("done");
	return !fflush(stdout);
}

int main(int argc, char **argv)
{
	static struct bridge bridge;

	if (argc != 4)
		errx(2, "usage: bridge IBSIM_SOCKET NODE_ID ADAPTER_NAME");

	FILE *trace = open_memstream(&bridge.trace, &bridge.trace_size);

	if (!trace)
		err(1, "cannot keep a trace");
	link_init(&bridge.link, argv[3], trace);
	simulator_attach(&bridge.link.simulator, argv[1], argv[2]);
	for (;;) {
		struct pollfd fds[1 + LINK_FDS] = { { .fd = fileno(stdin), .events = POLLIN } };
		int64_t wait_us = link_watch(&bridge.link, fds + 1);
		struct timespec timeout = { wait_us / 1000000, wait_us % 1000000 * 1000 };

		if (ppoll(fds, 1 + LINK_FDS, &timeout, NULL) < 0)
			err(1, "ppoll");
		if (fds[0].revents && !obey(&bridge))
			return 0;
		link_work(&bridge.link);
	}
}
