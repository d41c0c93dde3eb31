/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* osmperf-discover: walks the fabric or checks LIDs, for a manager outside the master SM. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../registers/job.h"
#include "driver.h"
#include "osmperfmgr/ib/lid_check.h"
#include "osmperfmgr/manager/discovery.h"
#include "osmperfmgr/util/text.h"
#include "walk.h"

static enum pm_discovery_status discover(uint64_t guid, struct window *window, FILE *out)
{
	const struct driver driver = { guid, SMP_CLASS_DIRECTED, out, pm_topology_write_progress };
	struct pm_topology topology = { 0 };
	struct walk walk = { 0 };

	window->job = walk_job(&walk);

	enum pm_discovery_status status =
		driver_run(&driver, window) ? walk_result(&walk, &topology) : PM_DISCOVERY_NO_PORT;

	if (status == PM_DISCOVERY_DONE && !pm_topology_write(&topology, out))
		status = PM_DISCOVERY_FAILED;
	pm_topology_free(&topology);
	found_free(&walk.found);
	return status;
}

/* The job that asks each claimed LID for its port's GUID, and writes verdicts as they come. */
struct lids {
	const struct pm_lid_claim *claims;
	uint32_t count, asked;
	FILE *out;
};

static void give_verdict(struct lids *lids, uint32_t claim, enum pm_lid_verdict verdict)
{
	struct pm_piped_verdict piped = { .claim = claim, .verdict = verdict };

	fwrite(&piped, sizeof(piped), 1, lids->out);
}

static bool next_lid(void *context, struct smp *smp)
{
	struct lids *lids = context;

	while (lids->asked < lids->count) {
		uint32_t claim = lids->asked++;
		uint16_t lid = lids->claims[claim].lid;

		if (lid && lid <= SMP_LAST_UNICAST_LID) {
			*smp = (struct smp){ .tag = claim, .attribute = SMP_NODE_INFO, .lid = lid };
			return true;
		}
		give_verdict(lids, claim, PM_LID_UNKNOWN);
	}
	return false;
}

static void finish_lid(void *context, const struct smp *smp, enum smp_result result,
		       const uint8_t *data)
{
	struct lids *lids = context;
	uint64_t owner = result == SMP_ANSWERED ? smp_node_info(data).port_guid : 0;

	if (!owner)
		give_verdict(lids, smp->tag, PM_LID_UNKNOWN);
	else if (owner == lids->claims[smp->tag].port_guid)
		give_verdict(lids, smp->tag, PM_LID_CONFIRMED);
	else
		give_verdict(lids, smp->tag, PM_LID_MOVED);
}

static bool flush_verdicts(FILE *out)
{
	return !fflush(out);
}

/* NULL if the input is not of this version, or memory is short. */
static struct pm_lid_claim *read_claims(uint32_t *count)
{
	uint32_t header[2];

	if (fread(header, sizeof(header), 1, stdin) != 1 || header[0] != PM_LID_CHECK_MAGIC ||
	    header[1] > PM_MAX_PORTS)
		return NULL;
	*count = header[1];

	struct pm_lid_claim *claims = calloc(*count + 1, sizeof(*claims));

	if (claims && fread(claims, sizeof(*claims), *count, stdin) == *count)
		return claims;
	free(claims);
	return NULL;
}

static enum pm_discovery_status check_lids(uint64_t guid, struct window *window, FILE *out)
{
	const struct driver driver = { guid, SMP_CLASS_LID_ROUTED, out, flush_verdicts };
	struct lids lids = { .out = out };
	struct pm_lid_claim *claims = read_claims(&lids.count);

	/* Written even for bad input, so that a plugin of another version sees the mismatch. */
	fwrite(&(uint32_t){ PM_LID_CHECK_MAGIC }, sizeof(uint32_t), 1, out);
	if (!claims)
		return PM_DISCOVERY_FAILED;
	lids.claims = claims;
	window->job = (struct smp_job){ &lids, next_lid, finish_lid };

	bool done = driver_run(&driver, window);

	free(claims);
	return done ? PM_DISCOVERY_DONE : PM_DISCOVERY_NO_PORT;
}

static bool parse_arguments(int32_t count, char **words, uint64_t *guid, struct window *window)
{
	uint64_t size = WINDOW_DEFAULT;

	if (count < 1 || count > 2 || !pm_parse_number(words[0], guid) ||
	    (count == 2 && !pm_parse_number(words[1], &size)) || !size || size > WINDOW_MAX)
		return false;
	window->size = (uint32_t)size;
	return true;
}

int main(int argc, char **argv)
{
	static struct window window;
	bool lids = argc > 1 && !strcmp(argv[1], PM_LID_CHECK_OPTION);
	bool registers = argc > 1 && !strcmp(argv[1], PM_REGISTERS_OPTION);
	uint64_t guid;
	sigset_t none;

	if (!parse_arguments(argc - 1 - lids - registers, argv + 1 + lids + registers, &guid,
			     &window) ||
	    fread(&window.m_key, sizeof(window.m_key), 1, stdin) != 1) {
		fputs("osmperf-discover is run by osmperfd and the osmperfmgr plugin, and not by hand.\n",
		      stderr);
		return PM_DISCOVERY_FAILED;
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);

	/* libibumad prints some of its complaints on standard output. */
	FILE *out = fdopen(dup(STDOUT_FILENO), "w");

	if (!out || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return PM_DISCOVERY_FAILED;

	enum pm_discovery_status status = registers ? read_registers(stdin, out) :
					  lids	    ? check_lids(guid, &window, out) :
						      discover(guid, &window, out);

	return fclose(out) ? PM_DISCOVERY_FAILED : (int)status;
}
