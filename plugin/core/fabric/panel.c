/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/fabric/panel.h"

#include <stdlib.h>
#include <string.h>

/* Of a Quantum-2. */
#define CAGES 32
#define PORTS_PER_CAGE 2
#define PANEL_PORTS (CAGES * PORTS_PER_CAGE)

/*
 * How many port numbers each port on the panel has: 1, or 2 on a switch that is set up for
 * splitting. 0 if the node is not a Quantum-2.
 *
 * The DB keeps no DeviceID. But the tick tells a Quantum, and of those only a Quantum-2 has 64 or
 * 128 ports. One more may lead to its aggregation node.
 */
static uint32_t numbers_per_port(const struct pm_node *node)
{
	if (node->type != PM_NODE_SWITCH || node->tick != PM_TICK_QUANTUM)
		return 0;
	for (uint32_t numbers = 1; numbers <= 2; numbers++)
		if (node->last_number == numbers * PANEL_PORTS ||
		    node->last_number == numbers * PANEL_PORTS + 1)
			return numbers;
	return 0;
}

struct pm_label_text pm_port_label(const struct pm_node *node, uint8_t number)
{
	uint32_t numbers = numbers_per_port(node);

	if (!numbers || !number || number > numbers * PANEL_PORTS)
		return (struct pm_label_text){ "" };

	uint32_t index = (number - 1U) / numbers, half = (number - 1U) % numbers + 1;

	return pm_label_text((struct pm_label){ .cage = (uint8_t)(index / PORTS_PER_CAGE + 1),
						.port = (uint8_t)(index % PORTS_PER_CAGE + 1),
						.half = (uint8_t)(numbers > 1 ? half : 0) });
}

uint8_t pm_label_port(const struct pm_node *node, struct pm_label label, const char **why_not)
{
	uint32_t numbers = numbers_per_port(node);
	uint32_t index = (label.cage - 1U) * PORTS_PER_CAGE + label.port - 1;

	if (!numbers)
		*why_not =
			"labels are known only for NDR (Quantum-2) switches; give the port's number";
	else if (label.half && numbers == 1)
		*why_not = "its ports are not split, so a label is CAGE/PORT";
	else if (label.cage > CAGES || label.port > PORTS_PER_CAGE || label.half > numbers)
		*why_not = numbers == 1 ? "its labels are 1/1 to 32/2" :
					  "its labels are 1/1/1 to 32/2/2";
	else
		return (uint8_t)(index * numbers + PM_MAX(label.half, 1));
	return 0;
}

bool pm_label_parse(const char *text, struct pm_label *label)
{
	uint8_t parts[3] = { 0 };

	for (uint32_t i = 0; i < PM_ARRAY_SIZE(parts); i++) {
		size_t digits = strspn(text, "0123456789");
		uint64_t number = digits ? strtoull(text, NULL, 10) : 0;

		if (!number || number > UINT8_MAX)
			return false;
		parts[i] = (uint8_t)number;
		text += digits;
		if (i && !*text) {
			*label = (struct pm_label){ parts[0], parts[1], parts[2] };
			return true;
		}
		if (*text++ != '/')
			return false;
	}
	return false;
}

struct pm_label_text pm_label_text(struct pm_label label)
{
	struct pm_label_text shown = { "" };

	if (label.half)
		snprintf(shown.text, sizeof(shown.text), "%u/%u/%u", label.cage, label.port,
			 label.half);
	else if (label.cage)
		snprintf(shown.text, sizeof(shown.text), "%u/%u", label.cage, label.port);
	return shown;
}
