/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Cuts connections that take too long. libmicrohttpd cuts only those that are wholly idle. */
#ifndef CLI_SERVE_DEADLINES_H
#define CLI_SERVE_DEADLINES_H

#include <pthread.h>

#include "../http/http.h"

#define MAX_DESCRIPTORS 4096

/* A client has this long to send a request, and then that long to take the answer. */
#define REQUEST_MS 10000
#define ANSWER_MS 120000

struct deadlines {
	pthread_mutex_t lock;		       /* keeps a socket open while it is being cut */
	int64_t of_socket_ms[MAX_DESCRIPTORS]; /* 0 for none */
};

/* For MHD_OPTION_NOTIFY_CONNECTION, with the deadlines as its context. */
void deadlines_follow(void *context, struct MHD_Connection *connection, void **socket_context,
		      enum MHD_ConnectionNotificationCode code);

/* From now, the connection has ANSWER_MS. */
void deadline_extend(struct deadlines *deadlines, struct MHD_Connection *connection);

void deadlines_enforce(struct deadlines *deadlines);

#endif
