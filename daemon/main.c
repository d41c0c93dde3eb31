/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* osmperfd: the manager in a process of its own, beside any subnet manager. */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "host.h"
#include "osmperfmgr/manager/commands.h"

#define EXIT_USAGE 2

static const char usage[] =
	"usage: osmperfd [--conf_file FILE]\n"
	"\n"
	"Keeps the port counters of an InfiniBand subnet for osmperf, beside any subnet manager.\n"
	"\n"
	"  --conf_file FILE  the settings, in place of " PM_SETTINGS_FILE "\n"
	"  --help            this text; osmperfd(8) has the rest\n"
	"  --version\n";

/* Returns the settings file, or NULL. Exits after --help, --version or a mistake. */
static const char *parse_arguments(int argc, char **argv)
{
	static const struct option options[] = { { "conf_file", required_argument, NULL, 'c' },
						 { "help", no_argument, NULL, 'h' },
						 { "version", no_argument, NULL, 'V' },
						 { 0 } };
	const char *file = NULL;
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) == 'c')
		file = optarg;
	if (option == -1 && optind == argc)
		return file;
	if (option != 'h' && option != 'V') {
		fputs(usage, stderr);
		exit(EXIT_USAGE);
	}
	fputs(option == 'h' ? usage : "osmperfd " PACKAGE_VERSION "\n", stdout);
	exit(EXIT_SUCCESS);
}

/* The command logs what has changed, so its output is not needed. */
static void reload(struct pm_manager *manager)
{
	FILE *out = fopen("/dev/null", "we");
	char line[] = "reload";
	struct pm_error error;

	if (!out || !pm_command_run(manager, PM_CALLER_OWNER, line, out, &error))
		pm_log(manager, PM_LOG_ERROR, "reload: %s", out ? error.text : strerror(errno));
	if (out)
		fclose(out);
}

static bool run(const struct pm_host *host, const sigset_t *signals, struct pm_error *error)
{
	struct pm_manager *manager = pm_manager_create(host);
	int number;

	if (!manager)
		return pm_fail(error, "%s", strerror(errno));
	pm_log(manager, PM_LOG_INFO, "osmperfd " PACKAGE_VERSION " on port 0x%016" PRIx64,
	       host->port_guid);
	pm_manager_start(manager);
	while (!sigwait(signals, &number) && number == SIGHUP)
		reload(manager);
	/* The log has said why. A thread that is stuck may still use the host. */
	if (!pm_manager_destroy(manager))
		_exit(EXIT_FAILURE);
	return true;
}

int main(int argc, char **argv)
{
	const char *settings_file = parse_arguments(argc, argv);
	struct daemon_host daemon;
	struct pm_error error;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	/* If our parent ignored it, the discovery program's exit status would be lost. */
	signal(SIGCHLD, SIG_DFL);

	bool done = daemon_host_init(&daemon, settings_file, &error) &&
		    run(&daemon.host, &signals, &error);

	if (!done)
		fprintf(stderr, "osmperfd: %s\n", error.text);
	daemon_host_free(&daemon);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
