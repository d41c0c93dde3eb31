/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The HTTP side of the exporter. */
#ifndef CLI_EXPORT_SERVER_H
#define CLI_EXPORT_SERVER_H

#include <pthread.h>
#include <stdatomic.h>

#include "osmperfmgr/report/prometheus.h"

#include "../common/source.h"
#include "../http/listener.h"

struct server {
	struct source source;
	uint64_t max_age_ms;		 /* of a state file */
	struct pm_metrics_filter filter; /* for a request that names none */
	atomic_uint scrapes;		 /* in progress */
	pthread_mutex_t lock;		 /* guards "trouble" */
	struct pm_error trouble;	 /* as last printed; empty while the manager is up */
};

/* Listens, and serves until SIGTERM or SIGINT. */
bool server_run(struct server *server, struct listener *listener, struct pm_error *error);

#endif
