/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* osmperfd, as the host that the manager sees. */
#ifndef DAEMON_HOST_H
#define DAEMON_HOST_H

#include <pthread.h>

#include "name_map.h"
#include "osmperfmgr/manager/host.h"

struct daemon_host {
	struct pm_host host;
	char *discovery_program, *directory;
	pthread_mutex_t names_lock; /* no other lock is taken under it */
	struct name_map names;
};

/* Also chooses the port. A NULL file is the default. Free the host even if this fails. */
bool daemon_host_init(struct daemon_host *daemon, const char *settings_file,
		      struct pm_error *error);
void daemon_host_free(struct daemon_host *daemon);

#endif
