/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "export.h"

#include <getopt.h>
#include <signal.h>
#include <stdlib.h>

#include "osmperfmgr/util/text.h"

#include "../common/request.h"
#include "filter.h"
#include "listener.h"
#include "server.h"

#define DEFAULT_ADDRESS "127.0.0.1:9315"
#define DEFAULT_MAX_AGE_MS UINT64_C(600000)
/* Half of Prometheus's default, so that it hears of a manager that hangs. */
#define DEFAULT_TIMEOUT_MS 5000

static const char usage[] =
	"Usage: osmperf [--socket PATH | --file STATE] export [OPTION]...\n"
	"Serve the counters to Prometheus at /metrics. A scrape sends no MAD.\n"
	"\n"
	"  --listen ADDR:PORT  where to listen (" DEFAULT_ADDRESS "); IPv6 as [ADDR]:PORT\n"
	"  --groups LIST       serve only these, of traffic, multicast, congestion,\n"
	"                      errors, details, topology and status\n"
	"  --nodes LIST        serve only these, of switch and hca\n"
	"  --max-age TIME      with --file, report an older state as down (10m)\n"
	"  --timeout TIME      report a manager that takes longer as down (5s)\n"
	"  -h, --help          show this\n"
	"\n"
	"A LIST has commas between its words. A scrape can choose for itself:\n"
	"/metrics?groups=errors,topology&nodes=switch\n";

struct choices {
	const char *address;
	bool help;
};

static bool parse_max_age(struct upstream *upstream, const char *text, struct pm_error *error)
{
	if (!upstream->source.file)
		return pm_fail(error, "--max-age needs --file");
	if (!pm_parse_duration(text, 1000, &upstream->max_age_ms) || !upstream->max_age_ms)
		return pm_fail(error, "--max-age: \"%s\" is not a time such as 90s or 10m", text);
	return true;
}

static bool parse(struct choices *choices, struct server *server, int argc, char **argv,
		  struct pm_error *error)
{
	static const struct option options[] = {
		{ "listen", required_argument, NULL, 'l' },
		{ "groups", required_argument, NULL, 'f' },
		{ "nodes", required_argument, NULL, 'f' },
		{ "max-age", required_argument, NULL, 'a' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	bool good = true;
	int option, index;

	optind = 0;
	while (good && (option = getopt_long(argc, argv, ":h", options, &index)) != -1) {
		if (option == 'l')
			choices->address = optarg;
		else if (option == 'f')
			good = filter_set(&server->filter, options[index].name, optarg, error);
		else if (option == 'a')
			good = parse_max_age(&server->upstream, optarg, error);
		else if (option == 'h')
			choices->help = true;
		else if (option == ':')
			good = pm_fail(error, "%s needs a value", argv[optind - 1]);
		else if (optopt)
			good = pm_fail(error, "export has no option -%c", optopt);
		else
			good = pm_fail(error, "export has no option %s", argv[optind - 1]);
	}
	if (good && optind < argc)
		return pm_fail(error, "export takes no argument such as \"%s\"", argv[optind]);
	return good;
}

static bool serve_until_stopped(struct server *server, struct listener *listener,
				struct pm_error *error)
{
	sigset_t stop;
	int caught;

	/* The server's threads inherit the mask, which leaves these signals to sigwait(). */
	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigaddset(&stop, SIGINT);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
	signal(SIGPIPE, SIG_IGN);

	if (!listener_open(listener, error) || !server_start(server, listener->fd, error))
		return false;
	fprintf(stderr, "osmperf: serving http://%s/metrics\n", listener->address);
	sigwait(&stop, &caught);
	server_stop(server);
	return true;
}

int export_main(const struct source *source, int argc, char **argv, struct pm_error *error)
{
	struct choices choices = { .address = DEFAULT_ADDRESS };
	struct server server = {
		.upstream = { .source = *source,
			      .max_age_ms = DEFAULT_MAX_AGE_MS,
			      .lock = PTHREAD_MUTEX_INITIALIZER },
		.filter = PM_METRICS_ALL,
	};
	struct listener listener;

	if (!source->timeout_ms)
		server.upstream.source.timeout_ms = DEFAULT_TIMEOUT_MS;
	if (!parse(&choices, &server, argc, argv, error) ||
	    !listener_parse(&listener, choices.address, error))
		return EXIT_USAGE;
	if (choices.help) {
		fputs(usage, stdout);
		return EXIT_SUCCESS;
	}
	return serve_until_stopped(&server, &listener, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}
