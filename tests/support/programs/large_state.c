/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Writes the state of a large, busy fabric in which some ports wait, for the benchmark. */
#include <stdlib.h>

#include "osmperfmgr/ib/tick.h"
#include "osmperfmgr/state/snapshot.h"
#include "osmperfmgr/util/text.h"

#include "../fixture.h"

/* A leaf has so many hosts, and as many uplinks, each with a port at both ends. */
#define WIDTH 100
#define PORTS_PER_LEAF 400
#define MOST_LEAVES 254

/* The waiting is at random, which leaves the trace the most to search. */
static void make_busy(struct pm_db *db, double waiting)
{
	unsigned short seed[3] = { 1, 2, 3 };

	PM_FOR_EACH_NODE(node, db) {
		node->tick = node->type == PM_NODE_SWITCH ? PM_TICK_QUANTUM : 0;
		PM_FOR_EACH_PORT(port, db, node) {
			double rate = pm_link_data_rate(&port->link), busy = erand48(seed) / 2;

			for (uint32_t i = 0; i < PM_TRAFFIC_COUNTERS; i++)
				port->traffic[i] = (uint64_t)(erand48(seed) * 1e14);
			port->rate[PM_RATE_XMIT] = pm_port_peer(db, port)->rate[PM_RATE_RCV] =
				(float)(rate * busy / PM_WORD_BYTES);
			if (erand48(seed) < waiting)
				port->rate[PM_RATE_WAIT] =
					(float)(rate * (1 - busy) /
						(PM_TICK_QUANTUM & PM_TICK_BYTES));
		}
	}
}

int main(int argc, char **argv)
{
	uint64_t ports, percent;
	struct pm_db *db;
	bool written;

	if (argc != 3 || !pm_parse_number(argv[1], &ports) || !pm_parse_number(argv[2], &percent) ||
	    ports < PORTS_PER_LEAF || ports / PORTS_PER_LEAF > MOST_LEAVES) {
		fprintf(stderr, "usage: %s PORTS PERCENT_WAITING >STATE, with %d to %d ports\n",
			argv[0], PORTS_PER_LEAF, PORTS_PER_LEAF * MOST_LEAVES);
		return EXIT_FAILURE;
	}
	db = fixture_create((struct tree){
		.leaves = (uint32_t)ports / PORTS_PER_LEAF, .spines = WIDTH, .hosts = WIDTH });
	make_busy(db, (double)percent / 100);
	written = pm_snapshot_write(stdout, db) && fflush(stdout) == 0;
	if (!written)
		perror(argv[0]);
	pm_db_destroy(db);
	return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
