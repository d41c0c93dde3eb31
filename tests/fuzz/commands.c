/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Console lines and socket requests, to a manager that is sweeping the model. */
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../../plugin/os/request.h"
#include "../model/world/stand.h"
#include "osmperfmgr/manager/commands.h"
#include "osmperfmgr/os/protocol.h"
#include "target.h"

static struct pm_manager *manager;

static bool run(enum pm_caller caller, const void *text, size_t size)
{
	char *line = strndup(text, size), *output;
	struct pm_error error = { "" };
	size_t length;
	FILE *out = open_memstream(&output, &length);
	bool done = pm_command_run(manager, caller, line, out, &error);

	fclose(out);
	REQUIRE(done || (!length && *error.text && !strchr(error.text, '\n')));
	free(output);
	free(line);
	return done;
}

static void run_text(const char *text)
{
	REQUIRE(run(PM_CALLER_CONSOLE, text, strlen(text)));
}

static void end(void)
{
	pm_manager_destroy(manager);
	stand_close();
}

static void begin(void)
{
	stand_open("control_socket off\nstate_file off\n");
	model_count(&stand.fabric.nodes[0], 1, PM_SYMBOL_ERR, 7);
	manager = pm_manager_create(&stand.host);
	pm_manager_start(manager);
	run_text("enable");
	run_text("sweep wait");
	atexit(end);
}

/* What does not fit in the socket is dropped, as for a client that has stopped reading. */
static void request(bool from_owner, const uint8_t *data, size_t size)
{
	char line[PM_MAX_COMMAND + 1], reply[sizeof(PM_REPLY_ERROR)] = "";
	struct pm_control_handler handler = { .run = pm_command_serve, .context = manager };
	int ends[2];

	REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
	send(ends[0], data, size, 0);
	shutdown(ends[0], SHUT_WR);
	if (pm_request_read(ends[1], line, sizeof(line)))
		pm_request_answer(ends[1], &handler, from_owner, line);
	REQUIRE(recv(ends[0], reply, sizeof(reply) - 1, 0) > 0);
	REQUIRE(!strncmp(reply, PM_REPLY_OK, strlen(PM_REPLY_OK)) ||
		!strcmp(reply, PM_REPLY_ERROR));
	close(ends[0]);
	close(ends[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!manager)
		begin();
	request(false, data, size);
	request(true, data, size);
	run(PM_CALLER_CONSOLE, data, size);
	run_text("sweep_time 1h");
	run_text("enable");
	return 0;
}
