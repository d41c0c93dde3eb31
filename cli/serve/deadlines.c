/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "deadlines.h"

#include "../common/clock.h"

static void set(struct deadlines *deadlines, struct MHD_Connection *connection, int64_t ms)
{
	int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;

	pthread_mutex_lock(&deadlines->lock);
	if (fd >= MAX_DESCRIPTORS)
		shutdown(fd, SHUT_RDWR);
	else if (fd >= 0)
		deadlines->of_socket_ms[fd] = ms;
	pthread_mutex_unlock(&deadlines->lock);
}

void deadlines_follow(void *context, struct MHD_Connection *connection, void **socket_context,
		      enum MHD_ConnectionNotificationCode code)
{
	(void)socket_context;
	set(context, connection,
	    code == MHD_CONNECTION_NOTIFY_STARTED ? monotonic_ms() + REQUEST_MS : 0);
}

void deadline_extend(struct deadlines *deadlines, struct MHD_Connection *connection)
{
	set(deadlines, connection, monotonic_ms() + ANSWER_MS);
}

void deadlines_enforce(struct deadlines *deadlines)
{
	int64_t now_ms = monotonic_ms();

	pthread_mutex_lock(&deadlines->lock);
	for (int fd = 0; fd < MAX_DESCRIPTORS; fd++)
		if (deadlines->of_socket_ms[fd] && deadlines->of_socket_ms[fd] < now_ms)
			shutdown(fd, SHUT_RDWR);
	pthread_mutex_unlock(&deadlines->lock);
}
