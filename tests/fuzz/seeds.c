/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Writes good inputs for the targets to start from, into their folders in the present one. */
#include <err.h>
#include <string.h>

#include "../model/fabric.h"
#include "osmperfmgr/db/snapshot.h"
#include "osmperfmgr/manager/commands.h"
#include "sweeping.h"

static FILE *create(const char *target)
{
	static uint32_t number;
	char path[64];

	snprintf(path, sizeof(path), "%s/seed%u", target, number++);

	FILE *out = fopen(path, "we");

	if (!out)
		err(EXIT_FAILURE, "%s", path);
	return out;
}

/* One seed for each line of the text that holds a word, from there on and up to "end". */
static void split(void (*write)(FILE *out), const char *target, const char *end)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	write(out);
	fclose(out);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		line += strspn(line, "# ");
		if (*line < 'a' || *line > 'z')
			continue;
		out = create(target);
		fprintf(out, "%.*s\n", (int)strcspn(line, end), line);
		fclose(out);
	}
	free(text);
}

static void write_arguments(FILE *out)
{
	fputs("pc leaf:1\npe 0x0002c9030000a700\npc *host\ndump_redir 3\nlinks load 2\nsweep wait\n"
	      "sweep_time 1.5s\ndump_counters json\nsnapshot\nsnapshot status\n",
	      out);
}

static void write_swept(size_t sweep_bytes)
{
	static const uint8_t nothing_wrong[64];
	struct pm_db *db = pm_db_create();
	FILE *out = create("snapshot");

	fuzz_sweep(db, nothing_wrong, sweep_bytes);
	pm_snapshot_write(out, db);
	fclose(out);
	pm_db_destroy(db);
	out = create("replies");
	fwrite(nothing_wrong, 1, sweep_bytes, out);
	fclose(out);
}

static void write_session(void)
{
	FILE *out = create("console");

	fputs("perfmgr\r\npm pc leaf*:1\nhelp pm\nupdate_desc\nloop\npm enable\nq\nquit\npm links 3",
	      out);
	fclose(out);
}

int main(void)
{
	static struct model_fabric fabric;
	struct pm_topology topology = { 0 };

	split(pm_config_write_sample, "settings", "");
	split(pm_command_help, "commands", " (");
	split(write_arguments, "commands", "");
	write_session();
	write_swept(1);
	write_swept(64);
	model_fabric_init(&fabric, 0);
	model_small_fabric(&fabric);
	model_describe(&fabric, &topology);

	FILE *out = create("topology");

	pm_topology_write(&topology, out);
	pm_topology_free(&topology);
	return fclose(out);
}
