/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "server.h"

#include <malloc.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>

#include "../common/clock.h"
#include "../common/terminal.h"
#include "body.h"
#include "filter.h"
#include "osmperfmgr/health/verdict.h"

/* Before 0.9.71, as on RHEL 8, a result is a plain int. */
#if MHD_VERSION < 0x00097002
typedef int http_result;
#else
typedef enum MHD_Result http_result;
#endif

/* Each scrape holds a copy of the DB, so these bound the memory, and for how long it is held. */
#define MAX_SCRAPES 4
#define MAX_SCRAPE_MS 120000
#define MAX_CONNECTIONS 32
#define MAX_CONNECTIONS_PER_HOST 16
#define MAX_IDLE_S 30
#define BLOCK_BYTES 65536

#define PLAIN_TEXT "text/plain; charset=utf-8"
#define METRICS_TEXT "text/plain; version=0.0.4; charset=utf-8"

struct scrape {
	struct server *server;
	struct pm_db *db;
	struct body *body;
	int64_t deadline_ms;
};

struct url_filter {
	struct pm_metrics_filter filter;
	struct pm_error error;
	bool good;
};

/* Refuses an old file, since its manager may be dead. Then makes ports' ages count from now. */
static bool bring_to_present(const struct server *server, struct pm_db *db, struct pm_error *error)
{
	uint64_t taken_ms = db->stat[PM_STAT_TAKEN_MS], now_ms = (uint64_t)wall_clock_ms();

	if (PM_MAX(now_ms, taken_ms) - PM_MIN(now_ms, taken_ms) > server->max_age_ms)
		return pm_fail(error, "%s was not saved within %s of now (--max-age)",
			       server->source.file, pm_duration_text(server->max_age_ms).text);
	db->stat[PM_STAT_TAKEN_MS] = PM_MAX(now_ms, taken_ms);
	return true;
}

/* NULL if there is no DB. Says on stderr why the manager is down, once for each change. */
static struct pm_db *load(struct server *server)
{
	struct pm_error error, trouble = { "" };
	struct pm_db *db = source_load(&server->source, &error);

	if (db && server->source.file && !bring_to_present(server, db, &error)) {
		pm_db_destroy(db);
		db = NULL;
	}
	if (!db || pm_why_not_sweeping(db))
		pm_fail(&trouble, "down: %s", db ? pm_why_not_sweeping(db) : error.text);
	pthread_mutex_lock(&server->lock);
	report_change(&server->trouble, &trouble, "", "up again");
	pthread_mutex_unlock(&server->lock);
	return db;
}

static void scrape_end(void *context)
{
	struct scrape *scrape = context;

	body_close(scrape->body);
	pm_db_destroy(scrape->db);
	/* Otherwise each thread's malloc arena keeps the DB's memory until the next scrape. */
	malloc_trim(0);
	scrape->server->scrapes--;
	free(scrape);
}

/* NULL if there is no room for another. */
static struct scrape *scrape_begin(struct server *server, struct pm_metrics_filter filter,
				   bool gzip)
{
	struct scrape *scrape = calloc(1, sizeof(*scrape));

	if (!scrape)
		return NULL;
	scrape->server = server;
	scrape->deadline_ms = monotonic_ms() + MAX_SCRAPE_MS;
	if (++server->scrapes <= MAX_SCRAPES) {
		scrape->db = load(server);
		scrape->body = body_open(scrape->db, filter, gzip);
	}
	if (!scrape->body) {
		scrape_end(scrape);
		return NULL;
	}
	return scrape;
}

/* A failure ends the body without its last chunk, so that no client takes a part for the whole. */
static ssize_t scrape_read(void *context, uint64_t position, char *buffer, size_t size)
{
	struct scrape *scrape = context;
	ssize_t length = body_read(scrape->body, buffer, size);

	(void)position;
	if (length < 0 || monotonic_ms() > scrape->deadline_ms)
		return MHD_CONTENT_READER_END_WITH_ERROR;
	return length ? length : MHD_CONTENT_READER_END_OF_STREAM;
}

