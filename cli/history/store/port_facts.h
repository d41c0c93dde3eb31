/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A port of a DB as facts, and back. counting.h has the totals. */
#ifndef CLI_HISTORY_PORT_FACTS_H
#define CLI_HISTORY_PORT_FACTS_H

#include "facts.h"
#include "osmperfmgr/health/view.h"
#include "osmperfmgr/signal/ber.h"

/* "slot_of" has the slot of each of the DB's ports. */
void port_to_facts(struct facts *facts, const uint32_t *slot_of, const struct pm_port_view *view);

/* Shifts the times among a port's facts, if the manager's clock was wrong by so much. */
void port_facts_redate(struct facts *facts, uint32_t slot, int64_t seconds);

void node_from_facts(struct pm_node *node, const struct facts *facts, uint32_t slot);

/* All but its peer and its rates. Ports must come in their order. False if memory is short. */
bool port_from_facts(struct pm_db *db, const struct pm_node *node, struct pm_port *port,
		     const struct facts *facts, uint32_t slot);

struct pm_link link_of_fact(uint64_t fact);

/* Negative if unknown. A higher rate is a higher fact. */
double ber_of_fact(uint64_t fact);
bool ber_is_lower_bound(const struct facts *facts, uint32_t slot);

/* Of FACT_MODULE_HEAT, and of the two after it. NAN if unknown. */
double celsius_of_fact(uint64_t fact);
double dbm_of_fact(uint64_t fact);

#endif
