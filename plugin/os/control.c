/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/os/control.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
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
#define CHECK_WAIT_MS 1000

/* Whoever removed the socket may be about to remove its folder, and should not find it back. */
#define SETTLE_MS 200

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
	int wake; /* an eventfd */
	pthread_t thread;

	/* For that thread alone. */
	struct pm_socket_file file;
	struct pm_error sharing; /* why the group has no access, or "" */

	pthread_mutex_t lock; /* a leaf */
	pthread_cond_t changed;
	gid_t group;
	uint64_t shares_asked, shares_done;
	bool closing, closed;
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
	pthread_cond_broadcast(&client->control->changed);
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
	while (control->count == SLOTS &&
	       pm_cond_wait(&control->changed, &control->lock, deadline_us))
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

/* Listens again if the path no longer leads to us, and applies a new group. False to end. */
static bool check(struct pm_control *control)
{
	struct pm_socket_file *file = &control->file;
	struct pm_error error;

	pthread_mutex_lock(&control->lock);

	uint64_t asked = control->shares_asked;
	bool closing = control->closing, regroup = asked != control->shares_done;
	gid_t group = control->group;

	pthread_mutex_unlock(&control->lock);
	if (closing)
		return false;

	bool intact = pm_socket_file_check(file);
	bool served = intact || pm_socket_file_listen(file, &error);

	if (served && (regroup || !intact) && pm_socket_file_share(file, group, &control->sharing))
		*control->sharing.text = '\0';
	if (served)
		error = control->sharing;
	control->handler.report(control->handler.context, *error.text ? error.text : NULL);
	pthread_mutex_lock(&control->lock);
	control->shares_done = asked;
	pthread_cond_broadcast(&control->changed);
	pthread_mutex_unlock(&control->lock);
	return true;
}

static void accept_client(struct pm_control *control)
{
	int fd = accept4(control->file.listener, NULL, NULL, SOCK_CLOEXEC);

	if (fd >= 0)
		admit(control, fd);
	else if (errno != EAGAIN)
		usleep(100000); /* out of descriptors: do not spin */
}

static bool drain(const struct pollfd *source)
{
	char events[256];

	return source->revents && read(source->fd, events, sizeof(events)) > 0;
}

static void *listen_for_clients(void *argument)
{
	enum { WAKE, CHANGES, LISTENER };
	struct pm_control *control = argument;

	for (int64_t check_us = PM_NEVER;;) {
		struct pollfd fds[] = { [WAKE] = { control->wake, POLLIN, 0 },
					[CHANGES] = { control->file.changes, POLLIN, 0 },
					[LISTENER] = { control->file.listener, POLLIN, 0 } };

		poll(fds, PM_ARRAY_SIZE(fds), check_us == PM_NEVER ? -1 : SETTLE_MS);
		if (fds[LISTENER].revents)
			accept_client(control);
		/* Our own chmod is a change too, and needs no second look. */
		if (drain(&fds[CHANGES]) && check_us == PM_NEVER &&
		    !pm_socket_file_check(&control->file))
			check_us = pm_in_ms(SETTLE_MS);
		if (!drain(&fds[WAKE]) && pm_mono_us() < check_us)
			continue;
		check_us = PM_NEVER;
		if (!check(control))
			break;
	}
	pm_socket_file_close(&control->file);
	pthread_mutex_lock(&control->lock);
	control->closed = true;
	for (struct client *client = control->clients; client != control->clients + SLOTS; client++)
		if (client->rank != FREE)
			dismiss(client);
	pthread_cond_broadcast(&control->changed);
	pthread_mutex_unlock(&control->lock);
	return NULL;
}

struct pm_control *pm_control_create(const struct pm_control_handler *handler, uint64_t port_guid,
				     const char *path)
{
	struct pm_control *control = calloc(1, sizeof(*control));

	if (!control)
		return NULL;
	control->handler = *handler;
	control->group = PM_NO_GROUP;
	pthread_mutex_init(&control->lock, NULL);
	pm_cond_init(&control->changed);
	control->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (control->wake >= 0 && pm_socket_file_init(&control->file, port_guid, path) &&
	    pm_thread_start(&control->thread, "osmperf-control", listen_for_clients, control))
		return control;
	pm_control_destroy(control);
	return NULL;
}

void pm_control_check(struct pm_control *control)
{
	if (control)
		eventfd_write(control->wake, 1);
}

void pm_control_serve(struct pm_control *control, gid_t group)
{
	int64_t deadline_us = pm_in_ms(CHECK_WAIT_MS);

	pthread_mutex_lock(&control->lock);

	uint64_t ticket = ++control->shares_asked;

	control->group = group;
	pm_control_check(control);
	while (control->shares_done < ticket && !control->closed &&
	       pm_cond_wait(&control->changed, &control->lock, deadline_us))
		;
	pthread_mutex_unlock(&control->lock);
}

bool pm_control_close(struct pm_control *control, int64_t deadline_us)
{
	if (!control)
		return true;
	pthread_mutex_lock(&control->lock);
	control->closing = true;
	pm_control_check(control);
	while ((!control->closed || control->count) &&
	       pm_cond_wait(&control->changed, &control->lock, deadline_us))
		;

	bool finished = control->closed && !control->count;

	pthread_mutex_unlock(&control->lock);
	if (finished)
		pthread_join(control->thread, NULL);
	return finished;
}

void pm_control_destroy(struct pm_control *control)
{
	if (!control)
		return;
	if (control->wake >= 0)
		close(control->wake);
	pthread_cond_destroy(&control->changed);
	pthread_mutex_destroy(&control->lock);
	free(control->file.path);
	free(control);
}
