/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "dumps.h"

#include "osmperfmgr/os/files.h"
#include "readers.h"

#define DEFAULT_DUMP_FILE "opensm_port_counters.log"

struct dump {
	const struct pm_format *format;
	struct pm_db *db;
};

static bool write_dump(FILE *out, const void *context)
{
	const struct dump *dump = context;

	dump->format->write(out, dump->db);
	return !ferror(out);
}

bool pm_dump(struct pm_manager *manager, const struct pm_format *format, const char *path,
	     struct pm_error *error)
{
	struct dump dump = { format, pm_reader_copy(manager, true, error) };
	char usual[PM_PATH_SIZE * 2];

	snprintf(usual, sizeof(usual), "%s/" DEFAULT_DUMP_FILE, manager->host->dump_directory);

	bool done = dump.db && pm_file_replace(*path ? path : usual, write_dump, &dump, error);

	pm_reader_copy_free(dump.db);
	return done;
}

void pm_dump_run(struct pm_manager *manager)
{
	pm_task_begins(manager, PM_TASK_DUMP);

	struct pm_config config = pm_current_config(manager);

	if (pm_path_given(config.periodic_file)) {
		struct pm_error error;
		const struct pm_format *format = pm_format_find(config.periodic_format, &error);
		bool done = format && pm_dump(manager, format, config.periodic_file, &error);

		pm_problem(manager, PM_PROBLEM_DUMP, done ? NULL : error.text);
	}
	pm_task_ends(manager, PM_TASK_DUMP, PM_TASK_DONE);
}
