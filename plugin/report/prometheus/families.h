/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The metric families. Those about the fabric have the names of treydock/infiniband_exporter. */
#ifndef PLUGIN_REPORT_PROMETHEUS_FAMILIES_H
#define PLUGIN_REPORT_PROMETHEUS_FAMILIES_H

#include "port_index.h"
#include "writer.h"

struct pm_family {
	struct pm_writer writer;
	const struct pm_db *db;
	enum pm_metrics_kind kind;
	enum pm_metrics_group group;
	uint32_t id; /* which counter or detail */
	void (*write)(struct pm_family *family, const struct pm_indexed_port *entry);
};

/* Sets up the family with this index, from 0 up. False past the last one. */
bool pm_family_at(struct pm_family *family, uint32_t index, const struct pm_db *db,
		  enum pm_metrics_kind kind);

/* Writes the port's samples, if it has any. */
void pm_family_write(struct pm_family *family, const struct pm_indexed_port *entry);

/* The families about the manager itself. With no DB there is only "osmperfmgr_up 0". */
void pm_metrics_write_health(FILE *out, const struct pm_db *db);

#endif
