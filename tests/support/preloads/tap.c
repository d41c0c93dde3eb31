/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A preload that watches libibumad. It appends to "tap.log" each port opened or closed and each
 * performance MAD sent or answered, with the library that did it. Two other files in the working
 * directory steer it:
 *
 *   kill-at-set  the process is killed just after it has sent a Set
 *   rename       holds two lines; the node that describes itself as the first now says the second
 */
#include <dlfcn.h>
#include <endian.h>
#include <fcntl.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sm.h>
#include <infiniband/umad_types.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload.h"

#define NOTE(...) note(__builtin_return_address(0), __VA_ARGS__)

#define PORT_SELECT_AT 65
#define UNUSED_LID 0x7000

__attribute__((format(printf, 2, 3))) static void note(const void *caller, const char *format, ...)
{
	char text[128];
	va_list arguments;
	Dl_info library;
	int fd;

	if (!dladdr(caller, &library))
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	fd = open("tap.log", O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
	if (fd < 0)
		abort();
	dprintf(fd, "%s %s\n", basename(library.dli_fname), text);
	close(fd);
}

static void rename_node(struct umad_smp *smp)
{
	char old[UMAD_LEN_SMP_DATA + 1], new[UMAD_LEN_SMP_DATA + 1] = "";
	FILE *file = fopen("rename", "re");

	if (!file)
		return;
	if (fscanf(file, "%64[^\n]\n%64c", old, new) == 2 &&
	    !strncmp((const char *)smp->data, old, UMAD_LEN_SMP_DATA))
		memcpy(smp->data, new, UMAD_LEN_SMP_DATA);
	fclose(file);
}

EXPORTED int umad_open_port(const char *ca_name, int portnum)
{
	NOTE("open");
	return REAL(umad_open_port)(ca_name, portnum);
}

EXPORTED int umad_close_port(int portid)
{
	NOTE("close");
	return REAL(umad_close_port)(portid);
}

EXPORTED int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
	const uint8_t *mad = umad_get_mad(umad);
	const struct umad_hdr *header = umad_get_mad(umad);
	ib_mad_addr_t *to = umad_get_mad_addr(umad);
	bool is_set = header->method == UMAD_METHOD_SET;
	int result;

	/*
	 * ibsim neither represses a standby's trap nor times it out, so the sweep after a handover
	 * would wait for ever. One that has no route fails at once.
	 */
	if (header->method == UMAD_METHOD_TRAP)
		to->lid = htobe16(UNUSED_LID);
	if (header->mgmt_class != UMAD_CLASS_PERF_MGMT)
		return REAL(umad_send)(portid, agentid, umad, length, timeout_ms, retries);
	NOTE("%s %u %u %u %d %u", is_set ? "set" : "get", be16toh(header->attr_id),
	     be16toh(to->lid), mad[PORT_SELECT_AT], retries, to->sl);
	result = REAL(umad_send)(portid, agentid, umad, length, timeout_ms, retries);
	if (is_set && !access("kill-at-set", F_OK))
		raise(SIGKILL);
	return result;
}

EXPORTED int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
	int result = REAL(umad_recv)(portid, umad, length, timeout_ms);
	struct umad_smp *smp = umad_get_mad(umad);

	if (result < 0)
		return result;
	if (smp->mgmt_class == UMAD_CLASS_PERF_MGMT)
		NOTE("reply");
	else if (smp->mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE &&
		 be16toh(smp->attr_id) == UMAD_SM_ATTR_NODE_DESC)
		rename_node(smp);
	return result;
}
