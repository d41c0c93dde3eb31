/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "inquiry.h"

#include "../common/clock.h"
#include "../history/span_db.h"
#include "../routes/routings.h"

#include "osmperfmgr/fabric/selection.h"

#include <stdlib.h>

/* The errors of a job's last moments are read by the sweep after its end. */
static int64_t until_of(const struct job_run *run, struct store *store)
{
	int64_t end_ms = PM_MIN(run->end_ms, wall_clock_ms());
	struct sample next = sample_after(store, end_ms);

	return next.id && next.previous_ms < end_ms && !(next.flags & SAMPLE_AFTER_GAP) ?
		       next.time_ms :
		       end_ms;
}

static bool find_parties(struct inquiry *inquiry, struct paths *paths, const char *also)
{
	if (!paths_open(paths, inquiry->db))
		return pm_fail(&inquiry->error, "out of memory");
	if (!job_hosts_find(&inquiry->hosts, inquiry->run, inquiry->db, &inquiry->error))
		return false;
	paths_join(paths, inquiry->hosts.chosen, false);
	if (!also)
		return true;

	bool *others = pm_select_cables(inquiry->db, also, &inquiry->error);

	if (!others)
		return false;
	paths_join(paths, others, true);
	free(others);
	return true;
}

static bool judge(struct inquiry *inquiry, struct store *store, const char *also)
{
	const struct job_run *run = inquiry->run;
	struct incidents incidents = { 0 };
	struct paths paths;
	bool judged = find_parties(inquiry, &paths, also);

	if (judged)
		incidents_find(&incidents, store, inquiry->db, run, &inquiry->coverage);
	if (judged && !store->failed)
		routings_trace(&paths, store,
			       (struct span){ .since_ms = run->start_ms,
					      .until_ms = PM_MIN(run->end_ms,
								 inquiry->coverage.until_ms) },
			       incidents.down_ms);
	judged = judged && !store->failed;
	for (uint32_t i = 0; judged && i < inquiry->db->port_count; i++)
		inquiry->hosts.chosen[i] = paths.use[i] != USE_NONE;
	judged = judged && blame_find(&inquiry->blame, &paths, inquiry->hosts.chosen, &incidents,
				      &inquiry->error);
	inquiry->guessed = paths.guessed;
	incidents_free(&incidents);
	paths_free(&paths);
	return judged;
}

bool inquiry_make(struct inquiry *inquiry, const char *history, const char *also, FILE *notes)
{
	const struct job_run *run = inquiry->run;
	struct store store;

	if (store_open(&store, history, false) &&
	    coverage_find(&inquiry->coverage, &store, run->start_ms, until_of(run, &store), notes))
		inquiry->db = span_db(&store, &inquiry->coverage, notes);

	bool judged = inquiry->db && judge(inquiry, &store, also);

	if (store_close(&store, &inquiry->error) && judged)
		return true;
	inquiry_free(inquiry);
	return false;
}

void inquiry_free(struct inquiry *inquiry)
{
	pm_db_destroy(inquiry->db);
	free(inquiry->hosts.chosen);
	inquiry->db = NULL;
	inquiry->hosts.chosen = NULL;
}
