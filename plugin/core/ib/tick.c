/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/ib/tick.h"

/* From "Congestion Assessment" in the manual of ibdiagnet. */
static const struct {
	uint16_t first, last, tick;
} nvidia_switches[] = {
	{ 0xc738, 0xc73b, PM_TICK_SWITCH_IB }, /* SwitchX */
	{ 0xcb20, 0xcb20, PM_TICK_SWITCH_IB }, /* Switch-IB */
	{ 0xcf08, 0xcf08, PM_TICK_SWITCH_IB }, /* Switch-IB 2 */
	{ 54000, 54000, PM_TICK_QUANTUM },     /* Quantum */
	{ 54002, 54002, PM_TICK_QUANTUM },     /* Quantum-2 */
	{ 54004, 54004, PM_TICK_QUANTUM },     /* Quantum-3 */
};

uint16_t pm_tick_of_device(uint32_t vendor, uint16_t device)
{
	for (uint32_t i = 0; vendor == PM_NVIDIA && i < PM_ARRAY_SIZE(nvidia_switches); i++)
		if (device >= nvidia_switches[i].first && device <= nvidia_switches[i].last)
			return nvidia_switches[i].tick;
	return 0;
}
