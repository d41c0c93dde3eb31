/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The simulated adapter answers to any name once, as if it were renamed just after the start. */
#include <infiniband/umad.h>
#include <stdatomic.h>

#include "preload.h"

EXPORTED int umad_get_port(const char *ca_name, int portnum, umad_port_t *port)
{
	static atomic_bool renamed;

	return REAL(umad_get_port)(atomic_exchange(&renamed, 1) ? ca_name : "ibsim0", portnum,
				   port);
}
