/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A server's listening socket. */
#ifndef CLI_HTTP_LISTENER_H
#define CLI_HTTP_LISTENER_H

#include "osmperfmgr/util/base.h"

struct listener {
	const char *asked;
	char host[256], service[8];
	int fd;
	char address[96]; /* numeric, with the port that the kernel chose if 0 was asked for */
};

/* The address is HOST:PORT, or [HOST]:PORT for IPv6. */
bool listener_parse(struct listener *listener, const char *address, struct pm_error *error);

/* Listens at the address that was parsed. */
bool listener_open(struct listener *listener, struct pm_error *error);

#endif
