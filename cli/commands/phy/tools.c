/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "tools.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../common/clock.h"

#define LONGEST_S 10
#define MOST_WORDS 16

/* The exit status of timeout(1) for that. */
#define NOT_FOUND 127

static void read_without_colours(struct tool_output *output, FILE *in)
{
	size_t size = 0;
	bool in_escape = false;

	for (int byte; (byte = fgetc(in)) != EOF;) {
		if (in_escape || byte == '\033')
			in_escape = byte != 'm';
		else if (size < sizeof(output->text) - 1 &&
			 (byte == '\n' || (byte >= ' ' && byte <= '~')))
			output->text[size++] = (char)byte;
	}
	output->text[size] = '\0';
}

enum tool_outcome tool_run(struct tool_output *output, const char *const *words,
			   int64_t deadline_ms)
{
	int seconds = (int)PM_MIN((deadline_ms - monotonic_ms()) / 1000, LONGEST_S);
	struct pm_short_text limit = pm_short_text("%d", seconds);
	const char *command[MOST_WORDS + 1] = { "timeout", "--kill-after=1", limit.text };
	posix_spawn_file_actions_t actions;
	int ends[2], status = -1;
	pid_t child;

	*output->text = '\0';
	for (size_t i = 3; *words && i < MOST_WORDS; i++)
		command[i] = *words++;
	if (seconds <= 0 || pipe2(ends, O_CLOEXEC))
		return TOOL_FAILED;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
	posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDERR_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);

	bool started = !posix_spawnp(&child, *command, &actions, NULL, (char **)command, environ);
	FILE *in = fdopen(ends[0], "r");

	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (in)
		read_without_colours(output, in);
	in ? fclose(in) : close(ends[0]);
	if (started)
		waitpid(child, &status, 0);
	if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_FOUND)
		return TOOL_MISSING;
	/* mlxlink also fails if it could show only some of what was asked. */
	return !status || strstr(output->text, " : ") ? TOOL_RAN : TOOL_FAILED;
}

struct pm_short_text tool_value(const struct tool_output *output, const char *key)
{
	for (const char *at = output->text; (at = strstr(at, key)); at++) {
		const char *value = at + strlen(key);

		value += strspn(value, " ");
		if ((at != output->text && at[-1] != '\n') || *value++ != ':')
			continue;
		value += strspn(value, " .");

		int size = (int)strcspn(value, "\n");

		while (size && value[size - 1] == ' ')
			size--;
		return pm_short_text("%.*s", strncmp(value, "N/A", 3) ? size : 0, value);
	}
	return pm_short_text("%s", "");
}

uint32_t tool_figures(const char *value, double *figures, uint32_t room)
{
	uint32_t count = 0;

	for (char *end; count < room; value = end) {
		value += strspn(value, " ,[.");
		figures[count] = strtod(value, &end);
		if (end == value)
			break;
		count++;
	}
	return count;
}
