/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A whole session on the local console, with stand-ins for the few functions of opensm's. */
#include "../../plugin/opensm/opensm.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../model/world/stand.h"
#include "osmperfmgr/os/protocol.h"
#include "target.h"

volatile unsigned int osm_exit_flag;

static osm_opensm_t osm;
static struct pm_manager *manager;
static bool looping;

void osm_log(osm_log_t *p_log, osm_log_level_t verbosity, const char *p_str, ...)
{
	(void)p_log, (void)verbosity, (void)p_str;
}

int is_console_enabled(osm_subn_opt_t *p_opt)
{
	return p_opt != NULL;
}

int osm_console_init(osm_subn_opt_t *opt, osm_console_t *p_oct, osm_log_t *p_log)
{
	(void)opt;
	p_log->out_port = stderr;
	p_oct->socket = -1;
	return 0;
}

/* opensm must get exactly one line, and never one that would reach its own PerfMgr. */
int osm_console(osm_opensm_t *p_osm)
{
	char line[PM_MAX_COMMAND + 2], word[16] = "";

	REQUIRE(fgets(line, sizeof(line), p_osm->console.in) && strchr(line, '\n'));
	REQUIRE(fgetc(p_osm->console.in) == EOF);
	sscanf(line, "%15s", word);
	REQUIRE(looping || (strcmp(word, "perfmgr") != 0 && strcmp(word, "pm") != 0));
	looping = looping ? strcmp(word, "q") != 0 : !strcmp(word, "loop");
	fprintf(p_osm->console.out, "PerfMgr state/sweep state : %s", line);
	if (!looping)
		pm_console_prompt(p_osm->console.out);
	return 0;
}

static void end(void)
{
	pm_manager_destroy(manager);
	stand_close();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!manager) {
		stand_open("control_socket off\nstate_file off\n");
		manager = pm_manager_create(&stand.host);
		REQUIRE(dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO) >= 0);
		atexit(end);
	}

	int input = memfd_create("input", 0);

	REQUIRE(pwrite(input, data, size, 0) == (ssize_t)size && dup2(input, STDIN_FILENO) >= 0);
	if (input != STDIN_FILENO)
		close(input);
	pm_console_serve(&osm, manager, -1);
	REQUIRE(!looping);
	return 0;
}
