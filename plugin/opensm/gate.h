/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Keeps our threads out of opensm once it frees its memory. A thread of ours may use opensm's code
 * or data, or another plugin's, only between pm_gate_enter() and pm_gate_leave(), and may not wait
 * for a client or for one of our files there. These may nest.
 */
#ifndef PLUGIN_OPENSM_GATE_H
#define PLUGIN_OPENSM_GATE_H

#include <stdbool.h>

/* False if the gate is closed: opensm is gone, and there is nothing to leave. */
bool pm_gate_enter(void);
void pm_gate_leave(void);

/* Returns when nobody is inside, however long that takes. Others may enter afterwards. */
void pm_gate_wait(void);

/* The same, but nobody enters again. */
void pm_gate_close(void);

#endif
