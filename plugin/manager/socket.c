/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "socket.h"

#include "osmperfmgr/os/control.h"

void pm_socket_serve(struct pm_manager *manager, const char *group)
{
	struct pm_control *control = manager->control;
	struct pm_error error;
	gid_t gid = PM_NO_GROUP;

	if (!control)
		return;

	/* Here, since a slow directory service must not hold up the listening thread. */
	bool known = !*group || pm_group_find(group, &gid, &error);

	pm_control_serve(control, gid);
	pm_problem(manager, PM_PROBLEM_GROUP, known ? NULL : error.text);
}

void pm_socket_report(void *manager, const char *trouble)
{
	pm_problem(manager, PM_PROBLEM_SOCKET, trouble);
}
