/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "server.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "../common/clock.h"
#include "../common/terminal.h"
#include "../http/http.h"
#include "body.h"
#include "filter.h"
#include "osmperfmgr/health/verdict.h"

/* Each scrape holds a copy of the DB, so these bound the memory, and for how long it is held. */
#define MAX_SCRAPES 4
#define MAX_SCRAPE_MS 120000
#define MAX_CONNECTIONS 32
#define MAX_CONNECTIONS_PER_HOST 16
#define MAX_IDLE_S 30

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
		return http_respond_with_line(connection, MHD_HTTP_BAD_REQUEST,
					      url_filter.error.text);
	scrape = scrape_begin(server, url_filter.filter, gzip);
	if (!scrape)
		return http_respond_with_line(connection, MHD_HTTP_SERVICE_UNAVAILABLE,
					      "no room for another scrape at the moment");
	response = MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, scrape_read,
						     scrape, scrape_end);
	if (!response)
		scrape_end(scrape);
	return http_respond(connection, MHD_HTTP_OK, response, headers);
}

static http_result answer(void *context, struct MHD_Connection *connection, const char *path)
{
	if (strcmp(path, "/metrics") == 0)
		return serve_metrics(context, connection);
	return http_respond_with_line(connection,
				      strcmp(path, "/") == 0 ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND,
				      "osmperf export: the metrics are at /metrics");
}

bool server_run(struct server *server, struct listener *listener, struct pm_error *error)
{
	struct MHD_OptionItem options[] = {
		{ MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, NULL },
		{ MHD_OPTION_PER_IP_CONNECTION_LIMIT, MAX_CONNECTIONS_PER_HOST, NULL },
		{ MHD_OPTION_CONNECTION_TIMEOUT, MAX_IDLE_S, NULL },
		{ MHD_OPTION_END, 0, NULL },
	};
	struct http_server http = { .answer = answer, .context = server, .options = options };

	if (!listener_open(listener, error) || !http_start(&http, listener->fd, error))
		return false;
	fprintf(stderr, "osmperf: serving http://%s/metrics\n", listener->address);
	while (!http_stop_asked())
		continue;
	http_stop(&http);
	return true;
}
