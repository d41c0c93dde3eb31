/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Runs "perfmgr" lines itself, and every other line through opensm's own console code. */
#include "opensm.h"

#include <stdlib.h>
#include <string.h>

#include "gate.h"
#include "osmperfmgr/manager/commands.h"
#include "osmperfmgr/os/protocol.h"
#include "osmperfmgr/util/text.h"

#define PROMPT "OpenSM " OSM_COMMAND_PROMPT
#define BUILTIN_STATE "PerfMgr state/sweep state : "

void pm_console_prompt(FILE *out)
{
	fputs(PROMPT, out);
	fflush(out);
}

/* opensm's "status" shows the built-in's state, which is always off. Show ours instead. */
static void relay(struct pm_interpreter *interpreter, const char *text, FILE *out)
{
	const char *state, *sweep_state;

	for (const char *found; (found = strstr(text, BUILTIN_STATE));
	     text = strchrnul(found, '\n')) {
		pm_manager_describe(interpreter->manager, &state, &sweep_state);
		fwrite(text, 1, (size_t)(found - text), out);
		fprintf(out, BUILTIN_STATE "%s/%s", state, sweep_state);
	}
	fputs(text, out);
}

/* opensm prints with its lock held, so it prints into memory, where no client can stall it. */
static void run_in_opensm(struct pm_interpreter *interpreter, char *line, FILE *out)
{
	osm_console_t *console = &interpreter->osm->console;
	char *text = NULL;
	size_t size = 0;

	if (!pm_gate_enter())
		return;
	console->in_fd = interpreter->readable;
	console->in = fmemopen(line, strlen(line), "r");
	console->out = open_memstream(&text, &size);
	if (console->in && console->out && !osm_exit_flag)
		osm_console(interpreter->osm);
	if (console->in)
		fclose(console->in);
	if (console->out)
		fclose(console->out);
	console->in = console->out = NULL;
	console->in_fd = -1;
	pm_gate_leave();
	if (text && size) {
		/* opensm omits the prompt only during "status loop". */
		interpreter->looping =
			size < strlen(PROMPT) || strcmp(text + size - strlen(PROMPT), PROMPT) != 0;
		if (out)
			relay(interpreter, text, out);
	}
	free(text);
}

static bool is_ours(const char *word)
{
	return !strcmp(word, "perfmgr") || !strcmp(word, "pm");
}

bool pm_interpret(struct pm_interpreter *interpreter, char *line, FILE *out)
{
	char whole[PM_MAX_COMMAND + 2];
	struct pm_error error;

	snprintf(whole, sizeof(whole), "%.*s\n", PM_MAX_COMMAND, line);

	const char *word = interpreter->looping ? "" : pm_next_word(&line);

	if (!strcmp(word, "quit"))
		return false;
	if (is_ours(word)) {
		if (!pm_command_run(interpreter->manager, PM_CALLER_CONSOLE, line, out, &error))
			fprintf(out, "Error: %s\n", error.text);
		pm_console_prompt(out);
	} else if (!strcmp(word, "help") && is_ours(pm_next_word(&line))) {
		pm_command_help(out);
		pm_console_prompt(out);
	} else {
		if (!strcmp(word, "update_desc"))
			pm_manager_names_may_change(interpreter->manager);
		run_in_opensm(interpreter, whole, out);
	}
	return true;
}

void pm_interpreter_reset(struct pm_interpreter *interpreter)
{
	if (interpreter->looping)
		run_in_opensm(interpreter, (char[]){ "q\n" }, NULL);
}
