/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* /api/v1/: runs a command's query, and sends what it would print. */
#ifndef CLI_SERVE_API_H
#define CLI_SERVE_API_H

#include <semaphore.h>

#include "../common/command.h"
#include "../http/http.h"
#include "reading.h"

struct api {
	const struct request *serve;
	struct readings readings;
	/* Health has turns of its own, so that no slow query keeps a prolog waiting. */
	sem_t health_turns, query_turns;
	atomic_bool stopping;
};

/* Keeps the pointer to the server's own request. */
void api_open(struct api *api, const struct request *serve);

/* After the last answer. */
void api_close(struct api *api);

http_result api_answer(struct api *api, struct MHD_Connection *connection, const char *name);

#endif
