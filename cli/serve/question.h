/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Makes a command's request of a URL. Only the commands and parameters listed there get through. */
#ifndef CLI_SERVE_QUESTION_H
#define CLI_SERVE_QUESTION_H

#include "../common/command.h"
#include "../http/http.h"

struct question {
	struct request request; /* points into the connection's own memory */
	bool is_health;
	bool needs_reading; /* of the manager, as request.db */
};

/* "serve" is the server's own request, which has the source. Returns an HTTP status. */
uint32_t question_parse(struct question *question, const struct request *serve,
			struct MHD_Connection *connection, const char *name,
			struct pm_error *error);

#endif
