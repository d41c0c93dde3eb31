/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "listener.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "osmperfmgr/util/text.h"

/* Room for the prologs of a large job. */
#define BACKLOG 4096

bool listener_parse(struct listener *listener, const char *address, struct pm_error *error)
{
	const char *colon = strrchr(address, ':');
	size_t length = colon ? (size_t)(colon - address) : 0;
	bool bracketed = length > 2 && address[0] == '[' && address[length - 1] == ']';
	uint64_t port;

	/* An empty host is refused, so that nobody opens the port to the network by accident. */
	if (!length || length >= sizeof(listener->host) ||
	    (!bracketed && memchr(address, ':', length)))
		return pm_fail(error, "\"%s\" is not ADDR:PORT, like 0.0.0.0:9315 or [::1]:9315",
			       address);
	if (!pm_parse_number(colon + 1, &port) || port > UINT16_MAX)
		return pm_fail(error, "\"%s\" is not a port number", colon + 1);
	snprintf(listener->host, sizeof(listener->host), "%.*s", (int)length - 2 * bracketed,
		 address + bracketed);
	snprintf(listener->service, sizeof(listener->service), "%hu", (uint16_t)port);
	listener->asked = address;
	return true;
}

static bool listen_at(struct listener *listener, const struct addrinfo *at)
{
	struct sockaddr_storage bound;
	socklen_t size = sizeof(bound);
	char host[64], service[8];
	const int on = 1;

	if (setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    bind(listener->fd, at->ai_addr, at->ai_addrlen) || listen(listener->fd, BACKLOG) ||
	    getsockname(listener->fd, (struct sockaddr *)&bound, &size) ||
	    getnameinfo((struct sockaddr *)&bound, size, host, sizeof(host), service,
			sizeof(service), NI_NUMERICHOST | NI_NUMERICSERV))
		return false;
	snprintf(listener->address, sizeof(listener->address),
		 at->ai_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, service);
	return true;
}

bool listener_open(struct listener *listener, struct pm_error *error)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
	struct addrinfo *found;
	int status = getaddrinfo(listener->host, listener->service, &hints, &found);
	bool listening;

	if (status)
		return pm_fail(error, "cannot resolve %s: %s", listener->host,
			       gai_strerror(status));
	listener->fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	listening = listener->fd >= 0 && listen_at(listener, found);
	if (!listening) {
		pm_fail(error, "cannot listen on %s: %s", listener->asked, strerror(errno));
		if (listener->fd >= 0)
			close(listener->fd);
	}
	freeaddrinfo(found);
	return listening;
}
