/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Preloaded into each program that is measured, so that all are timed alike. See gauge.py. */
#include <dlfcn.h>
#include <fcntl.h>
#include <infiniband/umad.h>
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum { SMP_BY_LID = 0x01, PERFORMANCE = 0x04, SMP_BY_ROUTE = 0x81 };

static struct board {
	_Atomic uint64_t sent, received, first_sent_ns, last_received_ns, first_smp_ns, heap_bytes;
} * board;

static int (*next_send)(int, int, void *, int, int, int);
static int (*next_recv)(int, void *, int *, int);

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The signal comes only while the program is idle, so malloc's locks are free. */
static void weigh_heap(int number)
{
	struct mallinfo2 heap = mallinfo2();

	(void)number;
	board->heap_bytes = heap.uordblks + heap.hblkhd;
}

__attribute__((constructor)) static void attach(void)
{
	const char *path = getenv("OSMPERF_GAUGE");
	int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;

	board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (board == MAP_FAILED)
		abort();
	close(fd);
	next_send = dlsym(RTLD_NEXT, "umad_send");
	next_recv = dlsym(RTLD_NEXT, "umad_recv");
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = weigh_heap, .sa_flags = SA_RESTART },
		  NULL);
}

static uint8_t class_of(void *umad)
{
	return ((const uint8_t *)umad_get_mad(umad))[1];
}

EXPORTED int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
	uint8_t class = class_of(umad);

	if (class == PERFORMANCE && !board->sent++)
		board->first_sent_ns = now_ns();
	else if ((class == SMP_BY_LID || class == SMP_BY_ROUTE) && !board->first_smp_ns)
		board->first_smp_ns = now_ns();
	return next_send(portid, agentid, umad, length, timeout_ms, retries);
}

EXPORTED int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
	int result = next_recv(portid, umad, length, timeout_ms);

	if (result >= 0 && class_of(umad) == PERFORMANCE) {
		board->last_received_ns = now_ns();
		board->received++;
	}
	return result;
}
