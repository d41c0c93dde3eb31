/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Settings are the defaults, then the host's values, then our own file. */
#ifndef PLUGIN_MANAGER_SETTINGS_H
#define PLUGIN_MANAGER_SETTINGS_H

#include "store/store.h"

/* Fills in the manager's settings. Bad lines are logged and skipped. */
void pm_settings_load(struct pm_manager *manager);

/* Serves the socket, unless it is off, and lets this group read it and our files. "" is none. */
void pm_settings_apply_group(struct pm_manager *manager, const char *group);

/* Says on "out" what changed. A bad file changes nothing. */
bool pm_settings_reload(struct pm_manager *manager, FILE *out, struct pm_error *error);

#endif
