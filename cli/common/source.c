/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "source.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "osmperfmgr/health/verdict.h"
#include "osmperfmgr/os/protocol.h"
#include "osmperfmgr/state/snapshot.h"
#include "osmperfmgr/util/text.h"

#include "clock.h"

/* The manager's refusal when it has no room for a client. It has then run nothing. */
#define TOO_MANY_CLIENTS "too many clients"

#define FIRST_PAUSE_MS 2
#define LONGEST_PAUSE_MS 50

/* A state file may be this much older, since it is saved only every state_interval. */
#define SAVE_ALLOWANCE_MS 300000
#define FRESH_PERIODS 3

/* One request and its answer. */
struct exchange {
	char path[PATH_MAX];
	FILE *in;
	uint64_t timeout_ms;
	int64_t deadline_ms;
	int fd;
	int read_errno;
	bool turned_away;     /* the manager had no room, so the request may be sent again */
	char buffer[1 << 16]; /* for "in": stdio's own is small, and a snapshot is large */
};

/* A descriptor, or -1 with errno set. That is EAGAIN if the backlog is full. */
static int connect_to(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t length = strlen(path);
	int fd, cause;

	if (!length || length >= sizeof(address.sun_path)) {
		errno = length ? ENAMETOOLONG : ENOENT;
		return -1;
	}
	memcpy(address.sun_path, path, length);
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0)
		return -1;
	if (!connect(fd, (struct sockaddr *)&address, sizeof(address)))
		return fd;
	cause = errno;
	close(fd);
	errno = cause;
	return -1;
}

static int has_socket_suffix(const struct dirent *entry)
{
	const char *dot = strrchr(entry->d_name, '.');

	return dot && !strcmp(dot, PM_SOCKET_SUFFIX);
}

/* A killed manager leaves its socket behind. One that is busy or will not admit us still counts. */
static bool may_be_live(const char *path)
{
	int fd = connect_to(path);

	if (fd < 0)
		return errno != ECONNREFUSED && errno != ENOENT;
	close(fd);
	return true;
}

static bool find_manager(char found[PATH_MAX], struct pm_error *error)
{
	const char *directory = pm_run_directory();
	char choices[sizeof(error->text)] = "";
	struct dirent **entries = NULL;
	int count = scandir(directory, &entries, has_socket_suffix, alphasort);
	uint32_t live = 0;

	if (count < 0 && errno != ENOENT)
		return pm_fail(error, "cannot look for a manager in %s: %m", directory);
	for (int i = 0; i < count; i++) {
		size_t used = strlen(choices);
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%s/%s", directory, entries[i]->d_name);
		if (may_be_live(path)) {
			memcpy(found, path, sizeof(path));
			snprintf(choices + used, sizeof(choices) - used, "%s--socket %s/%s",
				 live++ ? " or " : "", directory, entries[i]->d_name);
		}
		free(entries[i]);
	}
	free(entries);
	if (live > 1)
		return pm_fail(error, "%u managers are running: choose one with %s", live, choices);
	if (!live)
		return pm_fail(
			error,
			"no manager is running in %s: start opensm with \"event_plugin_name osmperfmgr\" or start osmperfd, or use --socket PATH or --file STATE",
			directory);
	return true;
}

/* One deadline covers all reads, so a manager that sends slowly cannot keep us waiting. */
static ssize_t read_by_deadline(void *cookie, char *buffer, size_t size)
{
	struct exchange *exchange = cookie;
	struct pollfd input = { .fd = exchange->fd, .events = POLLIN };

	while (!exchange->read_errno) {
		ssize_t got = recv(exchange->fd, buffer, size, MSG_DONTWAIT);
		int cause = errno;
		int64_t left = exchange->deadline_ms - monotonic_ms();

		if (left <= 0)
			exchange->read_errno = ETIMEDOUT;
		else if (got >= 0)
			return got;
		else if (cause != EAGAIN)
			exchange->read_errno = cause;
		else
			poll(&input, 1, (int)PM_MIN(left, INT_MAX));
	}
	errno = exchange->read_errno;
	return -1;
}

/* A failed read is the real cause, so its error replaces the caller's, such as "short state". */
static bool exchange_end(struct exchange *exchange, struct pm_error *error)
{
	if (exchange->in)
		fclose(exchange->in);
	close(exchange->fd);
	errno = exchange->read_errno;
	if (exchange->read_errno == ETIMEDOUT)
		return pm_fail(error, "the manager at %s did not answer within %s", exchange->path,
			       pm_duration_text(exchange->timeout_ms).text);
	if (exchange->read_errno)
		return pm_fail(error, "lost the manager at %s: %m", exchange->path);
	return true;
}

static bool read_first_line(struct exchange *exchange, struct pm_error *error)
{
	char line[sizeof(PM_REPLY_ERROR) + sizeof(error->text)];

	if (!fgets(line, sizeof(line), exchange->in))
		return pm_fail(error, "the manager at %s hung up with no answer", exchange->path);
	if (!strcmp(line, PM_REPLY_OK))
		return true;
	exchange->turned_away = !strcmp(line, PM_REPLY_ERROR TOO_MANY_CLIENTS "\n");
	if (!strncmp(line, PM_REPLY_ERROR, strlen(PM_REPLY_ERROR)))
		return pm_fail(error, "%s", pm_trim(line + strlen(PM_REPLY_ERROR)));
	return pm_fail(error, "%s is not a control socket of osmperfmgr", exchange->path);
}

