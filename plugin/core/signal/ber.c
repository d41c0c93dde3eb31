/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/signal/ber.h"

#include <string.h>

/* A level is a float's exponent, and nine bits of its fraction. */
#define LEVEL_SHIFT 14

/* The median of fewer ports than this says nothing of what is usual. */
#define FEWEST_FOR_MEDIAN 3

#define RISE_RATIO 10
#define LEAST_RISEN_BER 1e-9

uint16_t pm_ber_level(double ber)
{
	float narrow = (float)PM_MIN(ber, 1);
	uint32_t bits;

	memcpy(&bits, &narrow, sizeof(bits));
	return ber > 0 ? (uint16_t)((bits + PM_BIT(LEVEL_SHIFT - 1)) >> LEVEL_SHIFT) : 0;
}

double pm_ber_of_level(uint16_t level)
{
	uint32_t bits = (uint32_t)level << LEVEL_SHIFT;
	float ber;

	memcpy(&ber, &bits, sizeof(ber));
	return ber;
}

static bool has_rate(const struct pm_port *port, const struct pm_fec *fec)
{
	return fec->raw_ber >= 0 && port->link.state != PM_LINK_DOWN;
}

float pm_port_raw_ber(const struct pm_db *db, const struct pm_port *port)
{
	const struct pm_fec *fec = pm_fec_find(db, port);

	return fec && has_rate(port, fec) ? fec->raw_ber : -1;
}

struct pm_ber pm_port_ber(const struct pm_db *db, const struct pm_port *port)
{
	const struct pm_fec *fec = pm_fec_find(db, port);
	struct pm_ber ber = PM_UNKNOWN_BER;

	if (!fec || !has_rate(port, fec))
		return ber;
	ber.raw = fec->raw_ber;
	ber.lower_bound = fec->ber_floor;
	ber.worst_lane = (int8_t)(fec->worst_lane - 1);
	ber.lopsided = fec->lopsided;
	if (fec->earlier)
		ber.earlier = fec->earlier > pm_ber_level(PM_LEAST_BER) ?
				      pm_ber_of_level(fec->earlier) :
				      0;
	if (port->link.speed < PM_SPEEDS && db->median_ber[port->link.speed])
		ber.median = pm_ber_of_level(db->median_ber[port->link.speed]);
	return ber;
}

bool pm_port_set_ber(struct pm_db *db, const struct pm_port *port, struct pm_ber ber)
{
	struct pm_fec *fec = pm_fec_add(db, port);

	if (!fec)
		return false;
	fec->raw_ber = (float)ber.raw;
	fec->ber_floor = ber.lower_bound;
	fec->worst_lane = (uint32_t)(ber.worst_lane + 1);
	fec->lopsided = ber.lopsided;
	fec->earlier = pm_ber_level(ber.earlier);
	return true;
}

/* The index of the bucket that holds the item of this rank, which becomes its rank in there. */
static uint32_t bucket_of(const uint32_t counts[UINT8_MAX + 1], uint32_t *rank)
{
	uint32_t bucket = 0;

	while (*rank >= counts[bucket])
		*rank -= counts[bucket++];
	return bucket;
}

/* Counts each speed's levels by their upper byte, or by the lower one within its "upper". */
static void count_levels(const struct pm_db *db, const uint32_t upper[PM_SPEEDS],
			 uint32_t counts[PM_SPEEDS][UINT8_MAX + 1])
{
	memset(counts, 0, PM_SPEEDS * sizeof(*counts));
	for (uint32_t i = 0; i < db->fec_count; i++) {
		const struct pm_fec *fec = &db->fec[i];
		const struct pm_port *port = &db->ports[fec->port];

		if (!has_rate(port, fec) || port->link.speed >= PM_SPEEDS)
			continue;

		uint16_t level = pm_ber_level(fec->raw_ber);

		if (!upper)
			counts[port->link.speed][level >> 8]++;
		else if (level >> 8 == upper[port->link.speed])
			counts[port->link.speed][level & UINT8_MAX]++;
	}
}

void pm_db_find_median_bers(struct pm_db *db)
{
	uint32_t counts[PM_SPEEDS][UINT8_MAX + 1], upper[PM_SPEEDS] = { 0 }, rank[PM_SPEEDS];
	pm_set speeds = 0;

	memset(db->median_ber, 0, sizeof(db->median_ber));
	if (!db->fec_count)
		return;
	count_levels(db, NULL, counts);
	for (uint32_t speed = 0; speed < PM_SPEEDS; speed++) {
		uint32_t ports = 0;

		for (uint32_t bucket = 0; bucket <= UINT8_MAX; bucket++)
			ports += counts[speed][bucket];
		if (ports < FEWEST_FOR_MEDIAN)
			continue;
		speeds |= PM_BIT(speed);
		rank[speed] = (ports - 1) / 2;
		upper[speed] = bucket_of(counts[speed], &rank[speed]);
	}
	count_levels(db, upper, counts);
	PM_FOR_EACH_BIT(speed, speeds)
		db->median_ber[speed] =
			(uint16_t)(upper[speed] << 8 | bucket_of(counts[speed], &rank[speed]));
}

bool pm_ber_has_risen(double raw, double earlier)
{
	return earlier >= 0 && raw >= RISE_RATIO * earlier && raw >= LEAST_RISEN_BER;
}
