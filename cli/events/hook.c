/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "hook.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "../common/clock.h"
#include "../common/stop.h"
#include "osmperfmgr/config/alert_kinds.h"
#include "osmperfmgr/report/humanize.h"
#include "osmperfmgr/util/text.h"

/* For a hook to finish when we are stopped, and to obey each signal. */
#define GRACE_MS 2000

/* Between looks at whether we have been asked to stop. */
#define STOP_CHECK_MS 200

#define CANNOT_RUN 127

/* Each KEY=VALUE ends with a NUL. To be freed; NULL if memory is short. */
static char *variables_of(pm_fields_fn *fields, const void *item, size_t *size)
{
	struct pm_records records;
	char *text = NULL;
	FILE *page = open_memstream(&text, size);

	if (!page)
		return NULL;
	pm_records_begin(&records, page, PM_VARIABLES, fields, NULL);
	pm_records_add(&records, item);
	if (!fclose(page))
		return text;
	free(text);
	return NULL;
}

static bool export_fields(pm_fields_fn *fields, const void *item)
{
	size_t size;
	char *text = variables_of(fields, item, &size);
	bool done = text;

	for (char *at = text; done && at < text + size; at += strlen(at) + 1) {
		struct pm_short_text name = pm_short_text("OSMPERF_%s", strsep(&at, "="));

		for (char *letter = name.text; *letter; letter++)
			*letter = (char)toupper((unsigned char)*letter);
		done = !setenv(name.text, at, true);
	}
	free(text);
	return done;
}

bool hook_add_to_batch(const struct hook *hook, const void *item)
{
	size_t size;
	char *text = variables_of(hook->fields, item, &size);

	if (!text)
		return false;
	for (const char *at = text; at < text + size; at += strlen(at) + 1)
		fprintf(hook->batch, "\t%s", at);
	free(text);
	return fputc('\n', hook->batch) != EOF;
}

/* So that a hook can check the names in its own settings. */
static bool export_alert_names(void)
{
	char names[PM_ALERTS * 32] = "";

	for (uint32_t alert = 0; alert < PM_ALERTS; alert++)
		if (pm_alert_kinds[alert].name)
			pm_append(names, sizeof(names), "%s%s", *names ? " " : "",
				  pm_alert_name(alert));
	return !setenv("OSMPERFMGR_ALERTS", names, true);
}

static bool set_input(const struct hook *hook, const void *item)
{
	if (!hook->batch)
		return freopen("/dev/null", "r", stdin) && export_fields(hook->fields, item);

	/* Opened anew, so that the hook's reading does not move our own place in it. */
	return freopen(pm_short_text("/proc/self/fd/%d", fileno(hook->batch)).text, "r", stdin) &&
	       !setenv("OSMPERFMGR_BATCH", hook->cursor_file ? hook->cursor_file : "-", true);
}

static sigset_t child_signal(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	return set;
}

static _Noreturn void exec_hook(const struct hook *hook, const void *item)
{
	sigset_t child_ended = child_signal();

	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* Its group is in the background, where a write to the terminal might stop it. */
	signal(SIGTTOU, SIG_IGN);
	sigprocmask(SIG_UNBLOCK, &child_ended, NULL);
	if (set_input(hook, item) && export_alert_names())
		execl("/bin/sh", "sh", "-c", hook->command, (char *)NULL);
	perror("osmperf: cannot run the hook");
	_exit(CANNOT_RUN);
}

/* Leaves the child unreaped, so that its id cannot be reused before we signal its group. */
static bool ends_within(pid_t child, int64_t ms, siginfo_t *end)
{
	sigset_t child_ended = child_signal();

	for (int64_t deadline_ms = monotonic_ms() + ms;;) {
		int64_t now_ms = monotonic_ms();

		*end = (siginfo_t){ 0 };
		waitid(P_PID, (id_t)child, end, WEXITED | WNOHANG | WNOWAIT);
		if (end->si_pid || now_ms >= deadline_ms)
			return end->si_pid;
		if (stop_asked())
			deadline_ms = PM_MIN(deadline_ms, now_ms + GRACE_MS);
		/* SIGCHLD is blocked, so one that came a moment ago ends this wait too. */
		sigtimedwait(
			&child_ended, NULL,
			&(struct timespec){ .tv_nsec = PM_MIN(deadline_ms - now_ms, STOP_CHECK_MS) *
						       1000000 });
	}
}

static void end_group(pid_t child)
{
	siginfo_t end;

	kill(-child, SIGTERM);
	ends_within(child, GRACE_MS, &end);
	kill(-child, SIGKILL);
	ends_within(child, GRACE_MS, &end);
}

enum hook_outcome hook_run(const struct hook *hook, const void *item, struct pm_error *error)
{
	sigset_t child_ended = child_signal();
	siginfo_t end;

	fflush(stdout);
	/* If we inherited SIG_IGN, the kernel would discard the hook's status. */
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &child_ended, NULL);

	pid_t child = fork();

	if (!child)
		exec_hook(hook, item);
	if (child < 0) {
		pm_fail(error, "could not start: %m");
		return HOOK_NOT_STARTED;
	}
	setpgid(child, child);

	bool ended = ends_within(child, (int64_t)hook->limit_ms, &end);

	if (!ended)
		end_group(child);
	/* One that was stuck in the kernel may have ended since. */
	while (waitpid(-1, NULL, WNOHANG) > 0)
		;
	if (ended && end.si_code == CLD_EXITED && !end.si_status)
		return HOOK_DONE;
	if (ended && end.si_code == CLD_EXITED && end.si_status == EX_TEMPFAIL)
		return HOOK_AGAIN;
	if (!ended)
		pm_fail(error, "did not finish within %s, and was ended",
			pm_duration_text(hook->limit_ms).text);
	else if (end.si_code == CLD_EXITED)
		pm_fail(error, "failed with status %d", end.si_status);
	else
		pm_fail(error, "was ended by signal %d", end.si_status);
	return stop_asked() ? HOOK_INTERRUPTED : HOOK_FAILED;
}
