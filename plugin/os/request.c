/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "request.h"

#include <string.h>
#include <sys/socket.h>

#include "osmperfmgr/os/protocol.h"

struct answer {
	int fd;
	bool begun, broken;
};

static bool send_all(int fd, const char *data, size_t size)
{
	for (ssize_t sent; size; data += sent, size -= (size_t)sent) {
		sent = send(fd, data, size, MSG_NOSIGNAL);
		if (sent <= 0)
			return false;
	}
	return true;
}

void pm_request_refuse(int fd, const char *reason)
{
	struct pm_error line;

	pm_fail(&line, PM_REPLY_ERROR "%.750s\n", reason);
	send_all(fd, line.text, strlen(line.text));
}

bool pm_request_read(int fd, char *line, size_t size)
{
	size_t length = 0;

	while (length < size && !memchr(line, '\n', length)) {
		ssize_t got = recv(fd, line + length, size - length, 0);

		/* An unfinished line may be half a command, so it is never run. */
		if (got <= 0) {
			pm_request_refuse(fd, "a request is one line, ended by a newline");
			return false;
		}
		length += (size_t)got;
	}

	char *end = memchr(line, '\n', length);

	if (!end || memchr(line, '\0', (size_t)(end - line))) {
		pm_request_refuse(fd, end ? "the request is not text" :
					    "the request is longer than 4096 bytes");
		return false;
	}
	*end = '\0';
	return true;
}

/* A command that fails has written nothing, so its first output means success. */
static ssize_t write_answer(void *cookie, const char *data, size_t size)
{
	struct answer *answer = cookie;

	if (!answer->begun)
		answer->broken = !send_all(answer->fd, PM_REPLY_OK, strlen(PM_REPLY_OK));
	answer->begun = true;
	answer->broken = answer->broken || !send_all(answer->fd, data, size);
	return answer->broken ? 0 : (ssize_t)size;
}

void pm_request_answer(int fd, const struct pm_control_handler *handler, bool from_owner,
		       char *line)
{
	struct answer answer = { .fd = fd };
	struct pm_error error = { "out of memory" };
	FILE *out = fopencookie(&answer, "w", (cookie_io_functions_t){ .write = write_answer });
	bool done = out && handler->run(handler->context, from_owner, line, out, &error);

	if (out)
		fclose(out);
	if (done)
		write_answer(&answer, "", 0);
	else
		pm_request_refuse(fd, error.text);
}
