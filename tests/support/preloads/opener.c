/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Opens files at the last moment before a program starts, as another thread of opensm may. */
#include <fcntl.h>
#include <spawn.h>
#include <stdint.h>
#include <unistd.h>

#include "preload.h"

/* Enough to fill the gaps among the descriptors, and go past the highest. */
#define FILES 16

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
EXPORTED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
			 const posix_spawnattr_t *attributes, char *const arguments[],
			 char *const environment[])
{
	int files[FILES];

	for (uint32_t i = 0; i < FILES; i++)
		files[i] = open("/dev/null", O_RDONLY);

	int failure = REAL(posix_spawn)(pid, path, actions, attributes, arguments, environment);

	for (uint32_t i = 0; i < FILES; i++)
		close(files[i]);
	return failure;
}
