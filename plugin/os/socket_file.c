/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "socket_file.h"

#include <errno.h>
#include <grp.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "file_steps.h"
#include "osmperfmgr/os/protocol.h"
#include "osmperfmgr/util/text.h"

#define BACKLOG 128
#define GROUP_BYTES (1 << 20)

static int new_socket(void)
{
	return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

bool pm_group_find(const char *name, gid_t *gid, struct pm_error *error)
{
	struct group group, *found = NULL;
	uint64_t number;

	if (pm_parse_number(name, &number) && number < UINT32_MAX) {
		*gid = (gid_t)number;
		return true;
	}

	char *members = malloc(GROUP_BYTES);

	if (members && !getgrnam_r(name, &group, members, GROUP_BYTES, &found) && found)
		*gid = group.gr_gid;
	free(members);
	return found || pm_fail(error, "control_group: there is no group \"%s\"", name);
}

static bool remove_if_stale(const struct sockaddr_un *address, struct pm_error *error)
{
	const char *path = address->sun_path;
	struct stat status;

	if (lstat(path, &status))
		return true;
	if (!S_ISSOCK(status.st_mode))
		return pm_fail(error, "%s exists and is not a socket", path);

	int fd = new_socket();
	bool stale = fd >= 0 && connect(fd, (const struct sockaddr *)address, sizeof(*address)) &&
		     errno == ECONNREFUSED;

	if (fd >= 0)
		close(fd);
	if (!stale)
		return pm_fail(error, "%s is in use by another process", path);
	unlink(path);
	return true;
}

bool pm_socket_file_init(struct pm_socket_file *file, uint64_t port_guid, const char *path)
{
	*file = (struct pm_socket_file){
		.in_run_directory = !*path, .listener = -1, .changes = -1, .watch = -1
	};
	if (*path)
		file->path = strdup(path);
	else if (asprintf(&file->path, "%s/0x%016" PRIx64 PM_SOCKET_SUFFIX, pm_run_directory(),
			  port_guid) < 0)
		file->path = NULL;
	return file->path;
}

/* inotify reports an unlink while the name still exists, but st_nlink is already 0 by then. */
static bool is_ours(const struct pm_socket_file *file)
{
	struct stat now;

	return file->listener >= 0 && !lstat(file->path, &now) && now.st_nlink &&
	       now.st_dev == file->bound.st_dev && now.st_ino == file->bound.st_ino;
}

/*
 * Watches the file, whoever it belongs to, and not its folder, where other files would wake us.
 * An unlink shows as a change of attributes.
 */
bool pm_socket_file_check(struct pm_socket_file *file)
{
	if (file->changes < 0)
		file->changes = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);

	int watch = inotify_add_watch(file->changes, file->path,
				      IN_ATTRIB | IN_MOVE_SELF | IN_DONT_FOLLOW);

	if (file->watch >= 0 && file->watch != watch)
		inotify_rm_watch(file->changes, file->watch);
	file->watch = watch;
	return is_ours(file);
}

bool pm_socket_file_listen(struct pm_socket_file *file, struct pm_error *error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const char *path = file->path;

	pm_file_close(file->listener);
	file->listener = -1;
	if (strlen(path) >= sizeof(address.sun_path))
		return pm_fail(error,
			       "%s is longer than the %zu bytes that a socket's path may have",
			       path, sizeof(address.sun_path) - 1);
	memcpy(address.sun_path, path, strlen(path) + 1);
	/* Whatever the umask, control_group must be able to reach the socket. */
	if (file->in_run_directory && !mkdir(pm_run_directory(), 0755))
		chmod(pm_run_directory(), 0755);
	if (!remove_if_stale(&address, error))
		return false;

	int fd = new_socket();

	/* Nobody can connect before listen(), so the mode is in place in time. */
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) ||
	    lstat(path, &file->bound) || chmod(path, 0600) || listen(fd, BACKLOG)) {
		pm_file_close(fd);
		return pm_fail(error, "cannot listen on %s: %s", path, strerror(errno));
	}
	file->listener = fd;
	return pm_socket_file_check(file) || pm_fail(error, "%s was removed at once", path);
}

bool pm_socket_file_share(const struct pm_socket_file *file, gid_t group, struct pm_error *error)
{
	bool shared =
		group != PM_NO_GROUP && (!chown(file->path, (uid_t)-1, group) ||
					 pm_fail(error, "cannot give %s to group %" PRIu32 ": %s",
						 file->path, group, strerror(errno)));

	chmod(file->path, shared ? 0660 : 0600);
	return shared || group == PM_NO_GROUP;
}

void pm_socket_file_close(struct pm_socket_file *file)
{
	if (is_ours(file))
		unlink(file->path);
	pm_file_close(file->listener);
	pm_file_close(file->changes);
}
