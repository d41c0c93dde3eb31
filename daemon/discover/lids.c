/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "lids.h"

#include "osmperfmgr/manager/discovery.h"

static void give_verdict(struct lids *lids, uint32_t claim, enum pm_lid_verdict verdict)
{
	struct pm_piped_verdict piped = { .claim = claim, .verdict = verdict };

	fwrite(&piped, sizeof(piped), 1, lids->out);
}

static bool next(void *context, struct smp *smp)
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

static void finish(void *context, const struct smp *smp, enum smp_result result,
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

struct smp_job lids_job(struct lids *lids)
{
	return (struct smp_job){ lids, next, finish };
}
