/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The console's clients and their input and output. */
#include "opensm.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "gate.h"
#include "osmperfmgr/os/protocol.h"

/* An opensm that was built without the socket console has no such function, and no listener. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
extern int is_authorized(osm_console_t *console) __attribute__((weak));

#define BACKLOG 16
#define LOOP_TICK_MS 1000

/* A client that has read nothing for this long gives way to a new one. */
#define STALL_MS 1000

struct console {
	struct pm_interpreter interpreter;
	int stop, listener;
	int input, output; /* -1 if there is no client */
	int challenger;	   /* a caller who was asked whether to kill this session */
	int successor;	   /* a caller who replaces a client that has stopped reading */
	FILE *out;
	bool output_failed; /* output is dropped; input that has come still runs */
	bool ended;	    /* there will be no more input */
	bool skipping;	    /* the rest of this line is dropped */
	size_t length;
	char line[PM_MAX_COMMAND + 2];
};

/*
 * opensm's main() opens the console by its own copy of the options, which shares this string with
 * the subnet's. Overwrite the string with "off", and give the subnet a fresh copy.
 */
char *pm_console_claim(osm_opensm_t *osm)
{
	char *shared = osm->subn.opt.console;
	char *copy = is_console_enabled(&osm->subn.opt) ? strdup(shared) : NULL;

	if (!copy)
		return NULL;
	osm->subn.opt.console = copy;
	return memcpy(shared, OSM_DISABLE_CONSOLE, sizeof(OSM_DISABLE_CONSOLE));
}

static void log_client(const struct console *console, osm_log_level_t level, const char *what,
		       const char *why)
{
	osm_opensm_t *osm = console->interpreter.osm;

	if (!pm_gate_enter())
		return;
	osm_log(&osm->log, level, "osm_console: %s: %s (%s)%s\n", what, osm->console.client_hn,
		osm->console.client_ip, why);
	pm_gate_leave();
}

/* opensm's own check, so that hosts.allow and hosts.deny hold as before. */
static bool authorized(const struct console *console, const struct sockaddr *peer, socklen_t size)
{
	osm_console_t *record = &console->interpreter.osm->console;
	char ip[sizeof(record->client_ip)], name[sizeof(record->client_hn)];

	/* Outside the gate, because an exit must not wait for a name server. */
	if (getnameinfo(peer, size, ip, sizeof(ip), NULL, 0, NI_NUMERICHOST))
		snprintf(ip, sizeof(ip), "STRING_UNKNOWN");
	if (getnameinfo(peer, size, name, sizeof(name), NULL, 0, NI_NAMEREQD))
		snprintf(name, sizeof(name), "STRING_UNKNOWN");
	if (!is_authorized || !pm_gate_enter())
		return false;
	memcpy(record->client_ip, ip, sizeof(ip));
	memcpy(record->client_hn, name, sizeof(name));

	bool allowed = !osm_exit_flag && is_authorized(record);

	pm_gate_leave();
	return allowed;
}

/* The next caller, or -1 if there is none or it is not allowed in. */
static int admit(const struct console *console)
{
	struct sockaddr_storage peer;
	socklen_t size = sizeof(peer);
	int fd = accept4(console->listener, (struct sockaddr *)&peer, &size,
			 SOCK_CLOEXEC | SOCK_NONBLOCK);

	if (fd < 0 && errno != EAGAIN)
		usleep(100000); /* out of descriptors: do not spin */
	if (fd < 0 || authorized(console, (struct sockaddr *)&peer, size))
		return fd;
	log_client(console, OSM_LOG_ERROR, "ERR 4B05: Console connection denied", "");
	close(fd);
	return -1;
}

static bool wait_until_writable(struct console *console)
{
	struct pollfd fds[] = { { console->output, POLLOUT, 0 },
				{ console->stop, POLLIN, 0 },
				{ console->listener, POLLIN, 0 } };

	poll(fds, 2, STALL_MS);
	while (!fds[0].revents && !fds[1].revents && console->successor < 0)
		if (poll(fds, 3, -1) > 0 && fds[2].revents && !fds[0].revents)
			console->successor = admit(console);
	if (fds[0].revents)
		return true;
	console->ended = true;
	console->length = 0;
	return false;
}

static ssize_t write_output(void *cookie, const char *data, size_t size)
{
	struct console *console = cookie;

	for (size_t done = 0; done < size && !console->output_failed;) {
		/* We may not make stdout non-blocking, but PIPE_BUF bytes fit after poll(). */
		size_t part = console->listener < 0 ? PM_MIN(size - done, PIPE_BUF) : size - done;
		bool ready = wait_until_writable(console);
		ssize_t written = ready ? write(console->output, data + done, part) : -1;

		if (written > 0)
			done += (size_t)written;
		else
			console->output_failed = !ready || errno != EAGAIN;
	}
	return console->output_failed ? 0 : (ssize_t)size;
}

static void begin_session(struct console *console, int input, int output)
{
	console->input = input;
	console->output = output;
	console->output_failed = console->ended = console->skipping = false;
	console->length = 0;
	clearerr(console->out);
}

static void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static void end_session(struct console *console)
{
	if (console->listener >= 0 && console->input >= 0) {
		log_client(console, OSM_LOG_VERBOSE, "Console connection closed", "");
		close(console->input);
	}
	console->input = console->output = -1;
	pm_interpreter_reset(&console->interpreter);
}

static void switch_to_client(struct console *console, int fd)
{
	end_session(console);
	begin_session(console, fd, fd);
	log_client(console, OSM_LOG_VERBOSE, "Console connection accepted", "");
	pm_console_prompt(console->out);
}

