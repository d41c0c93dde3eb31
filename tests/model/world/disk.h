/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A manager's state files, and the tasks that read and write them in virtual time. */
#ifndef TESTS_MODEL_WORLD_DISK_H
#define TESTS_MODEL_WORLD_DISK_H

#include "world.h"

/* For struct pm_saving, with the manager as its context. */
bool disk_start(void *context, enum pm_task task);

/* When disk_work() next has something to do; INT64_MAX if never. */
int64_t disk_due(const struct manager *manager);
void disk_work(struct manager *manager);

/* The process is gone, with its lock and what it was writing. */
void disk_release(struct manager *manager);

void state_copy_free(struct state_copy *copy);

#endif
