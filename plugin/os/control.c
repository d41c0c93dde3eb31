/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/os/control.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "osmperfmgr/os/protocol.h"
#include "osmperfmgr/os/system.h"
#include "request.h"
#include "socket_file.h"

/* Past MOST_CLIENTS one is dropped. It keeps one of the spare slots until its thread ends. */
#define MOST_CLIENTS 32
#define SLOTS 64
#define SLOT_WAIT_MS 1000
#define STALL_S 10

/* The lowest is dropped first. A client is MUTE until it has sent a request. */
enum rank { FREE, MUTE, READER, OWNER, DISMISSED };

struct client {
	struct pm_control *control;
	uint64_t arrival;
	int fd;
	enum rank rank;
};

struct pm_control {
	struct pm_control_handler handler;
	char *path;
	int listener;
	pthread_t thread;
	pthread_mutex_t lock; /* a leaf */
	pthread_cond_t left;
	uint64_t arrivals;
	uint32_t count;
	struct client clients[SLOTS];
};

static enum rank rank_of(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	bool known = !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);

	return known && (!peer.uid || peer.uid == geteuid()) ? OWNER : READER;
}

static void vacate(struct client *client)
{
	close(client->fd);
	client->rank = FREE;
	client->control->count--;
	pthread_cond_broadcast(&client->control->left);
}

static void *serve(void *argument)
{
	struct client *client = argument;
	struct pm_control *control = client->control;
	enum rank rank = rank_of(client->fd);
	char line[PM_MAX_COMMAND + 1];

	if (pm_request_read(client->fd, line, sizeof(line))) {
		pthread_mutex_lock(&control->lock);
		client->rank = PM_MAX(client->rank, rank);
		pthread_mutex_unlock(&control->lock);
		pm_request_answer(client->fd, &control->handler, rank == OWNER, line);
	}
	pthread_mutex_lock(&control->lock);
	vacate(client);
	pthread_mutex_unlock(&control->lock);
	return NULL;
}

static void dismiss(struct client *client)
{
	shutdown(client->fd, SHUT_RDWR);
	client->rank = DISMISSED;
}

/* Drops a client if there are too many. The newer half is spared: it has had no time to send. */
static void make_room(struct pm_control *control)
{
	struct client *worst = NULL;
	uint32_t present = 0;

	for (struct client *client = control->clients; client != control->clients + SLOTS;
	     client++) {
		if (client->rank == FREE || client->rank == DISMISSED)
			continue;
		present++;
		if (client->arrival + MOST_CLIENTS / 2 > control->arrivals)
			continue;
		if (!worst || client->rank < worst->rank ||
		    (client->rank == worst->rank && client->arrival < worst->arrival))
			worst = client;
	}
	if (present >= MOST_CLIENTS && worst)
		dismiss(worst);
}

static void admit(struct pm_control *control, int fd)
{
	struct timeval stall = { .tv_sec = STALL_S };
	int64_t deadline_us = pm_in_ms(SLOT_WAIT_MS);
	struct client *client = control->clients;
	pthread_t thread;

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &stall, sizeof(stall));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &stall, sizeof(stall));
	pthread_mutex_lock(&control->lock);
	make_room(control);
	while (control->count == SLOTS && pm_cond_wait(&control->left, &control->lock, deadline_us))
		;
	if (control->count == SLOTS) {
		pm_request_refuse(fd, "too many clients");
		close(fd);
	} else {
		while (client->rank != FREE)
			client++;
		*client = (struct client){ control, ++control->arrivals, fd, MUTE };
		control->count++;
		if (pm_thread_start(&thread, "osmperf-client", serve, client))
			pthread_detach(thread);
		else
			vacate(client);
	}
	pthread_mutex_unlock(&control->lock);
}

/* Ends when the listener is shut down. */
static void *accept_clients(void *argument)
{
	struct pm_control *control = argument;
	struct pollfd listener = { .fd = control->listener, .events = POLLIN };

	while (poll(&listener, 1, -1) < 0 || !(listener.revents & (POLLHUP | POLLNVAL))) {
		int fd = accept4(control->listener, NULL, NULL, SOCK_CLOEXEC);

		if (fd >= 0)
			admit(control, fd);
		else if (errno != EAGAIN)
			usleep(100000); /* out of descriptors: do not spin */
	}
	return NULL;
}

static char *default_path(uint64_t port_guid)
{
	char *path;

	/* Whatever the umask, control_group must be able to reach the socket. */
	if (!mkdir(pm_run_directory(), 0755))
		chmod(pm_run_directory(), 0755);
	if (asprintf(&path, "%s/0x%016" PRIx64 PM_SOCKET_SUFFIX, pm_run_directory(), port_guid) < 0)
		return NULL;
	return path;
}

static void destroy(struct pm_control *control)
{
	if (control->listener >= 0)
		close(control->listener);
	pthread_cond_destroy(&control->left);
	pthread_mutex_destroy(&control->lock);
	free(control->path);
	free(control);
}

struct pm_control *pm_control_open(const struct pm_control_handler *handler, uint64_t port_guid,
				   const char *path, struct pm_error *error)
{
	struct pm_control *control = calloc(1, sizeof(*control));

	pm_fail(error, "out of memory");
	if (!control)
		return NULL;
	control->handler = *handler;
	pthread_mutex_init(&control->lock, NULL);
	pm_cond_init(&control->left);
	control->path = *path ? strdup(path) : default_path(port_guid);
	control->listener = control->path ? pm_socket_listen(control->path, error) : -1;
	if (control->listener < 0 ||
	    !pm_thread_start(&control->thread, "osmperf-control", accept_clients, control)) {
		destroy(control);
		return NULL;
	}
	return control;
}

bool pm_control_share(const struct pm_control *control, const char *group, struct pm_error *error)
{
	return pm_socket_share(control->path, group, error);
}

bool pm_control_close(struct pm_control *control, int64_t deadline_us)
{
	if (!control)
		return true;
	unlink(control->path);
	shutdown(control->listener, SHUT_RDWR);
	pthread_join(control->thread, NULL);
	pthread_mutex_lock(&control->lock);
	for (struct client *client = control->clients; client != control->clients + SLOTS; client++)
		if (client->rank != FREE)
			dismiss(client);
	while (control->count && pm_cond_wait(&control->left, &control->lock, deadline_us))
		;

	bool empty = !control->count;

	pthread_mutex_unlock(&control->lock);
	if (empty)
		destroy(control);
	return empty;
}
