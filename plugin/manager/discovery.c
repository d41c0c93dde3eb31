/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Runs the discovery program, which keeps SMPs and libibnetdisc's failures out of opensm. */
#include "osmperfmgr/manager/discovery.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "osmperfmgr/util/text.h"
#include "store.h"

#define CHECK_MS 50

/* After a disable, a discovery that is nearly done may still end by itself. */
#define GRACE_MS 500

struct child {
	struct pm_manager *manager;
	pid_t pid;
	int pipe;
	int64_t deadline_us;
	bool overdue;
};

static char **environment_with(char *variable)
{
	size_t count = 0;

	while (environ[count])
		count++;

	char **environment = calloc(count + 2, sizeof(*environment));

	if (environment) {
		environment[0] = variable;
		memcpy(environment + 1, environ, count * sizeof(*environment));
	}
	return environment;
}

/* Returns an errno value. */
static int spawn(struct child *child, int output)
{
	const struct pm_host *host = child->manager->host;
	char guid[24], key[48];
	char *arguments[] = { (char *)host->discovery_program, guid, NULL };
	posix_spawn_file_actions_t actions;

	snprintf(guid, sizeof(guid), "0x%" PRIx64, host->port_guid);
	snprintf(key, sizeof(key), PM_M_KEY_VARIABLE "=0x%" PRIx64, host->m_key);

	char **environment = environment_with(key);

	posix_spawn_file_actions_init(&actions);

	/* A child that held opensm's issm descriptor would keep the port marked as an SM. */
	bool ready =
		environment && !posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) &&
		!posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0) &&
		!posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDERR_FILENO) &&
		!posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
	int failure = ready ? posix_spawn(&child->pid, arguments[0], &actions, NULL, arguments,
					  environment) :
			      ENOMEM;

	posix_spawn_file_actions_destroy(&actions);
	free(environment);
	return failure;
}

static ssize_t read_child(void *cookie, char *buffer, size_t size)
{
	struct child *child = cookie;

	while (pm_mono_us() < child->deadline_us) {
		if (!child->manager->enabled)
			child->deadline_us = PM_MIN(child->deadline_us, pm_in_ms(GRACE_MS));
		if (poll(&(struct pollfd){ .fd = child->pipe, .events = POLLIN }, 1, CHECK_MS) > 0)
			return read(child->pipe, buffer, size);
	}
	child->overdue = true;
	return -1;
}

static bool explain(int status, struct pm_error *error)
{
	if (WIFSIGNALED(status))
		return pm_fail(error, "the program died of signal %d", WTERMSIG(status));
	if (WEXITSTATUS(status) == PM_DISCOVERY_NO_PORT)
		return pm_fail(error, "the local port is gone");
	if (WEXITSTATUS(status) == PM_DISCOVERY_PORT_DOWN)
		return pm_fail(error, "the local port has no link");
	if (WEXITSTATUS(status))
		return pm_fail(error, "the program exited with status %d", WEXITSTATUS(status));
	return pm_fail(error, "the program's output is not of this version; restart opensm");
}

static bool collect(struct child *child, struct pm_topology *topology, uint64_t timeout_ms,
		    struct pm_error *error)
{
	const struct pm_host *host = child->manager->host;
	FILE *in = fopencookie(child, "r", (cookie_io_functions_t){ .read = read_child });
	bool whole = in && pm_topology_read(topology, in, host->rename_node, host->context);
	int status = 0;

	/* The pipe ends when the program does. */
	if (!in || fgetc(in) != EOF || !feof(in))
		kill(child->pid, SIGKILL);
	waitpid(child->pid, &status, 0);
	if (in)
		fclose(in);
	if (child->overdue)
		return pm_fail(error, "it took longer than %s (discovery_timeout)",
			       pm_duration_text(timeout_ms).text);
	return (whole && !status) || explain(status, error);
}

static bool discover(struct pm_manager *manager, struct pm_topology *topology, uint64_t timeout_ms,
		     struct pm_error *error)
{
	struct child child = { .manager = manager, .deadline_us = pm_in_ms((int64_t)timeout_ms) };
	int ends[2];

	if (!topology || pipe2(ends, O_CLOEXEC))
		return pm_fail(error, "%s", strerror(errno));
	child.pipe = ends[0];

	int failure = spawn(&child, ends[1]);

	close(ends[1]);

	bool done = failure ? pm_fail(error, "cannot run %s: %s", manager->host->discovery_program,
				      strerror(failure)) :
			      collect(&child, topology, timeout_ms, error);

	close(ends[0]);
	return done;
}

void pm_discover_run(struct pm_manager *manager)
{
	struct pm_topology *topology = calloc(1, sizeof(*topology));
	struct pm_error why, error;

	pm_lock(manager);

	uint64_t timeout_ms = manager->config.discovery_timeout_ms;

	pm_unlock(manager);

	bool done = discover(manager, topology, timeout_ms, &why) ||
		    pm_fail(&error, "failed: %s; keeping the last topology", why.text);

	pm_lock(manager);

	bool wanted = manager->enabled;

	manager->db->stat[done ? PM_STAT_DISCOVERIES : PM_STAT_DISCOVERY_FAILURES] += wanted;
	if (done && wanted) {
		struct pm_topology *older = manager->discovered;

		manager->discovered = topology;
		topology = older;
	}
	pm_unlock(manager);
	if (topology)
		pm_topology_free(topology);
	free(topology);
	if (wanted)
		pm_problem(manager, PM_PROBLEM_DISCOVERY, done ? NULL : error.text);
}