/* "headers" is pairs of name and value, up to a NULL name. Consumes the response. */
static http_result respond(struct MHD_Connection *connection, uint32_t status,
			   struct MHD_Response *response, const char *const *headers)
{
	http_result result = MHD_YES;

	if (!response)
		return MHD_NO;
	for (; *headers && result == MHD_YES; headers += 2)
		result = MHD_add_response_header(response, headers[0], headers[1]);
	if (result == MHD_YES)
		result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static http_result respond_with_text(struct MHD_Connection *connection, uint32_t status,
				     const char *line)
{
	static const char *const headers[] = {
		"Content-Type", PLAIN_TEXT, "X-Content-Type-Options", "nosniff", "Allow",
		"GET, HEAD",	NULL,
	};
	char text[sizeof(struct pm_error) + 1];

	snprintf(text, sizeof(text), "%s\n", line);
	return respond(connection, status,
		       MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_COPY),
		       headers);
}

static http_result take_url_argument(void *context, enum MHD_ValueKind kind, const char *key,
				     const char *value)
{
	struct url_filter *url_filter = context;

	(void)kind;
	url_filter->good =
		filter_set(&url_filter->filter, key, value ? value : "", &url_filter->error);
	return url_filter->good ? MHD_YES : MHD_NO;
}

static http_result serve_metrics(struct server *server, struct MHD_Connection *connection)
{
	bool gzip = accepts_gzip(
		MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Accept-Encoding"));
	const char *const headers[] = {
		"Content-Type",
		METRICS_TEXT,
		"Vary",
		"Accept-Encoding",
		gzip ? "Content-Encoding" : NULL,
		"gzip",
		NULL,
	};
	struct url_filter url_filter = { .filter = server->filter, .good = true };
	struct MHD_Response *response;
	struct scrape *scrape;

	MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, take_url_argument,
				  &url_filter);
	if (!url_filter.good)
		return respond_with_text(connection, MHD_HTTP_BAD_REQUEST, url_filter.error.text);
	scrape = scrape_begin(server, url_filter.filter, gzip);
	if (!scrape)
		return respond_with_text(connection, MHD_HTTP_SERVICE_UNAVAILABLE,
					 "no room for another scrape at the moment");
	response = MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, scrape_read,
						     scrape, scrape_end);
	if (!response)
		scrape_end(scrape);
	return respond(connection, MHD_HTTP_OK, response, headers);
}

static http_result serve(void *context, struct MHD_Connection *connection, const char *path,
			 const char *method, const char *version, const char *upload,
			 size_t *upload_size, void **request)
{
	(void)version, (void)upload;
	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		return respond_with_text(connection, MHD_HTTP_METHOD_NOT_ALLOWED,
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
	if (strcmp(path, "/metrics") == 0)
		return serve_metrics(context, connection);
	return respond_with_text(connection,
				 strcmp(path, "/") == 0 ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND,
				 "osmperf export: the metrics are at /metrics");
}

bool server_start(struct server *server, int listener, struct pm_error *error)
{
	struct MHD_OptionItem options[] = {
		{ MHD_OPTION_LISTEN_SOCKET, listener, NULL },
		{ MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, NULL },
		{ MHD_OPTION_PER_IP_CONNECTION_LIMIT, MAX_CONNECTIONS_PER_HOST, NULL },
		{ MHD_OPTION_CONNECTION_TIMEOUT, MAX_IDLE_S, NULL },
		{ MHD_OPTION_END, 0, NULL },
	};

	server->daemon = MHD_start_daemon(
		MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL,
		NULL, serve, server, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
	return server->daemon || pm_fail(error, "cannot start the HTTP server");
}

void server_stop(struct server *server)
{
	MHD_stop_daemon(server->daemon);
}
