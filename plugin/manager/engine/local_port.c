/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "local_port.h"

#include <inttypes.h>
#include <stdlib.h>

#define FULL_MEMBER 0x8000

/* A limited member can still reach the nodes that are full members. */
static bool has_default_pkey(const struct pm_local_port *port)
{
	for (uint32_t i = 0; i < port->pkey_count; i++)
		if ((port->pkeys[i] | FULL_MEMBER) == PM_DEFAULT_PKEY)
			return true;
	return false;
}

static const char *trouble_of(struct pm_engine *engine)
{
	struct pm_local_port port;
	const char *trouble = NULL;

	/* With no descriptor or memory to read it, the port is most likely as it was. */
	if (!pm_device_read(&engine->port, &port))
		return NULL;
	if (!port.active)
		trouble = "is not active";
	else if (!has_default_pkey(&port))
		trouble = "has no P_Key of the default partition";
	else if (engine->sweep)
		pm_sweep_set_pkeys(engine->sweep, port.pkeys, port.pkey_count);
	free(port.pkeys);
	return trouble;
}

bool pm_local_port_check(struct pm_engine *engine)
{
	const char *trouble = trouble_of(engine);
	struct pm_error error;

	if (trouble)
		pm_fail(&error, "%s port %" PRId32 " %s; not sweeping", engine->port.name,
			engine->port.port, trouble);
	pm_problem(engine->manager, PM_PROBLEM_LOCAL_PORT, trouble ? error.text : NULL);
	return !trouble;
}
