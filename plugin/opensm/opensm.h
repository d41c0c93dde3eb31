/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* opensm's headers, and what the files that include them share. */
#ifndef PLUGIN_OPENSM_OPENSM_H
#define PLUGIN_OPENSM_OPENSM_H

/* This must come first, or osm_opensm_t silently gets another layout. */
#include <opensm/osm_config.h>

#include <opensm/osm_console.h>
#include <opensm/osm_opensm.h>
#include <opensm/osm_version.h>

#include "osmperfmgr/manager/manager.h"

/* tables.c: pm_host's copy_topology. */
bool pm_tables_copy(osm_opensm_t *osm, struct pm_topology *topology, uint64_t *hold_us);
bool pm_tables_copy_routes(osm_opensm_t *osm, struct pm_route_slice *slice, uint64_t *hold_us);

/* builtin.c: all that depends on whether opensm was built with its own PerfMgr. */
void pm_builtin_settings(const osm_opensm_t *osm, struct pm_config *config);
bool pm_opensm_is_bound(const osm_opensm_t *osm);
void pm_builtin_disable(osm_opensm_t *osm);

/*
 * console.c. In create(): keeps opensm's main thread from opening the console. The result is to be
 * freed in delete(). NULL if there is no console, or if memory is short.
 */
char *pm_console_claim(osm_opensm_t *osm);

/* Opens the console and serves it, until "stop" becomes readable or the input ends. */
void pm_console_serve(osm_opensm_t *osm, struct pm_manager *manager, int stop);

/* interpreter.c: what a line typed at the console does. */
struct pm_interpreter {
	osm_opensm_t *osm;
	struct pm_manager *manager;
	int readable; /* always readable, since osm_console() polls before it reads */
	bool looping; /* in "status loop" */
};

/* Replaces opensm's prompt function, which would block on a client that does not read. */
void pm_console_prompt(FILE *out);

/* Cuts the line up, and writes the answer and the prompt. False for "quit". */
bool pm_interpret(struct pm_interpreter *interpreter, char *line, FILE *out);

/* Ends a "status loop" whose client has gone. */
void pm_interpreter_reset(struct pm_interpreter *interpreter);

#endif
