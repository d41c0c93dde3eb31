/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "socket_file.h"

#include <errno.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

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

bool pm_socket_share(const char *path, const char *group, struct pm_error *error)
{
	gid_t gid = 0;

	bool shared =
		*group && pm_group_find(group, &gid, error) &&
		(!chown(path, (uid_t)-1, gid) ||
		 pm_fail(error, "cannot give %s to group %s: %s", path, group, strerror(errno)));

	chmod(path, shared ? 0660 : 0600);
	return shared || !*group;
}

int pm_socket_listen(const char *path, struct pm_error *error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	if (strlen(path) >= sizeof(address.sun_path)) {
		pm_fail(error, "%s is longer than the %zu bytes that a socket's path may have",
			path, sizeof(address.sun_path) - 1);
		return -1;
	}
	memcpy(address.sun_path, path, strlen(path) + 1);
	if (!remove_if_stale(&address, error))
		return -1;

	int fd = new_socket();

	/* Nobody can connect before listen(), so the mode is in place in time. */
	if (fd >= 0 && !bind(fd, (struct sockaddr *)&address, sizeof(address)) &&
	    !chmod(path, 0600) && !listen(fd, BACKLOG))
		return fd;
	pm_fail(error, "cannot listen on %s: %s", path, strerror(errno));
	if (fd >= 0)
		close(fd);
	return -1;
}
