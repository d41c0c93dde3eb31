/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A glance is one request for the error counters of a port, or for their sum over a switch. Its
 * reply is never booked, and so needs no check of the LID: it only makes ports due for a reading.
 * The glances at a node go one at a time, and share a struct pm_poll.
 */
#ifndef PLUGIN_CORE_SWEEP_GLANCE_H
#define PLUGIN_CORE_SWEEP_GLANCE_H

#include "port_poll.h"

bool pm_may_glance(const struct pm_round *round, const struct pm_node *node,
		   const struct pm_port *port);

/* At both of its ends. */
void pm_watch_read_cable(const struct pm_round *round, const struct pm_port *port);

/* False if the present stage has nothing to ask of the node. */
bool pm_glance_begin(struct pm_round *round, struct pm_poll *poll, struct pm_node *node);

void pm_glance_request(struct pm_round *round, const struct pm_poll *poll, uint32_t tid,
		       struct pm_request *request);

/* True if another glance at the node follows. */
bool pm_glance_on_reply(struct pm_round *round, struct pm_poll *poll, const uint8_t *mad,
			size_t length);

void pm_glance_on_no_reply(struct pm_round *round, const struct pm_poll *poll,
			   enum pm_no_reply cause);

#endif
