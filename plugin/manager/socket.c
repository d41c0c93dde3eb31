/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "socket.h"

#include "osmperfmgr/os/control.h"

void pm_share_socket(struct pm_manager *manager, const char *group)
{
	const struct pm_control *control = manager->control;
	struct pm_error error;

	if (control)
		pm_problem(manager, PM_PROBLEM_SOCKET,
			   pm_control_share(control, group, &error) ? NULL : error.text);
}
