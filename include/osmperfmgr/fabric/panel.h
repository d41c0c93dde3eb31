/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The labels on a switch's panel, where they are not the numbers of its ports. A cage of an NDR
 * switch holds two ports, so port 4 is labelled 2/2.
 */
#ifndef OSMPERFMGR_FABRIC_PANEL_H
#define OSMPERFMGR_FABRIC_PANEL_H

#include "osmperfmgr/db/db.h"

/* CAGE/PORT, or CAGE/PORT/HALF where ports can be split. Each counts from 1. All zeros is none. */
struct pm_label {
	uint8_t cage, port, half;
};

struct pm_label_text {
	char text[sizeof("255/255/255")];
};

/* Such as "2/2". It is "" if the port has no label but its number, or none that is known. */
struct pm_label_text pm_port_label(const struct pm_node *node, uint8_t number);

/* The number of the port with this label. Or 0, and *why_not is a clause about the node. */
uint8_t pm_label_port(const struct pm_node *node, struct pm_label label, const char **why_not);

/* The whole text must be the label. On failure *label is unchanged. */
bool pm_label_parse(const char *text, struct pm_label *label);
struct pm_label_text pm_label_text(struct pm_label label);

#endif
