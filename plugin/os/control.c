/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/os/control.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

#include "osmperfmgr/os/protocol.h"
#include "osmperfmgr/os/system.h"
#include "request.h"
#include "socket_file.h"

/* Owners have places of their own, so that no reader can keep one out. */
#define MOST_OWNERS 192
#define MOST_READERS 128

/* Readers take turns, which bounds the CPU and the memory that they can cost. */
#define READERS_AT_ONCE 2

/* A reader that has had its turn for this long gives way to one that waits. */
#define TURN_MS 3000

/* A client that has sent nothing gives way to a newer one, unless it is among the last so many. */
#define SPARED_ARRIVALS 64

#define STALL_S 10
#define CHECK_WAIT_MS 1000

/* The wait before a removed socket is made again: its folder may be about to be removed too. */
#define SETTLE_MS 200

enum stage { CONNECTED, WAITING, SERVED, DISMISSED };

struct client {
	TAILQ_ENTRY(client) by_arrival;
	struct pm_control *control;
	uint64_t arrival;
	int64_t served_us; /* when its turn began; 0 if it has had none */
	int fd;
	bool owner;
	enum stage stage;
};

struct pm_control {
	struct pm_control_handler handler;
	int wake; /* an eventfd */
	pthread_t thread;

	/* For that thread alone. */
	struct pm_socket_file file;
	struct pm_error group_error; /* why the group has no access, or "" */

	pthread_mutex_t lock; /* no other lock is taken under it */
	pthread_cond_t changed;
	gid_t group;
	uint64_t group_changes_asked, group_changes_done;
	bool closing, closed;
	uint64_t arrivals;
	TAILQ_HEAD(, client) clients; /* each has a thread */
};

static bool is_owner(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) &&
	       (!peer.uid || peer.uid == geteuid());
}

static void dismiss(struct client *client, const char *reason)
{
	if (client->stage == CONNECTED || client->stage == WAITING)
		pm_request_refuse(client->fd, reason);
	shutdown(client->fd, SHUT_RDWR);
	client->stage = DISMISSED;
}

/* Whether it is this reader's turn. If it is next, it dismisses one that has taken too long. */
static bool has_turn(const struct client *reader)
{
	struct client *other, *slowest = NULL;
	uint32_t served = 0;

	TAILQ_FOREACH(other, &reader->control->clients, by_arrival)
	{
		if (other->owner)
			continue;
		if (other->stage == WAITING && other->arrival < reader->arrival)
			return false;
		/* One that is dismissed keeps its turn until its thread has stopped working. */
		served += other->served_us != 0;
		if (other->served_us && (!slowest || other->served_us < slowest->served_us))
			slowest = other;
	}
	if (served >= READERS_AT_ONCE && slowest->served_us < pm_in_ms(-TURN_MS))
		dismiss(slowest, PM_TOO_MANY_CLIENTS);
	return served < READERS_AT_ONCE;
}

/* False if it has been dismissed, and its request is not to be run. */
static bool await_turn(struct client *client)
{
	struct pm_control *control = client->control;

	pthread_mutex_lock(&control->lock);
	if (client->stage == CONNECTED)
		client->stage = WAITING;
	while (client->stage == WAITING && !client->owner && !has_turn(client))
		pm_cond_wait(&control->changed, &control->lock, pm_in_ms(TURN_MS / 4));

	bool served = client->stage == WAITING;

	if (served) {
		client->stage = SERVED;
		client->served_us = pm_mono_us();
		pthread_cond_broadcast(&control->changed);
	}
	pthread_mutex_unlock(&control->lock);
	return served;
}

static void remove_client(struct client *client)
{
	TAILQ_REMOVE(&client->control->clients, client, by_arrival);
	pthread_cond_broadcast(&client->control->changed);
	close(client->fd);
	free(client);
}