static bool send_request(struct exchange *exchange, const char *command, struct pm_error *error)
{
	char line[PM_MAX_COMMAND];

	exchange->fd = connect_to(exchange->path);
	exchange->turned_away = exchange->fd < 0 && errno == EAGAIN;
	if (exchange->fd < 0)
		return pm_fail(error, "cannot reach a manager at %s: %m%s", exchange->path,
			       errno == EACCES ? " (only its owner and control_group may)" : "");

	/* If this fails the manager has hung up, and the read tells whether it said why. */
	snprintf(line, sizeof(line), "%s\n", command);
	send(exchange->fd, line, strlen(line), MSG_NOSIGNAL);

	exchange->in =
		fopencookie(exchange, "r", (cookie_io_functions_t){ .read = read_by_deadline });
	if (!exchange->in ||
	    setvbuf(exchange->in, exchange->buffer, _IOFBF, sizeof(exchange->buffer)))
		pm_fail(error, "out of memory");
	else if (read_first_line(exchange, error))
		return true;
	else if (exchange->read_errno == ECONNRESET)
		exchange->read_errno = 0;
	exchange_end(exchange, error);
	return false;
}

/* On success exchange->in is at the start of the output, and exchange_end() must follow. */
static bool exchange_begin(struct exchange *exchange, const struct source *source,
			   const char *command, struct pm_error *error)
{
	uint64_t timeout_ms = source->timeout_ms ? source->timeout_ms : SOURCE_DEFAULT_TIMEOUT_MS;
	struct pm_error cause;

	*exchange = (struct exchange){ .timeout_ms = timeout_ms };
	exchange->deadline_ms = monotonic_ms() + (int64_t)PM_MIN(timeout_ms, INT64_MAX / 2);
	if (source->socket)
		snprintf(exchange->path, sizeof(exchange->path), "%s", source->socket);
	else if (!find_manager(exchange->path, error))
		return false;
	for (int pause_ms = FIRST_PAUSE_MS; !send_request(exchange, command, &cause);
	     pause_ms = PM_MIN(2 * pause_ms, LONGEST_PAUSE_MS)) {
		if (!exchange->turned_away)
			return pm_fail(error, "%s", cause.text);
		poll(NULL, 0, pause_ms);
		/* Give up now, or the manager might run a command whose answer we miss. */
		if (monotonic_ms() + pause_ms >= exchange->deadline_ms)
			return pm_fail(error, "the manager at %s had " TOO_MANY_CLIENTS " for %s",
				       exchange->path, pm_duration_text(timeout_ms).text);
	}
	return true;
}

static struct pm_db *read_snapshot(FILE *in, const char *path, struct pm_error *error)
{
	struct pm_error cause;
	struct pm_db *db = pm_snapshot_read(in, &cause);

	if (!db)
		pm_fail(error, "%s: %s", path, cause.text);
	return db;
}

static struct pm_db *load_file(const char *path, struct pm_error *error)
{
	FILE *in = fopen(path, "re");
	struct pm_db *db;

	if (!in) {
		pm_fail(error, "cannot open %s: %m", path);
		return NULL;
	}
	db = read_snapshot(in, path, error);
	fclose(in);
	return db;
}

static struct pm_db *ask_manager(const struct source *source, const char *request,
				 struct pm_error *error)
{
	struct exchange exchange;

	if (!exchange_begin(&exchange, source, request, error))
		return NULL;

	struct pm_db *db = read_snapshot(exchange.in, exchange.path, error);

	if (exchange_end(&exchange, error))
		return db;
	pm_db_destroy(db);
	return NULL;
}

static struct pm_db *load(const struct source *source, const char *request, struct pm_error *error)
{
	struct pm_db *db =
		source->file ? load_file(source->file, error) : ask_manager(source, request, error);

	if (db && db->node_count)
		pm_verdict_prepare(db);
	return db;
}

struct pm_db *source_load(const struct source *source, struct pm_error *error)
{
	return load(source, "snapshot", error);
}

struct pm_db *source_load_status(const struct source *source, struct pm_error *error)
{
	return load(source, "snapshot status", error);
}

const char *source_why_too_old(const struct source *source, const struct pm_db *db)
{
	uint64_t expiry_ms = db->stat[PM_STAT_TAKEN_MS] + SAVE_ALLOWANCE_MS +
			     FRESH_PERIODS * db->stat[PM_STAT_PERIOD_MS];

	return source->file && (uint64_t)wall_clock_ms() > expiry_ms ? "the saved state is old" :
								       NULL;
}

const char *source_warning(const struct source *source, const struct pm_db *db)
{
	if (source->file)
		return NULL;
	if (!db->stat[PM_STAT_ENABLED])
		return "the manager is disabled; \"osmperf enable\" starts it";
	return db->stat[PM_STAT_SWEEPS] ? NULL : "the manager has not finished a sweep yet";
}

bool source_run(const struct source *source, const char *command, FILE *out, struct pm_error *error)
{
	struct exchange exchange;
	char buffer[BUFSIZ];
	size_t got;

	if (source->file)
		return pm_fail(error, "this command needs a running manager, not --file");
	if (!exchange_begin(&exchange, source, command, error))
		return false;
	while ((got = fread(buffer, 1, sizeof(buffer), exchange.in)))
		fwrite(buffer, 1, got, out);
	return exchange_end(&exchange, error);
}
