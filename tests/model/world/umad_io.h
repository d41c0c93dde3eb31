/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Between libibumad's buffers and the wire, in real time. */
#ifndef TESTS_MODEL_WORLD_UMAD_IO_H
#define TESTS_MODEL_WORLD_UMAD_IO_H

#include "wire.h"

int64_t model_now_us(void);

/* Sets errno and returns its negative, as libibumad does. */
int model_umad_fail(int cause);

/* The arguments of umad_send(), ready for model_wire_submit(). */
struct model_mad *model_umad_request(struct model_wire *wire, int agent, void *umad, int timeout_ms,
				     int retries);

/* The next outcome that the kernel would hand over now, or NULL. */
struct model_mad *model_umad_peek(struct model_wire *wire);

/* Pops that outcome as umad_recv() gives it, and returns its agent. */
int model_umad_take(struct model_wire *wire, struct model_mad *mad, void *umad, int *length);

#endif