static void *serve(void *argument)
{
	struct client *client = argument;
	struct pm_control *control = client->control;
	char line[PM_MAX_COMMAND + 1];

	if (pm_request_read(client->fd, line, sizeof(line)) && await_turn(client))
		pm_request_answer(client->fd, &control->handler, client->owner, line);
	pthread_mutex_lock(&control->lock);
	remove_client(client);
	pthread_mutex_unlock(&control->lock);
	return NULL;
}

/* Whether one more client of this kind fits. It may dismiss one that has sent nothing. */
static bool make_room(struct pm_control *control, bool owner)
{
	uint32_t most = owner ? MOST_OWNERS : MOST_READERS, present = 0, leaving = 0;
	struct client *client, *idle = NULL;

	TAILQ_FOREACH(client, &control->clients, by_arrival)
	{
		if (client->owner != owner)
			continue;
		present += client->stage != DISMISSED;
		leaving += client->stage == DISMISSED;
		if (!idle && client->stage == CONNECTED &&
		    client->arrival + SPARED_ARRIVALS < control->arrivals)
			idle = client;
	}
	if (present >= most && idle)
		dismiss(idle, PM_TOO_MANY_CLIENTS);
	return (present < most || idle) && leaving < most / 2;
}

/* Never blocks, so that a crowd of clients cannot delay the next one. */
static void admit(struct pm_control *control, int fd)
{
	struct timeval stall = { .tv_sec = STALL_S };
	bool owner = is_owner(fd);
	pthread_t thread;

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &stall, sizeof(stall));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &stall, sizeof(stall));
	pthread_mutex_lock(&control->lock);

	struct client *client = make_room(control, owner) ? malloc(sizeof(*client)) : NULL;

	if (client) {
		*client = (struct client){
			.control = control, .arrival = ++control->arrivals, .fd = fd, .owner = owner
		};
		TAILQ_INSERT_TAIL(&control->clients, client, by_arrival);
		if (pm_thread_start(&thread, "osmperf-client", serve, client)) {
			pthread_detach(thread);
		} else {
			dismiss(client, PM_TOO_MANY_CLIENTS);
			remove_client(client);
		}
	} else {
		pm_request_refuse(fd, PM_TOO_MANY_CLIENTS);
		close(fd);
	}
	pthread_mutex_unlock(&control->lock);
}

/* Listens again if the path no longer leads to us, and applies a new group. False to end. */
static bool check(struct pm_control *control)
{
	struct pm_socket_file *file = &control->file;
	struct pm_error error;

	pthread_mutex_lock(&control->lock);

	uint64_t asked = control->group_changes_asked;
	bool closing = control->closing, new_group = asked != control->group_changes_done;
	gid_t group = control->group;

	pthread_mutex_unlock(&control->lock);
	if (closing)
		return false;

	bool intact = pm_socket_file_check(file);
	bool served = intact || pm_socket_file_listen(file, &error);

	if (served && (new_group || !intact) &&
	    pm_socket_file_share(file, group, &control->group_error))
		*control->group_error.text = '\0';
	if (served)
		error = control->group_error;
	control->handler.report(control->handler.context, *error.text ? error.text : NULL);
	pthread_mutex_lock(&control->lock);
	control->group_changes_done = asked;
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
		/* Our own chmod also shows as a change, so check only if the file is gone. */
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
	for (struct client *client = TAILQ_FIRST(&control->clients); client;
	     client = TAILQ_NEXT(client, by_arrival))
		dismiss(client, "the manager is stopping");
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
	TAILQ_INIT(&control->clients);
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

	uint64_t ticket = ++control->group_changes_asked;

	control->group = group;
	pm_control_check(control);
	while (control->group_changes_done < ticket && !control->closed &&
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
	while ((!control->closed || !TAILQ_EMPTY(&control->clients)) &&
	       pm_cond_wait(&control->changed, &control->lock, deadline_us))
		;

	bool finished = control->closed && TAILQ_EMPTY(&control->clients);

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
