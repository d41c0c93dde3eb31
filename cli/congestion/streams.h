/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A link can be full and hold up nobody. These tell the two cases apart by the load alone. */
#ifndef CLI_CONGESTION_STREAMS_H
#define CLI_CONGESTION_STREAMS_H

#include "traffic.h"

/* True if a stream that does not wait is what fills this output. */
bool is_passed_through(const struct switch_ports *ports, const struct sender *out);

/* True if it is near its limit, and inputs whose waiting we cannot see could have filled it. */
bool is_fed_unseen(const struct switch_ports *ports, const struct sender *out);

#endif
