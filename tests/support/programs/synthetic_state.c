/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Writes the state file of a large, busy fabric, for testing and measuring the exporter. */
#include <stdlib.h>

#include "osmperfmgr/state/snapshot.h"
#include "osmperfmgr/util/text.h"

#include "../busy_fabric.h"

#define MAX_PORTS 160000

int main(int argc, char **argv)
{
	const uint32_t step = FABRIC_PORTS_PER_LEAF;
	struct pm_db *db;
	uint64_t ports;
	bool written;

	if (argc != 2 || !pm_parse_number(argv[1], &ports) || ports > MAX_PORTS || ports % step) {
		fprintf(stderr, "usage: %s PORTS >STATE, with a multiple of %u up to %d\n", argv[0],
			step, MAX_PORTS);
		return EXIT_FAILURE;
	}
	db = fabric_busy_tree((uint32_t)ports / step);
	written = pm_snapshot_write(stdout, db) && fflush(stdout) == 0;
	if (!written)
		perror(argv[0]);
	pm_db_destroy(db);
	return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
