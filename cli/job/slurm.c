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
#define TIME_FORMAT "SLURM_TIME_FORMAT="
#define LONGEST_ID 64

/* Slurm uses ids again. A record that ended longer before the next was submitted is another job. */
#define LONGEST_REQUEUE_MS DAY_MS

enum field { FIELD_ID, FIELD_START, FIELD_END, FIELD_COUNT, FIELD_HOSTS, FIELD_SUBMIT, FIELDS };

bool slurm_is_job_id(const char *text)
{
	const char *step = text + strspn(text, DIGITS "_+");

	return strspn(text, DIGITS) && strlen(text) <= LONGEST_ID &&
	       (!*step || (*step == '.' && step[1] &&
			   !step[1 + strspn(step + 1, DIGITS "+abcdefghijklmnopqrstuvwxyz")]));
}

/* Ours, asking for seconds since 1970: a local time is ambiguous when the clocks go back. */
static char **sacct_environment(void)
{
	size_t count = 0, kept = 0;

	while (environ[count])
		count++;

	char **variables = calloc(count + 2, sizeof(*variables));

	if (!variables)
		return NULL;
	for (size_t i = 0; i < count; i++)
		if (strncmp(environ[i], TIME_FORMAT, strlen(TIME_FORMAT)) != 0)
			variables[kept++] = environ[i];
	variables[kept] = TIME_FORMAT "%s";
	return variables;
}

/* Returns the end of a pipe with its output, or -1. What it says on stderr reaches the user. */
static int start_sacct(pid_t *child, const char *id, struct pm_error *error)
{
	const char *arguments[] = { "sacct",
				    "--jobs",
				    id,
				    "--noheader",
				    "--parsable2",
				    "--duplicates",
				    "--format=JobID,Start,End,NNodes,NodeList,Submit",
				    strchr(id, '.') ? NULL : "--allocations",
				    NULL };
	posix_spawn_file_actions_t actions;
	char **environment = sacct_environment();
	int ends[2];

	if (!environment || pipe2(ends, O_CLOEXEC)) {
		pm_fail(error, "cannot run sacct: %m");
		free(environment);
		return -1;
	}
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);

	int cause = posix_spawnp(child, "sacct", &actions, NULL, (char **)arguments, environment);

	free(environment);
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
	struct job_part part = { .end_ms = INT64_MAX, .line = job->part_count };
	char *fields[FIELDS];
	uint64_t count = 0;

	for (size_t i = 0; i < FIELDS; i++)
		fields[i] = strsep(&line, "|");
	if (!fields[FIELD_HOSTS])
		return pm_fail(error,
			       "sacct's answer does not have the fields that were asked for");
	if (!parse_time(fields[FIELD_START], &part.start_ms, error) ||
	    !parse_time(fields[FIELD_END], &part.end_ms, error))
		return false;
	part.submit_ms = part.start_ms;
	if (fields[FIELD_SUBMIT] && !parse_time(fields[FIELD_SUBMIT], &part.submit_ms, error))
		return false;
	/* A step comes with its job. */
	if (strchr(id, '.') && !strchr(fields[FIELD_ID], '.'))
		return true;
	if (!strncmp(fields[FIELD_HOSTS], "None ", strlen("None ")))
		part.start_ms = 0;
	pm_parse_number(fields[FIELD_COUNT], &count);
	part.id = fields[FIELD_ID];
	part.hosts = fields[FIELD_HOSTS];
	part.host_count = (uint32_t)count;
	part.end_ms = PM_MAX(part.end_ms, part.start_ms);
	job->parts[job->part_count++] = part;
	return true;
}

static int by_id(const void *left, const void *right)
{
	const struct job_part *a = left, *b = right;
	int order = strcmp(a->id, b->id);

	return order ? order : (a->line > b->line) - (a->line < b->line);
}

static int by_run(const void *left, const void *right)
{
	const struct job_part *a = left, *b = right;

	return a->run != b->run ? (a->run > b->run) - (a->run < b->run) :
				  strcmp(a->hosts, b->hosts);
}

/* Keeps the parts that have started, and numbers their runs. */
static void number_runs(struct job *job)
{
	struct job_part last = { .id = "" };
	uint32_t kept = 0, first = 0;

	qsort(job->parts, job->part_count, sizeof(*job->parts), by_id);
	for (uint32_t i = 0; i < job->part_count; i++) {
		struct job_part part = job->parts[i];

		if (strcmp(part.id, last.id) != 0)
			first = kept;
		else if (part.submit_ms - LONGEST_REQUEUE_MS > last.end_ms)
			kept = first;
		part.run = kept - first;
		job->waiting = !part.start_ms && part.run && part.end_ms == INT64_MAX;
		if (part.start_ms)
			job->parts[kept++] = part;
		last = part;
	}
	job->part_count = kept;
}

/* An array may have run 100,000 tasks on a few hosts, so repeats are dropped. */
static void gather_runs(struct job *job)
{
	uint32_t kept = 0;

	qsort(job->parts, job->part_count, sizeof(*job->parts), by_run);
	for (uint32_t i = 0; i < job->part_count; i++) {
		struct job_part part = job->parts[i];
		struct job_run *run = &job->runs[part.run];

		if (!run->parts)
			*run = (struct job_run){ .parts = &job->parts[kept],
						 .start_ms = part.start_ms };
		run->start_ms = PM_MIN(run->start_ms, part.start_ms);
		run->end_ms = PM_MAX(run->end_ms, part.end_ms);
		job->run_count = part.run + 1;
		if (!run->part_count || by_run(&job->parts[kept - 1], &part)) {
			job->parts[kept++] = part;
			run->part_count++;
		}
	}
}

static bool parse_parts(struct job *job, const char *id, struct pm_error *error)
{
	size_t lines = 1;
	bool any = false;

	for (const char *at = job->answer; *at; at++)
		lines += *at == '\n';
	job->parts = calloc(lines, sizeof(*job->parts));
	job->runs = calloc(lines, sizeof(*job->runs));
	if (!job->parts || !job->runs)
		return pm_fail(error, "out of memory");
	for (char *line, *rest = job->answer; (line = strsep(&rest, "\n"));) {
		any |= *line != '\0';
		if (*line && !add_part(job, id, line, error))
			return false;
	}
	number_runs(job);
	gather_runs(job);
	if (!job->run_count)
		return any ? pm_fail(error, "job %s has not started", id) :
			     pm_fail(error, "Slurm's accounting has no job %s", id);
	return true;
}

bool slurm_find_job(struct job *job, const char *id, uint64_t timeout_ms, struct pm_error *error)
{
	size_t size;

	*job = (struct job){ 0 };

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
	free(job->runs);
	free(job->answer);
}
