/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "fec_plan.h"

#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/signal/ber.h"
#include "osmperfmgr/signal/measure_ber.h"
#include "osmperfmgr/signal/residual.h"
#include "refusals.h"

/* A port is suspect from this share of the rate that alerts. */
#define SUSPECT_SHARE 0.1

/* A counter is cleared once it is half full, which must not come as a surprise. */
#define QUARTER_FULL (UINT32_MAX / 4.0)

/* A node that has never served the attribute is asked once more after so long. */
#define RETRY_MS 86400000

bool pm_fec_wanted(const struct pm_round *round, const struct pm_port *port)
{
	return round->config->fec_interval_ms && port->flags & PM_PORT_LINKED &&
	       port->link.state > PM_LINK_DOWN && port->link.speed >= PM_FDR &&
	       !pm_port_noted(port, PM_NOTE_NO_FEC);
}

static bool is_suspect(const struct pm_config *config, const struct pm_port *port,
		       const struct pm_fec *fec)
{
	if (config->alert_effective_ber > 0 &&
	    pm_port_effective_ber(port) >= config->alert_effective_ber * SUSPECT_SHARE)
		return true;
	if (fec->raw_ber <= 0)
		return false;
	return (config->alert_raw_ber > 0 &&
		fec->raw_ber >= config->alert_raw_ber * SUSPECT_SHARE) ||
	       pm_ber_has_risen(fec->raw_ber, fec->earlier ? pm_ber_of_level(fec->earlier) : -1) ||
	       pm_fec_counts_per_second(fec, port) * (double)config->fec_interval_ms / 1000 >=
		       QUARTER_FULL;
}

static bool is_due(const struct pm_round *round, const struct pm_port *port,
		   const struct pm_fec *fec)
{
	const struct pm_config *config = round->config;

	/* Inherited totals can be told from ours only by a reading that both have booked. */
	if (!fec || !fec->measured || fec->blank || port->flags & PM_PORT_INHERITED)
		return true;

	/* Ports take their turns in different sweeps, so that all sweeps cost the same. */
	return (round->db->stat[PM_STAT_SWEEPS] + fec->port) % round->fec_sweeps == 0 ||
	       pm_fec_age_ms(fec, round->now.mono_us) >= (int64_t)config->fec_interval_ms ||
	       is_suspect(config, port, fec);
}

/* No rate spans a time in which the link was down, or one that the record's clock cannot hold. */
static bool is_interrupted(const struct pm_round *round, const struct pm_port *port,
			   const struct pm_fec *fec)
{
	return !pm_fec_wanted(round, port) || pm_fec_age_ms(fec, round->now.mono_us) < 0 ||
	       round->now.wall_ms - port->read_ms > INT32_MAX;
}

/* Returns whether the node has answered for any port, if only to refuse. */
static bool plan_ports(const struct pm_round *round, const struct pm_node *node, bool served)
{
	bool read = false;

	PM_FOR_EACH_PORT(port, round->db, node) {
		struct pm_fec *fec = pm_fec_find(round->db, port);

		if (fec && (!served || is_interrupted(round, port, fec)))
			pm_fec_interrupt(round->db, port);
		if (fec && (!served || pm_port_noted(port, PM_NOTE_NO_FEC)))
			pm_fec_drop_rate(round->db, port);
		read |= (fec && fec->read) || pm_port_noted(port, PM_NOTE_NO_FEC);
		port->flags &= ~PM_PORT_FEC_DUE;
		if (pm_fec_wanted(round, port) && is_due(round, port, fec))
			port->flags |= PM_PORT_FEC_DUE;
	}
	return read;
}

static bool is_served(const struct pm_round *round, const struct pm_node *node)
{
	return round->config->fec_interval_ms && node->capabilities & PM_CAP_FEC &&
	       !(node->flags & PM_NODE_IGNORED) && !pm_given_up(node, PM_EXTENDED_SPEEDS_COUNTERS);
}

void pm_fec_plan_node(const struct pm_round *round, struct pm_node *node)
{
	if (node->capabilities & PM_CAP_FEC || round->db->fec_count)
		plan_ports(round, node, is_served(round, node));
}

/* True if a multiple of this time has passed since the last plan. */
static bool has_come_round(const struct pm_round *round, uint64_t every_ms)
{
	int64_t every_us = (int64_t)every_ms * 1000;

	return every_us && round->now.mono_us / every_us != round->fec_planned_us / every_us;
}

/* Of the ports that have answered before, or of all. */
static void forget_refusals(const struct pm_db *db, const struct pm_node *node, bool all)
{
	PM_FOR_EACH_PORT(port, db, node)
		if (all || pm_fec_known(db, port))
			pm_port_note(port, PM_NOTE_NO_FEC, false);
}

void pm_fec_plan(struct pm_round *round)
{
	const struct pm_config *config = round->config;
	bool new_interval = has_come_round(round, config->fec_interval_ms);
	bool new_day = has_come_round(round, RETRY_MS);

	round->fec_planned_us = round->now.mono_us;
	round->fec_sweeps = (uint32_t)PM_MAX(config->fec_interval_ms / config->period_ms, 1);
	PM_FOR_EACH_NODE(node, round->db) {
		if (!(node->capabilities & PM_CAP_FEC))
			continue;

		if (new_day || new_interval)
			forget_refusals(round->db, node, new_day);

		bool read = plan_ports(round, node, is_served(round, node));

		if (read ? new_interval : new_day)
			pm_allow_one_try(node, PM_EXTENDED_SPEEDS_COUNTERS);
	}
}
