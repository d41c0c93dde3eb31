/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The body of one scrape, made as the client takes it. Its buffers have a fixed size. */
#ifndef CLI_EXPORT_BODY_H
#define CLI_EXPORT_BODY_H

#include <sys/types.h>

#include "osmperfmgr/report/prometheus.h"

struct body;

/* True if this Accept-Encoding header, which may be NULL, names gzip with a weight above 0. */
bool accepts_gzip(const char *header);

/* Keeps the DB pointer, as pm_metrics_open() does. NULL if memory is short. */
struct body *body_open(const struct pm_db *db, struct pm_metrics_filter filter, bool gzip);

/* Returns how many bytes it gave, 0 only at the end, or -1 on failure. */
ssize_t body_read(struct body *body, char *buffer, size_t size);

void body_close(struct body *body);

#endif
