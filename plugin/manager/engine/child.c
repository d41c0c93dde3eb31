/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "child.h"

#include <dirent.h>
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

#include "../store/store.h"
#include "osmperfmgr/manager/discovery.h"
#include "osmperfmgr/util/text.h"

#define CHECK_MS 50

/* After a disable, a run that is nearly done may still end by itself. */
#define GRACE_MS 500

/* How many numbers above the highest open descriptor are closed too. */
#define SPARE_DESCRIPTORS 256

struct child {
	struct pm_manager *manager;
	const struct pm_child_task *task;
	uint64_t m_key, smps;
	pid_t pid;
	int channel; /* a socket, since writing to a dead pipe raises SIGPIPE */
	int64_t deadline_us, grace_us;
	bool overdue;
};

/*
 * A child that held opensm's issm descriptor would keep the port marked as an SM. glibc before 2.34
 * has no action that closes them all. Other threads may open more before the child starts, and get
 * the lowest free numbers, so we close those too. Returns an errno value.
 */
static int close_other_descriptors(posix_spawn_file_actions_t *actions)
{
	DIR *folder = opendir("/proc/self/fd");
	uint64_t fd, highest = STDERR_FILENO;

	if (!folder)
		return errno;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (pm_parse_number(entry->d_name, &fd))
			highest = PM_MAX(highest, fd);
	closedir(folder);
	for (fd = STDERR_FILENO + 1; fd <= highest + SPARE_DESCRIPTORS; fd++)
		if (posix_spawn_file_actions_addclose(actions, (int)fd) == ENOMEM)
			return ENOMEM;
	return 0;
}

/* Returns an errno value. */
static int spawn(struct child *child, int channel)
{
	const struct pm_host *host = child->manager->host;
	char guid[24], smps[24], *arguments[5] = { (char *)host->discovery_program };
	char **next = arguments + 1;
	posix_spawn_file_actions_t actions;

	snprintf(guid, sizeof(guid), "0x%" PRIx64, host->port_guid);
	snprintf(smps, sizeof(smps), "%" PRIu64, child->smps);
	if (child->task->option)
		*next++ = (char *)child->task->option;
	*next++ = guid;
	*next = smps;
	posix_spawn_file_actions_init(&actions);

	bool ready =
		!posix_spawn_file_actions_adddup2(&actions, channel, STDOUT_FILENO) &&
		!posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDIN_FILENO) &&
		!posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_RDWR, 0);
	int failure = ready ? close_other_descriptors(&actions) : ENOMEM;

	if (!failure)
		failure =
			posix_spawn(&child->pid, arguments[0], &actions, NULL, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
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
		child->deadline_us = pm_in_ms((int64_t)child->task->timeout_ms);
		return true;
	}
	child->overdue = true;
	return false;
}

/* The program reads all its input before it writes. If it fails, its exit status says why. */
static void send_input(struct child *child, const void *input, size_t size)
{
	const uint8_t *rest = input;

	while (size && wait_until_ready(child, POLLOUT)) {
		ssize_t sent = send(child->channel, rest, size, MSG_DONTWAIT | MSG_NOSIGNAL);

		if (sent < 0 && errno != EAGAIN)
			break;
		rest += PM_MAX(sent, 0);
		size -= (size_t)PM_MAX(sent, 0);
	}
}

static ssize_t read_child(void *cookie, char *buffer, size_t size)
{
	struct child *child = cookie;

	if (!wait_until_ready(child, POLLIN))
		return -1;

	ssize_t got = read(child->channel, buffer, size);

	/* A program that exits with input unread resets the socket. Treat that as the end. */
	return got < 0 && errno == ECONNRESET ? 0 : got;
}

static bool explain_exit(const struct child *child, int status, struct pm_error *error)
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
	return pm_fail(error, "the program's output is not of this version; restart %s",
		       pm_host_name(child->manager->host));
}

static bool explain_overdue(const struct child *child, struct pm_error *error)
{
	struct pm_duration_text limit = pm_duration_text(child->task->timeout_ms);

	if (child->grace_us < child->deadline_us)
		return pm_fail(error, "the manager was disabled");
	return pm_fail(error, "the program made no progress for %s", limit.text);
}

static bool explain_spawn(const struct child *child, int failure, struct pm_error *error)
{
	const char *program = child->manager->host->discovery_program;

	if (failure == ENOENT)
		return pm_fail(error, "%s is missing; if an upgrade has moved it, restart %s",
			       program, pm_host_name(child->manager->host));
	return pm_fail(error, "cannot run %s: %s", program, strerror(failure));
}

static bool collect(struct child *child, struct pm_error *error)
{
	send_input(child, &child->m_key, sizeof(child->m_key));
	send_input(child, child->task->input, child->task->input_size);
	shutdown(child->channel, SHUT_WR);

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
	/* If we killed it, its exit status tells nothing. */
	return (whole && ended && !status) || explain_exit(child, ended ? status : 0, error);
}

bool pm_child_run(struct pm_manager *manager, const struct pm_child_task *task,
		  struct pm_error *error)
{
	const struct pm_host *host = manager->host;
	struct pm_config config = pm_current_config(manager);
	struct child child = { .manager = manager,
			       .task = task,
			       .m_key = pm_m_key(&config, host->state(host->context).m_key),
			       .smps = config.discovery_smps,
			       .deadline_us = pm_in_ms((int64_t)task->timeout_ms),
			       .grace_us = PM_NEVER };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return pm_fail(error, "%s", strerror(errno));
	child.channel = ends[0];

	int failure = spawn(&child, ends[1]);

	close(ends[1]);

	bool done = failure ? explain_spawn(&child, failure, error) : collect(&child, error);

	close(ends[0]);
	return done;
}
