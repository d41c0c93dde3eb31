/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "faults.h"

#include <stdlib.h>
#include <string.h>

#include "mad.h"

bool faults_set(struct faults *faults, const char *name, long value)
{
	const struct {
		const char *name;
		long *value;
	} table[] = {
		{ "only_lid", &faults->only_lid },
		{ "lose_gets", &faults->lose_gets },
		{ "lose_sets", &faults->lose_sets },
		{ "lose_replies", &faults->lose_replies },
		{ "delay_ms", &faults->delay_ms },
		{ "duplicate", &faults->duplicate },
		{ "lose_smps_from_hop", &faults->lose_smps_from_hop },
		{ "only_smp_attribute", &faults->only_smp_attribute },
		{ "qp1_rate", &faults->qp1_rate },
		{ "qp1_stalled", &faults->qp1_stalled },
	};

	for (size_t i = 0; i < sizeof(table) / sizeof(*table); i++) {
		if (!strcmp(name, table[i].name)) {
			*table[i].value = value;
			return true;
		}
	}
	return false;
}

/* Never seeded, so that every run draws the same numbers. */
static bool by_chance(long percent)
{
	return percent && random() % 100 < percent;
}

static bool is_target(const struct faults *faults, const struct fake_hca_packet *packet)
{
	return mad_is_performance(packet) &&
	       (!faults->only_lid || faults->only_lid == packet->remote_lid);
}

static bool loses_smp(const struct faults *faults, const struct fake_hca_packet *packet)
{
	return faults->lose_smps_from_hop &&
	       MAD_FIELD(packet, hop_cnt) >= faults->lose_smps_from_hop &&
	       (!faults->only_smp_attribute || faults->only_smp_attribute == mad_attribute(packet));
}

bool faults_lose_sent(const struct faults *faults, const struct fake_hca_packet *packet)
{
	bool is_set = MAD_FIELD(packet, method) == UMAD_METHOD_SET;

	if (mad_is_directed(packet))
		return loses_smp(faults, packet);
	return is_target(faults, packet) &&
	       by_chance(is_set ? faults->lose_sets : faults->lose_gets);
}

struct arrival faults_on_arrival(const struct faults *faults, const struct fake_hca_packet *packet)
{
	if (!is_target(faults, packet))
		return (struct arrival){ .at_once = true };
	if (by_chance(faults->lose_replies))
		return (struct arrival){ 0 };

	bool late = faults->delay_ms || faults->duplicate;

	return (struct arrival){ .at_once = !late || faults->duplicate, .late = late };
}
