/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "slurm.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "osmperfmgr/report/humanize.h"
#include "osmperfmgr/util/text.h"

#include "../common/clock.h"
#include "../common/moment.h"

#define DIGITS "0123456789"
#define LONGEST_ID 64

enum field { FIELD_ID, FIELD_START, FIELD_END, FIELD_COUNT, FIELD_HOSTS, FIELDS };

bool slurm_is_job_id(const char *text)
{
	return strspn(text, DIGITS) && !text[strspn(text, DIGITS "_+.")] &&
	       strlen(text) <= LONGEST_ID;
}

/* Returns the end of a pipe with its output, or -1. What it says on stderr reaches the user. */
static int start_sacct(pid_t *child, const char *id, struct pm_error *error)
{
	const char *arguments[] = { "sacct",
				    "--jobs",
				    id,
				    "--noheader",
				    "--parsable2",
				    "--format=JobID,Start,End,NNodes,NodeList",
				    strchr(id, '.') ? NULL : "--allocations",
				    NULL };
	posix_spawn_file_actions_t actions;
	int ends[2];

	/* Seconds since 1970, because a local time is ambiguous when the clocks go back. */
	if (setenv("SLURM_TIME_FORMAT", "%s", true) || pipe2(ends, O_CLOEXEC)) {
		pm_fail(error, "cannot run sacct: %m");
		return -1;
	}
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);

	int cause = posix_spawnp(child, "sacct", &actions, NULL, (char **)arguments, environ);

	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (!cause)
		return ends[0];
	close(ends[0]);
	pm_fail(error,
		"cannot run Slurm's sacct: %s; \"osmperf links HOSTS --paths --since T --until T\" needs no Slurm",
		strerror(cause));
	return -1;
}

/* False at the deadline. */
static bool copy_until(int from, FILE *to, int64_t deadline_ms)
{
	char buffer[BUFSIZ];

	for (ssize_t got = 1; got > 0;) {
		int64_t left_ms = deadline_ms - monotonic_ms();

		if (left_ms <= 0 || !poll(&(struct pollfd){ from, POLLIN, 0 }, 1, (int)left_ms))
			return false;
		got = read(from, buffer, sizeof(buffer));
		fwrite(buffer, 1, (size_t)PM_MAX(got, 0), to);
	}
	return true;
}

static bool run_sacct(FILE *out, const char *id, uint64_t timeout_ms, struct pm_error *error)
{
	pid_t child;
	int status = 0, output = start_sacct(&child, id, error);

	if (output < 0)
		return false;

	bool in_time = copy_until(output, out, monotonic_ms() + (int64_t)timeout_ms);

	close(output);
	if (!in_time)
		kill(child, SIGKILL);
	waitpid(child, &status, 0);
	if (!in_time)
		return pm_fail(error, "sacct did not answer within %s",
			       pm_duration_text(timeout_ms).text);
	return !status || pm_fail(error, "sacct failed, so nothing is known of job %s", id);
}

/* Where there is no such time yet, sacct says "Unknown" or "None", and *ms stays. */
static bool parse_time(const char *text, int64_t *ms, struct pm_error *error)
{
	if (!strspn(text, DIGITS))
		return true;
	return moment_parse(text[strspn(text, DIGITS ".")] ? text : pm_short_text("@%s", text).text,
			    wall_clock_ms(), ms, error);
}

static bool add_part(struct job *job, const char *id, char *line, struct pm_error *error)
{
	int64_t start_ms = 0, end_ms = INT64_MAX;
	char *fields[FIELDS];
	uint64_t count = 0;

	for (size_t i = 0; i < FIELDS; i++)
		fields[i] = strsep(&line, "|");
	if (!fields[FIELD_HOSTS])
		return pm_fail(error,
			       "sacct's answer does not have the fields that were asked for");
	if (!parse_time(fields[FIELD_START], &start_ms, error) ||
	    !parse_time(fields[FIELD_END], &end_ms, error))
		return false;
	/* A step comes with its job, and a part that never started has no hosts. */
	if ((strchr(id, '.') && !strchr(fields[FIELD_ID], '.')) || !start_ms ||
	    !strncmp(fields[FIELD_HOSTS], "None ", strlen("None ")))
		return true;
	pm_parse_number(fields[FIELD_COUNT], &count);
	job->parts[job->part_count++] = (struct job_part){ fields[FIELD_HOSTS], (uint32_t)count };
	job->start_ms = PM_MIN(job->start_ms, start_ms);
	job->end_ms = PM_MAX(job->end_ms, PM_MAX(end_ms, start_ms));
	return true;
}

static int by_hosts(const void *left, const void *right)
{
	return strcmp(((const struct job_part *)left)->hosts,
		      ((const struct job_part *)right)->hosts);
}

/* An array may have run 100,000 tasks on a few hosts. */
static void drop_repeats(struct job *job)
{
	uint32_t kept = 0;

	qsort(job->parts, job->part_count, sizeof(*job->parts), by_hosts);
	for (uint32_t i = 0; i < job->part_count; i++)
		if (!kept || by_hosts(&job->parts[kept - 1], &job->parts[i]))
			job->parts[kept++] = job->parts[i];
	job->part_count = kept;
}

static bool parse_parts(struct job *job, const char *id, struct pm_error *error)
{
	size_t lines = 1;
	bool any = false;

	for (const char *at = job->answer; *at; at++)
		lines += *at == '\n';
	job->parts = calloc(lines, sizeof(*job->parts));
	if (!job->parts)
		return pm_fail(error, "out of memory");
	for (char *line, *rest = job->answer; (line = strsep(&rest, "\n"));) {
		any |= *line != '\0';
		if (*line && !add_part(job, id, line, error))
			return false;
	}
	if (!job->part_count)
		return any ? pm_fail(error, "job %s has not started", id) :
			     pm_fail(error, "Slurm's accounting has no job %s", id);
	drop_repeats(job);
	return true;
}

bool slurm_find_job(struct job *job, const char *id, uint64_t timeout_ms, struct pm_error *error)
{
	size_t size;

	*job = (struct job){ .start_ms = INT64_MAX };

	FILE *answer = open_memstream(&job->answer, &size);

	if (!answer)
		return pm_fail(error, "out of memory");

	bool found = run_sacct(answer, id, timeout_ms, error);

	if (fclose(answer))
		found = pm_fail(error, "out of memory");
	return found && parse_parts(job, id, error);
}

void job_free(struct job *job)
{
	free(job->parts);
	free(job->answer);
}
