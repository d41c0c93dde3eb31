/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Holds what the core reports under the DB's lock, until the lock has been released. */
#ifndef OSMPERFMGR_OUTBOX_H
#define OSMPERFMGR_OUTBOX_H

#include "osmperfmgr/manager.h"

struct pm_outbox {
	struct pm_observer observer; /* give this to the core */
	const struct pm_host *host;
	FILE *lines;
	char *text;
	size_t text_size;
	struct pm_held_reading *readings;
	uint32_t reading_count, reading_room;
};

void pm_outbox_init(struct pm_outbox *outbox, const struct pm_host *host);

/* Without the lock. With "deliver" false, what is held is dropped. */
void pm_outbox_flush(struct pm_outbox *outbox, bool deliver);
void pm_outbox_free(struct pm_outbox *outbox);

#endif
