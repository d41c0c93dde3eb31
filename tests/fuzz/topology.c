/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The pipe from the discovery program, into a new DB and into one that has another fabric. */
#include "../model/world/fabric.h"
#include "osmperfmgr/fabric/apply_topology.h"
#include "osmperfmgr/health/forget.h"
#include "sweeping.h"

static void apply(struct pm_topology *topology, bool swept)
{
	struct pm_db *db = pm_db_create();

	if (swept)
		fuzz_sweep(db, NULL, 0);
	pm_db_apply(db, topology, swept, FUZZ_WALL_MS);
	fuzz_present(db);
	/* Half of it again, so that the DB has to fill gaps from what it has just been told. */
	topology->node_count /= 2;
	for (uint32_t i = 0; i < topology->port_count; i += 2)
		topology->ports[i].peer_guid = 0;
	pm_db_apply(db, topology, swept, FUZZ_WALL_MS);
	fuzz_present(db);
	fuzz_sweep(db, NULL, 0);
	pm_forget_expired(db, INT64_MAX, (struct pm_time){ 0 }, NULL);
	pm_db_destroy(db);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (uint32_t swept = 0; swept < 2; swept++) {
		struct pm_topology topology = { 0 };
		FILE *in = fuzz_stream(data, size);

		if (pm_topology_read(&topology, in, model_keep_name, NULL))
			apply(&topology, swept);
		pm_topology_free(&topology);
		fclose(in);
	}
	return 0;
}
