/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A preload that gives SMPs what ibsim does not. It is for a program with one thread that sends
 * SMPs, and leaves opensm's own alone. Files in the working directory steer it, and are read at the
 * first SMP:
 *
 *   m_key     holds a number; an SMP with another M_Key is lost
 *   timeouts  if it exists, a loss is reported only after the timeout and retries, as by the kernel
 *
 * At exit it appends to "smps.log" the most SMPs that were in flight at once.
 */
#include <endian.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sm.h>
#include <infiniband/umad_types.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../kernel/clock.h"
#include "preload.h"

#define MOST_IN_FLIGHT 1024

struct flight {
	uint32_t tid;
	int64_t timeout_us; /* when the kernel would give up */
	int length, agent;  /* of a loss that is held back; the length is 0 until then */
	_Alignas(uint64_t) uint8_t umad[sizeof(ib_user_mad_t) + sizeof(struct umad_smp)];
};

static struct flight flights[MOST_IN_FLIGHT];
static uint32_t in_flight, most_in_flight;
static uint64_t m_key;
static bool timeouts;

static bool is_watched(void *umad)
{
	uint8_t class = ((const struct umad_hdr *)umad_get_mad(umad))->mgmt_class;

	return (class == UMAD_CLASS_SUBN_DIRECTED_ROUTE || class == UMAD_CLASS_SUBN_LID_ROUTED) &&
	       strcmp(program_invocation_short_name, "opensm") != 0;
}

static uint32_t tid_of(void *umad)
{
	return (uint32_t)be64toh(((const struct umad_hdr *)umad_get_mad(umad))->tid);
}

static void read_files(void)
{
	FILE *file = fopen("m_key", "re");
	char line[32];

	if (file && fgets(line, sizeof(line), file))
		m_key = strtoull(line, NULL, 0);
	if (file)
		fclose(file);
	timeouts = !access("timeouts", F_OK);
}

__attribute__((destructor)) static void write_log(void)
{
	FILE *file = most_in_flight ? fopen("smps.log", "ae") : NULL;

	if (!file)
		return;
	fprintf(file, "%u\n", most_in_flight);
	fclose(file);
}

static struct flight *due_loss(void)
{
	for (uint32_t i = 0; i < in_flight; i++)
		if (flights[i].length && flights[i].timeout_us <= now_us())
			return &flights[i];
	return NULL;
}

EXPORTED int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
	/* ibsim never reports on an SMInfo that an inactive SM has ignored. */
	if (is_watched(umad) && be16toh(((const struct umad_hdr *)umad_get_mad(umad))->attr_id) !=
					UMAD_SM_ATTR_SM_INFO) {
		if (!most_in_flight)
			read_files();
		if (in_flight == MOST_IN_FLIGHT)
			abort();
		flights[in_flight++] =
			(struct flight){ .tid = tid_of(umad),
					 .timeout_us = now_us() +
						       INT64_C(1000) * timeout_ms * (retries + 1) };
		if (in_flight > most_in_flight)
			most_in_flight = in_flight;
	}
	return REAL(umad_send)(portid, agentid, umad, length, timeout_ms, retries);
}

EXPORTED int umad_poll(int portid, int timeout_ms)
{
	int64_t deadline_us = timeout_ms < 0 ? INT64_MAX : now_us() + timeout_ms * INT64_C(1000);
	int result = 0;

	if (!timeouts)
		return REAL(umad_poll)(portid, timeout_ms);
	while (!due_loss() && (result = REAL(umad_poll)(portid, timeout_ms ? 1 : 0)) == -ETIMEDOUT)
		if (now_us() >= deadline_us)
			break;
	return due_loss() ? 0 : result;
}

/* False if it is held back. */
static bool land(void *umad, int length, int agent)
{
	struct flight *flight = flights;

	while (flight != flights + in_flight && flight->tid != tid_of(umad))
		flight++;
	if (flight == flights + in_flight)
		return true;
	if (m_key && be64toh(((const struct umad_smp *)umad_get_mad(umad))->mkey) != m_key)
		((ib_user_mad_t *)umad)->status = ETIMEDOUT;
	if (timeouts && umad_status(umad) && !flight->length) {
		flight->length = length;
		flight->agent = agent;
		memcpy(flight->umad, umad, umad_size() + (size_t)length);
		return false;
	}
	*flight = flights[--in_flight];
	return true;
}

EXPORTED int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
	for (int room = *length;; *length = room) {
		int result = timeouts ? umad_poll(portid, timeout_ms) : 0;
		const struct flight *loss = result < 0 ? NULL : due_loss();

		if (loss) {
			*length = loss->length;
			memcpy(umad, loss->umad, umad_size() + (size_t)loss->length);
			result = loss->agent;
		} else if (result >= 0) {
			result = REAL(umad_recv)(portid, umad, length, timeout_ms);
		}
		if (result < 0 || !is_watched(umad) || land(umad, *length, result))
			return result;
	}
}
