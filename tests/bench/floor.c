/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The floor: sends a sweep's requests through libibumad, and throws the replies away.
 * usage: floor TARGETS WINDOW, where TARGETS holds pairs of 16-bit LID and port. For each byte on
 * standard input, "1" or "2", it sweeps with that many MADs per port and prints a newline.
 */
#include <infiniband/umad.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/ib/pma.h"
#include "osmperfmgr/ib/topology.h"
#include "osmperfmgr/util/text.h"

#define TIMEOUT_MS 5000

static uint16_t targets[PM_MAX_PORTS][2];
static uint64_t umad[(sizeof(ib_user_mad_t) + PM_MAD_SIZE) / sizeof(uint64_t)];

static bool ask(int port, int agent, const uint16_t *target, uint16_t attribute)
{
	static uint32_t tid;

	memset(umad, 0, sizeof(ib_user_mad_t));
	umad_set_addr(umad, target[0], PM_DEFAULT_QP, 0, (int)PM_DEFAULT_QKEY);
	pm_mad_get(umad_get_mad(umad), ++tid, attribute, (uint8_t)target[1]);
	return umad_send(port, agent, umad, PM_MAD_SIZE, TIMEOUT_MS, 0) >= 0;
}

static bool sweep(int port, int agent, size_t count, size_t rounds, uint64_t window)
{
	if (!count)
		return false;
	for (size_t sent = 0, received = 0; received < count * rounds;) {
		for (; sent < count * rounds && sent - received < window; sent++)
			if (!ask(port, agent, targets[sent % count],
				 sent < count ? pm_attributes[PM_PORT_COUNTERS_EXTENDED].id :
						pm_attributes[PM_PORT_COUNTERS].id))
				return false;
		if (umad_poll(port, TIMEOUT_MS))
			return false;
		for (int length = PM_MAD_SIZE; umad_recv(port, umad, &length, 0) >= 0;
		     length = PM_MAD_SIZE)
			received++;
	}
	return true;
}

int main(int argc, char **argv)
{
	uint64_t window;
	FILE *list = argc == 3 && pm_parse_number(argv[2], &window) ? fopen(argv[1], "r") : NULL;

	if (!list)
		return EXIT_FAILURE;

	size_t count = fread(targets, sizeof(targets[0]), PM_ARRAY_SIZE(targets), list);
	int port = umad_open_port(NULL, 0);
	int agent = umad_register(port, PM_MAD_CLASS, PM_MAD_CLASS_VERSION, 0, NULL);

	fclose(list);
	for (int order; (order = getchar()) != EOF;) {
		if (agent < 0 || !sweep(port, agent, count, order == '2' ? 2 : 1, window))
			return EXIT_FAILURE;
		putchar('\n');
		fflush(stdout);
	}
	return EXIT_SUCCESS;
}
