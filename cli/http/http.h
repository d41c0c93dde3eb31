/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What "export" and "serve" share of libmicrohttpd: starting, stopping and responding. */
#ifndef CLI_HTTP_HTTP_H
#define CLI_HTTP_HTTP_H

#include <microhttpd.h>

#include "osmperfmgr/util/base.h"

/* Before 0.9.71, as on RHEL 8, a result is a plain int. */
#if MHD_VERSION < 0x00097002
typedef int http_result;
#else
typedef enum MHD_Result http_result;
#endif

#define PLAIN_TEXT "text/plain; charset=utf-8"
#define BLOCK_BYTES 65536
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

struct http_server {
	/* Answers a GET or a HEAD, on the thread that each connection has. */
	http_result (*answer)(void *context, struct MHD_Connection *connection, const char *path);
	void *context;
	uint32_t flags;			/* libmicrohttpd's, beyond the usual ones */
	struct MHD_OptionItem *options; /* up to MHD_OPTION_END */
	struct MHD_Daemon *daemon;
};

/* Takes over the listening socket, and leaves SIGTERM and SIGINT to http_stop_asked(). */
bool http_start(struct http_server *server, int listener, struct pm_error *error);

/* Waits up to a second for one of those signals. */
bool http_stop_asked(void);

/* Cuts every connection. Waits only for the answers that are being worked out. */
void http_stop(struct http_server *server);

/* "headers" is pairs of name and value, up to a NULL name. Consumes the response. */
http_result http_respond(struct MHD_Connection *connection, uint32_t status,
			 struct MHD_Response *response, const char *const *headers);

http_result http_respond_with_line(struct MHD_Connection *connection, uint32_t status,
				   const char *line);

#endif
