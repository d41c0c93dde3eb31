/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What the threaded manager needs to run without opensm or a device: a host, a scratch folder for
 * all its files, and the model in place of libibumad's port. A program has one, in real time.
 */
#ifndef TESTS_MODEL_WORLD_STAND_H
#define TESTS_MODEL_WORLD_STAND_H

#include <pthread.h>
#include <stdatomic.h>

#include "fabric.h"
#include "osmperfmgr/manager/host.h"

#define STAND_PORT_GUID UINT64_C(0x0002c90300001001)

struct stand {
	struct pm_host host;
	_Atomic(enum pm_role) role;
	atomic_bool unplugged;
	_Atomic uint64_t readings; /* published to other plugins */

	pthread_mutex_t lock; /* for the rest */
	struct model_fabric fabric;
	struct model_wire wire;
	uint32_t open_ports;
};

extern struct stand stand;

/* The fabric is model_small_fabric()'s, and the role is master. */
void stand_open(const char *settings);
void stand_close(void);

struct stand_path {
	char text[128];
};

struct stand_path stand_path(const char *name);

/* Replaces the settings file atomically. */
void stand_set(const char *settings);

#endif
