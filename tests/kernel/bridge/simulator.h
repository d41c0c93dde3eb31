/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A client of ibsim, attached to one node. Any failure ends the program. */
#ifndef BRIDGE_SIMULATOR_H
#define BRIDGE_SIMULATOR_H

#include <stdbool.h>
#include <stdint.h>

#include "../module/interface.h"

struct simulator {
	int control, data;
	uint32_t client;
};

void simulator_attach(struct simulator *simulator, const char *socket_name, const char *node);

/* Fills in all but the name. */
void simulator_read_port(const struct simulator *simulator, struct fake_hca_port *port);

void simulator_set_sm(const struct simulator *simulator, bool is_sm);
void simulator_send(const struct simulator *simulator, const struct fake_hca_packet *packet);

/* False if nothing has come. A packet that ibsim could not deliver comes back as `lost`. */
bool simulator_receive(const struct simulator *simulator, struct fake_hca_packet *packet,
		       bool *lost);

#endif