static void run(struct console *console, char *line)
{
	if (!pm_interpret(&console->interpreter, line, console->out)) {
		/* opensm's own "quit" does nothing on the local console. */
		if (console->listener < 0) {
			pm_console_prompt(console->out);
		} else {
			console->ended = true;
			console->length = 0;
		}
	}
	fflush(console->out);
}

static void run_lines(struct console *console)
{
	char line[sizeof(console->line)];

	for (char *end; !osm_exit_flag && (end = memchr(console->line, '\n', console->length));) {
		size_t size = (size_t)(end - console->line);

		memcpy(line, console->line, size);
		line[size] = '\0';
		console->length -= size + 1;
		memmove(console->line, end + 1, console->length);
		if (!console->skipping)
			run(console, line);
		console->skipping = false;
	}
	if (console->length <= PM_MAX_COMMAND)
		return;
	console->length = 0;
	if (!console->skipping) {
		fprintf(console->out, "Error: the line is longer than %d bytes\n", PM_MAX_COMMAND);
		pm_console_prompt(console->out);
	}
	console->skipping = true;
}

static void take_input(struct console *console)
{
	ssize_t got = read(console->input, console->line + console->length,
			   PM_MAX_COMMAND + 1 - console->length);

	if (got < 0 && errno == EAGAIN)
		return;
	if (got > 0)
		console->length += (size_t)got;
	else if (!got && console->length)
		console->line[console->length++] = '\n';
	console->ended = got <= 0;
	run_lines(console);
}

static void take_caller(struct console *console)
{
	static const char question[] = "OpenSM Console connection already in use\n"
				       "   kill other session (y/n)? ";
	struct pollfd present = { console->input, POLLRDHUP, 0 };

	/* A client that has already hung up is served to its end, and not asked about. */
	if (poll(&present, 1, 0) > 0)
		return;

	int fd = admit(console);

	if (fd < 0)
		return;
	if (console->input < 0) {
		switch_to_client(console, fd);
	} else {
		close_fd(&console->challenger);
		console->challenger = fd;
		send(fd, question, strlen(question), MSG_NOSIGNAL);
	}
}

static void read_challengers_answer(struct console *console)
{
	int fd = console->challenger;
	char first = 'n';

	console->challenger = -1;
	if (recv(fd, &first, 1, MSG_PEEK) == 1 && (first == 'y' || first == 'Y')) {
		switch_to_client(console, fd);
		/* Skip the line with the answer. Commands may follow it. */
		console->skipping = true;
		return;
	}
	log_client(console, OSM_LOG_INFO, "Console connection aborted", " - already in use");
	/* Closing with input unread would reset the connection. */
	recv(fd, NULL, PM_MAX_COMMAND, MSG_TRUNC);
	close(fd);
}

static void serve(struct console *console)
{
	enum { STOP, INPUT, CHALLENGER, LISTENER };

	while (console->listener >= 0 || console->input >= 0) {
		struct pollfd fds[] = { [STOP] = { console->stop, POLLIN, 0 },
					[INPUT] = { console->input, POLLIN, 0 },
					[CHALLENGER] = { console->challenger, POLLIN, 0 },
					[LISTENER] = { console->listener, POLLIN, 0 } };
		int ready = poll(fds, PM_ARRAY_SIZE(fds),
				 console->interpreter.looping ? LOOP_TICK_MS : -1);

		if (fds[STOP].revents || osm_exit_flag)
			return;
		if (!ready)
			run(console, (char[]){ "" });
		if (fds[INPUT].revents)
			take_input(console);
		if (console->ended)
			end_session(console);
		if (console->successor >= 0) {
			int fd = console->successor;

			console->successor = -1;
			switch_to_client(console, fd);
		}
		if (fds[CHALLENGER].revents)
			read_challengers_answer(console);
		if (fds[LISTENER].revents)
			take_caller(console);
	}
}

/* Inside the gate. */
static bool open_console(struct console *console, osm_opensm_t *osm)
{
	if (osm_console_init(&osm->subn.opt, &osm->console, &osm->log)) {
		close_fd(&osm->console.socket);
		return false;
	}
	console->listener = osm->console.socket;
	osm->console.socket = -1;
	if (console->listener >= 0) {
		fcntl(console->listener, F_SETFL, O_NONBLOCK);
		listen(console->listener, BACKLOG);
	} else if (fileno(osm->log.out_port) != STDIN_FILENO) {
		/* If opensm was started with no standard input, its log has that number. */
		begin_session(console, STDIN_FILENO, STDOUT_FILENO);
	}
	return true;
}

void pm_console_serve(osm_opensm_t *osm, struct pm_manager *manager, int stop)
{
	struct console console = { .interpreter = { osm, manager, eventfd(1, EFD_CLOEXEC), false },
				   .stop = stop,
				   .listener = -1,
				   .input = -1,
				   .output = -1,
				   .challenger = -1,
				   .successor = -1 };

	console.out = fopencookie(&console, "w", (cookie_io_functions_t){ .write = write_output });
	if (!console.out || console.interpreter.readable < 0) {
		pm_log(manager, PM_LOG_ERROR, "cannot open the console: %s", strerror(errno));
	} else if (pm_gate_enter()) {
		bool opened = open_console(&console, osm);

		pm_gate_leave();
		if (opened)
			serve(&console);
	}
	end_session(&console);
	console.output_failed = true;
	if (console.out)
		fclose(console.out);
	close_fd(&console.challenger);
	close_fd(&console.successor);
	close_fd(&console.listener);
	close_fd(&console.interpreter.readable);
}
