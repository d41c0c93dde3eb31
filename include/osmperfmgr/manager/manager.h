/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The performance manager as a whole, with no knowledge of opensm. Any thread may call it. */
#ifndef OSMPERFMGR_MANAGER_MANAGER_H
#define OSMPERFMGR_MANAGER_MANAGER_H

#include "osmperfmgr/manager/host.h"

struct pm_manager;

/* Reads the settings, and starts no thread. The host must outlive the manager. */
struct pm_manager *pm_manager_create(const struct pm_host *host);

/* Once opensm has bound its own ports: opens the control socket, and enables if so set. */
void pm_manager_start(struct pm_manager *manager);

/* Makes every command that waits return. It cannot be enabled after this. */
void pm_manager_close(struct pm_manager *manager);

/*
 * Disables, saves and frees, within 1.5 s, or 30 s if standalone. False if a thread is stuck, as on
 * a dead disk: the manager and the host's memory must then be left alone, and that thread may still
 * call the host.
 */
bool pm_manager_destroy(struct pm_manager *manager);

/* In place of pm_manager_destroy() if a caller is itself stuck: saves, and frees nothing. */
void pm_manager_abandon(struct pm_manager *manager);

/* These three take no lock, so opensm may call them with its own held. */
void pm_manager_topology_changed(struct pm_manager *manager);
void pm_manager_names_may_change(struct pm_manager *manager);
void pm_manager_may_not_clear(struct pm_manager *manager); /* for a loss that state() may miss */

/* The built-in PerfMgr's words for the state and the sweep state. */
void pm_manager_describe(struct pm_manager *manager, const char **state, const char **sweep_state);

void pm_log(struct pm_manager *manager, enum pm_log_level level, const char *format, ...)
	PM_PRINTF(3, 4);

#endif
