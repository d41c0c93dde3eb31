/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "socket.h"

#include "osmperfmgr/os/control.h"
#include "store/journal.h"

/* Whoever may read through the socket may read the state file and the journal too. */
static void share_files(struct pm_manager *manager, gid_t group)
{
	if (atomic_exchange(&manager->reader_group, group) == group)
		return;
	pm_lock(manager);
	if (manager->db)
		pm_save_soon(manager);
	pm_unlock(manager);
	pm_journal_flush(manager);
}

void pm_socket_serve(struct pm_manager *manager, const char *group)
{
	struct pm_control *control = manager->control;
	struct pm_error error;
	gid_t gid = PM_NO_GROUP;
	/* Here, since a slow directory service must not hold up the listening thread. */
	bool known = !*group || pm_group_find(group, &gid, &error);

	if (control)
		pm_control_serve(control, gid);
	share_files(manager, gid);
	pm_problem(manager, PM_PROBLEM_GROUP, known ? NULL : error.text);
}

void pm_socket_report(void *manager, const char *trouble)
{
	pm_problem(manager, PM_PROBLEM_SOCKET, trouble);
}
