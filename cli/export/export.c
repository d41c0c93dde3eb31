/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf export": serves a manager's counters to Prometheus. */
#include <stdlib.h>

#include "osmperfmgr/util/text.h"

#include "../common/command.h"
#include "filter.h"
#include "server.h"

#define DEFAULT_ADDRESS "127.0.0.1:9315"
#define DEFAULT_MAX_AGE_MS UINT64_C(600000)
/* Half of Prometheus's default, so that it hears of a manager that hangs. */
#define DEFAULT_TIMEOUT_MS 5000

static const struct option_spec
	option_listen = { "listen", "ADDR:PORT", "where to listen (default " DEFAULT_ADDRESS ")" },
	option_groups = { "groups", "LIST", "serve only these groups of series" },
	option_nodes = { "nodes", "LIST", "serve only these, of switch and hca" },
	option_max_age = { "max-age", "TIME", "report an older --file as down (default 10m)" },
	option_scrape_timeout = { "timeout", "TIME",
				  "report a slower manager as down (default 5s)" };

static bool parse_max_age(struct server *server, const char *text, struct pm_error *error)
{
	if (!text)
		return true;
	if (!server->source.file)
		return pm_fail(error, "--max-age needs --file");
	if (!pm_parse_duration(text, 1000, &server->max_age_ms) || !server->max_age_ms)
		return pm_fail(error, "--max-age: \"%s\" is not a time such as 90s or 10m", text);
	return true;
}

static bool parse_filter(struct pm_metrics_filter *filter, const struct request *request,
			 const struct option_spec *spec, struct pm_error *error)
{
	const char *list = request_option(request, spec);

	return !list || filter_set(filter, spec->name, list, error);
}

static int run_export(const struct request *request, struct pm_error *error)
{
	const char *address = request_option(request, &option_listen);
	struct server server = {
		.source = request->source,
		.max_age_ms = DEFAULT_MAX_AGE_MS,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.filter = PM_METRICS_ALL,
	};
	struct listener listener;

	if (!request->source.timeout_ms)
		server.source.timeout_ms = DEFAULT_TIMEOUT_MS;
	if (!parse_filter(&server.filter, request, &option_groups, error) ||
	    !parse_filter(&server.filter, request, &option_nodes, error) ||
	    !parse_max_age(&server, request_option(request, &option_max_age), error) ||
	    !listener_parse(&listener, address ? address : DEFAULT_ADDRESS, error))
		return EXIT_USAGE;
	return server_run(&server, &listener, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command export_command = {
	.name = "export",
	.summary = "serve the counters to Prometheus",
	.more = "They are at /metrics, and a scrape sends no MAD. IPv6 is [ADDR]:PORT.\n"
		"The groups are traffic, multicast, congestion, errors, details, topology and\n"
		"status. A LIST has commas between its words. A scrape can choose for itself:\n"
		"/metrics?groups=errors,topology&nodes=switch\n",
	.run = run_export,
	.options = OPTIONS(&option_listen, &option_groups, &option_nodes, &option_max_age,
			   &option_socket, &option_file, &option_scrape_timeout),
};
