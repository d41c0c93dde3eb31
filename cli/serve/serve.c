/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf serve": the web page, and the commands' answers for any host that has the token. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "osmperfmgr/fabric/selection.h"

#include "../http/listener.h"
#include "site.h"

#define DEFAULT_ADDRESS "127.0.0.1:9320"
#define DEFAULT_TIMEOUT_MS 5000

/* A large job's prologs come all at once, and may come through one proxy. */
#define MAX_CONNECTIONS 3000
#define MAX_CONNECTIONS_PER_HOST 1500
#define MAX_IDLE_S 30
#define MAX_REQUEST_BYTES (2 * PM_PATTERN_MAX)
#define STACK_BYTES (1 << 20)

static const struct option_spec
	option_listen = { "listen", "ADDR:PORT", "where to listen (default " DEFAULT_ADDRESS ")" },
	option_token_file = { "token-file", "FILE",
			      "keep the token here (default ~/.osmperf-token)" },
	option_tls_cert = { "tls-cert", "FILE", "serve HTTPS, with this certificate in PEM" },
	option_tls_key = { "tls-key", "FILE", "and with this key" },
	option_answer_timeout = { "timeout", "TIME",
				  "give up on the manager or sacct after this (default 5s)" };

struct server {
	struct site site;
	struct listener listener;
	char token_file[PATH_MAX];
	char *certificate, *key;
};

static bool find_token_file(char path[PATH_MAX], const char *given, struct pm_error *error)
{
	const char *state = getenv("STATE_DIRECTORY"), *home = getenv("HOME");

	if (given)
		snprintf(path, PATH_MAX, "%s", given);
	else if (state && *state)
		snprintf(path, PATH_MAX, "%s/token", state);
	else if (home && *home)
		snprintf(path, PATH_MAX, "%s/.osmperf-token", home);
	else
		return pm_fail(error, "there is no home for the token: give --token-file");
	return true;
}

/* With no path there is nothing to read. */
static bool read_pem(char **text, const char *path, struct pm_error *error)
{
	size_t size = 0;

	if (!path)
		return true;

	FILE *in = fopen(path, "re");
	bool read = in && getdelim(text, &size, '\0', in) > 0;

	if (!read)
		pm_fail(error, "cannot read %s: %s", path,
			in && feof(in) ? "it is empty" : strerror(errno));
	if (in)
		fclose(in);
	return read;
}

/* The usual soft limit, 1,024, is too low for MAX_CONNECTIONS. */
static void allow_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= MAX_DESCRIPTORS)
		return;
	limit.rlim_cur = PM_MIN(limit.rlim_max, MAX_DESCRIPTORS);
	setrlimit(RLIMIT_NOFILE, &limit);
}

/* As systemd.exec(5) says to tell. */
static bool stderr_is_journal(void)
{
	const char *journal = getenv("JOURNAL_STREAM");
	struct stat status;

	return journal && !fstat(STDERR_FILENO, &status) &&
	       !strcmp(journal, pm_short_text("%" PRIu64 ":%" PRIu64, (uint64_t)status.st_dev,
					      (uint64_t)status.st_ino)
					.text);
}

/* An address that means "any" is no use in a link. */
static struct pm_short_text link_address(const char *address)
{
	char host[HOST_NAME_MAX + 1] = "";
	bool any = !strncmp(address, "0.0.0.0:", strlen("0.0.0.0:")) ||
		   !strncmp(address, "[::]:", strlen("[::]:"));

	if (any && !gethostname(host, HOST_NAME_MAX))
		return pm_short_text("%s%s", host, strrchr(address, ':'));
	return pm_short_text("%s", address);
}

/* Others may read the journal, so the token stays out of it. */
static void announce(const struct server *server)
{
	bool hidden = stderr_is_journal();

	fprintf(stderr, "osmperf: serving %s://%s/%s%s\n", server->site.has_tls ? "https" : "http",
		link_address(server->listener.address).text,
		hidden ? ", whose token is in " : "?token=",
		hidden ? server->token_file : server->site.token.text);
}

static bool serve_until_stopped(struct server *server, struct pm_error *error)
{
	struct site *site = &server->site;
	struct MHD_OptionItem options[] = {
		{ MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, NULL },
		{ MHD_OPTION_PER_IP_CONNECTION_LIMIT, MAX_CONNECTIONS_PER_HOST, NULL },
		{ MHD_OPTION_CONNECTION_TIMEOUT, MAX_IDLE_S, NULL },
		{ MHD_OPTION_CONNECTION_MEMORY_LIMIT, (intptr_t)MAX_REQUEST_BYTES, NULL },
		{ MHD_OPTION_THREAD_STACK_SIZE, STACK_BYTES, NULL },
		{ MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)deadlines_follow, &site->deadlines },
		{ site->has_tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0,
		  server->certificate },
		{ MHD_OPTION_HTTPS_MEM_KEY, 0, server->key },
		{ MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1" },
		{ MHD_OPTION_END, 0, NULL },
	};
	struct http_server http = { .answer = site_answer,
				    .context = site,
				    .flags = site->has_tls ? MHD_USE_TLS : 0,
				    .options = options };

	allow_descriptors();
	if (!listener_open(&server->listener, error))
		return false;
	site->cookie = pm_short_text("osmperf-%s", strrchr(server->listener.address, ':') + 1);
	if (!http_start(&http, server->listener.fd, error))
		return false;
	announce(server);
	while (!http_stop_asked()) {
		deadlines_enforce(&site->deadlines);
		readings_rest(&site->api.readings, false);
	}
	site->api.stopping = true;
	http_stop(&http);
	return true;
}

static int run_serve(const struct request *given, struct pm_error *error)
{
	const char *address = request_option(given, &option_listen);
	const char *certificate = request_option(given, &option_tls_cert);
	const char *key = request_option(given, &option_tls_key);
	struct server server = { .site = { .has_tls = certificate,
					   .deadlines.lock = PTHREAD_MUTEX_INITIALIZER } };
	struct request request = *given;

	if (!certificate != !key) {
		pm_fail(error, "give both --tls-cert and --tls-key");
		return EXIT_USAGE;
	}
	if (!listener_parse(&server.listener, address ? address : DEFAULT_ADDRESS, error))
		return EXIT_USAGE;
	if (!request.source.timeout_ms)
		request.source.timeout_ms = DEFAULT_TIMEOUT_MS;
	api_open(&server.site.api, &request);

	bool served = read_pem(&server.certificate, certificate, error) &&
		      read_pem(&server.key, key, error) &&
		      find_token_file(server.token_file, request_option(given, &option_token_file),
				      error) &&
		      token_load(&server.site.token, server.token_file, error) &&
		      serve_until_stopped(&server, error);

	api_close(&server.site.api);
	free(server.certificate);
	free(server.key);
	return served ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command serve_command = {
	.name = "serve",
	.summary = "serve the web page, and these answers to other hosts",
	.more = "It changes nothing, and prints a link to open. The token is made at the first start.\n"
		"With \"Authorization: Bearer TOKEN\", /api/v1/links?pattern=leaf1&bad is that\n"
		"command's JSON, and /api/v1/health?pattern=HOST has the status 200 only for OK.\n",
	.run = run_serve,
	.options = OPTIONS(&option_listen, &option_token_file, &option_tls_cert, &option_tls_key,
			   &span_options[SPAN_HISTORY], &option_socket, &option_file,
			   &option_answer_timeout),
};
