/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The control socket's protocol. A client sends one line: a console command without "perfmgr". The
 * answer is "OK\n" and the output up to the end of the stream, or "ERROR reason\n".
 *
 * Only the socket has "snapshot", whose output is snapshot.h's encoding, and "snapshot status",
 * which is one with figures and no nodes. Both work while disabled, and before there is a DB.
 */
#ifndef OSMPERFMGR_OS_PROTOCOL_H
#define OSMPERFMGR_OS_PROTOCOL_H

#include <stdlib.h>

#define PM_MAX_COMMAND 4096
#define PM_REPLY_OK "OK\n"
#define PM_REPLY_ERROR "ERROR "

/* After this reason the request has not been run, and may be sent again. */
#define PM_TOO_MANY_CLIENTS "too many clients"

/* A manager's default socket is "0x", its port GUID in 16 digits and this, in the run directory. */
#define PM_SOCKET_SUFFIX ".sock"

static inline const char *pm_run_directory(void)
{
	const char *directory = getenv("OSMPERFMGR_RUN_DIR");

	return directory && *directory ? directory : "/run/osmperfmgr";
}

#endif
