/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Admits a request by its token, and answers it from the page's files or the API. */
#ifndef CLI_SERVE_SITE_H
#define CLI_SERVE_SITE_H

#include "api.h"
#include "deadlines.h"
#include "token.h"

struct site {
	struct token token;
	/* A browser sends a host's cookies to all its ports, so each server names its own. */
	struct pm_short_text cookie;
	bool has_tls;
	struct api api;
	struct deadlines deadlines;
};

/* For struct http_server, with the site as its context. */
http_result site_answer(void *context, struct MHD_Connection *connection, const char *path);

#endif
