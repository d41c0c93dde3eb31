/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "osmperfmgr/manager/discovery.h"
#include "osmperfmgr/util/text.h"
#include "store.h"

#define CHECK_MS 50

/* After a disable, a run that is nearly done may still end by itself. */
#define GRACE_MS 500

struct child {
	struct pm_manager *manager;
	const struct pm_child_task *task;
	pid_t pid;
	int channel; /* a socket, since writing to a dead pipe raises SIGPIPE */
	int64_t deadline_us, grace_us;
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
static int spawn(struct child *child, int channel)
{
	const struct pm_host *host = child->manager->host;
	char guid[24], key[48];
	char *option = (char *)child->task->option;
	char *arguments[] = { (char *)host->discovery_program, option ? option : guid,
			      option ? guid : NULL, NULL };
	posix_spawn_file_actions_t actions;

	snprintf(guid, sizeof(guid), "0x%" PRIx64, host->port_guid);
	snprintf(key, sizeof(key), PM_M_KEY_VARIABLE "=0x%" PRIx64, host->m_key);

	char **environment = environment_with(key);

	posix_spawn_file_actions_init(&actions);

	/* A child that held opensm's issm descriptor would keep the port marked as an SM. */
	bool ready = environment &&
		     !posix_spawn_file_actions_adddup2(&actions, channel, STDOUT_FILENO) &&
		     !posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDIN_FILENO) &&
		     !posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_RDWR,
						       0) &&
		     !posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
	int failure = ready ? posix_spawn(&child->pid, arguments[0], &actions, NULL, arguments,
					  environment) :
			      ENOMEM;

	posix_spawn_file_actions_destroy(&actions);
	free(environment);
	return failure;
}

static bool wait_until_ready(struct child *child, int16_t event)
{
	struct pollfd watched = { .fd = child->channel, .events = event };

	while (pm_mono_us() < PM_MIN(child->deadline_us, child->grace_us)) {
		if (!child->manager->enabled)
			child->grace_us = PM_MIN(child->grace_us, pm_in_ms(GRACE_MS));
		if (poll(&watched, 1, CHECK_MS) <= 0)
			continue;
		if (child->task->while_silent)
			child->deadline_us = pm_in_ms((int64_t)child->task->timeout_ms);
		return true;
	}
	child->overdue = true;
	return false;
}

/* The program reads all of it before it writes. If it does not, its end will say why. */
static void send_input(struct child *child)
{
	const uint8_t *rest = child->task->input;
	size_t size = child->task->input_size;

	while (size && wait_until_ready(child, POLLOUT)) {
		ssize_t sent = send(child->channel, rest, size, MSG_DONTWAIT | MSG_NOSIGNAL);

		if (sent < 0 && errno != EAGAIN)
			break;
		rest += PM_MAX(sent, 0);
		size -= (size_t)PM_MAX(sent, 0);
	}
	shutdown(child->channel, SHUT_WR);
}

static ssize_t read_child(void *cookie, char *buffer, size_t size)
{
	struct child *child = cookie;

	if (!wait_until_ready(child, POLLIN))
		return -1;

	ssize_t got = read(child->channel, buffer, size);

	/* That is how a program ends that has left input unread. */
	return got < 0 && errno == ECONNRESET ? 0 : got;
}

static bool explain(int status, struct pm_error *error)
{
	if (WIFSIGNALED(status))
		return pm_fail(error, "the program died of signal %d", WTERMSIG(status));
	if (WEXITSTATUS(status) == PM_DISCOVERY_NO_PORT)
		return pm_fail(error, "the local port is gone");
	if (WEXITSTATUS(status) == PM_DISCOVERY_PORT_DOWN)
		return pm_fail(error, "the local port has no link");
	if (WEXITSTATUS(status) == PM_DISCOVERY_NO_ANSWER)
		return pm_fail(error, "NodeInfo was not answered at or beyond the local port");
	if (WEXITSTATUS(status))
		return pm_fail(error, "the program exited with status %d", WEXITSTATUS(status));
	return pm_fail(error, "the program's output is not of this version; restart opensm");
}

static bool explain_overdue(const struct child *child, struct pm_error *error)
{
	struct pm_duration_text limit = pm_duration_text(child->task->timeout_ms);

	if (child->grace_us < child->deadline_us)
		return pm_fail(error, "the manager was disabled");
	if (child->task->while_silent)
		return pm_fail(error, "the program made no progress for %s", limit.text);
	return pm_fail(error, "it took longer than %s (discovery_timeout)", limit.text);
}

static bool collect(struct child *child, struct pm_error *error)
{
	send_input(child);

	FILE *in = fopencookie(child, "r", (cookie_io_functions_t){ .read = read_child });
	bool whole = in && child->task->read(child->task->context, in);
	/* The output ends when the program does. */
	bool ended = in && fgetc(in) == EOF && feof(in);
	int status = 0;

	if (!ended)
		kill(child->pid, SIGKILL);
	waitpid(child->pid, &status, 0);
	if (in)
		fclose(in);
	if (child->overdue)
		return explain_overdue(child, error);
	/* Our own signal is not the reason. */
	return (whole && ended && !status) || explain(ended ? status : 0, error);
}

bool pm_child_run(struct pm_manager *manager, const struct pm_child_task *task,
		  struct pm_error *error)
{
	struct child child = { .manager = manager,
			       .task = task,
			       .deadline_us = pm_in_ms((int64_t)task->timeout_ms),
			       .grace_us = PM_NEVER };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return pm_fail(error, "%s", strerror(errno));
	child.channel = ends[0];

	int failure = spawn(&child, ends[1]);

	close(ends[1]);

	bool done = failure ? pm_fail(error, "cannot run %s: %s", manager->host->discovery_program,
				      strerror(failure)) :
			      collect(&child, error);

	close(ends[0]);
	return done;
}
