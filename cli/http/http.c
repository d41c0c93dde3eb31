/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "http.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

http_result http_respond(struct MHD_Connection *connection, uint32_t status,
			 struct MHD_Response *response, const char *const *headers)
{
	if (!response)
		return MHD_NO;

	http_result result = MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");

	for (; *headers && result == MHD_YES; headers += 2)
		result = MHD_add_response_header(response, headers[0], headers[1]);
	if (result == MHD_YES)
		result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

http_result http_respond_with_line(struct MHD_Connection *connection, uint32_t status,
				   const char *line)
{
	char text[sizeof(struct pm_error) + 1];

	snprintf(text, sizeof(text), "%s\n", line);
	return http_respond(
		connection, status,
		MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_COPY),
		WORDS("Content-Type", PLAIN_TEXT, "Allow", "GET, HEAD"));
}

static http_result take_request(void *context, struct MHD_Connection *connection, const char *path,
				const char *method, const char *version, const char *upload,
				size_t *upload_size, void **request)
{
	const struct http_server *server = context;

	(void)version, (void)upload;
	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		return http_respond_with_line(connection, MHD_HTTP_METHOD_NOT_ALLOWED,
					      "only GET and HEAD are served");
	/*
	 * libmicrohttpd closes the connection if we answer at its first call, so GET waits for the
	 * next. HEAD should close it: version 0.9.75 sends a stray last chunk after that.
	 */
	if (strcmp(method, "GET") == 0 && (!*request || *upload_size)) {
		*request = context;
		*upload_size = 0;
		return MHD_YES;
	}
	return server->answer(server->context, connection, path);
}

static sigset_t stop_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	return signals;
}

bool http_start(struct http_server *server, int listener, struct pm_error *error)
{
	const uint32_t flags =
		MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
	const sigset_t signals = stop_signals();

	/* The server's threads inherit the mask. */
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	server->daemon = MHD_start_daemon(flags | server->flags, 0, NULL, NULL, take_request,
					  server, MHD_OPTION_LISTEN_SOCKET, listener,
					  MHD_OPTION_ARRAY, server->options, MHD_OPTION_END);
	return server->daemon ||
	       pm_fail(error, "cannot start the HTTP server%s",
		       server->flags & MHD_USE_TLS ?
			       ": are the certificate and its key a pair, in PEM?" :
			       "");
}

bool http_stop_asked(void)
{
	const sigset_t signals = stop_signals();

	return sigtimedwait(&signals, NULL, &(struct timespec){ .tv_sec = 1 }) > 0;
}

void http_stop(struct http_server *server)
{
	MHD_stop_daemon(server->daemon);
}
