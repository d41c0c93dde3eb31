/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The ports that are listed, as rows. */
#ifndef OSMPERFMGR_REPORT_PORT_LIST_H
#define OSMPERFMGR_REPORT_PORT_LIST_H

#include "osmperfmgr/report/table.h"

struct pm_port_list {
	const struct pm_db *db;
	const bool *chosen;    /* from pm_select(); NULL for every port */
	const uint32_t *order; /* of the nodes; NULL for that of the DB */
};

/* A struct pm_port_view for each, with its fields and no table's columns. */
struct pm_rows pm_port_rows(const struct pm_port_list *list);

/* The dumps. */
void pm_format_json(FILE *out, const struct pm_db *db);
void pm_format_csv(FILE *out, const struct pm_db *db);

#endif
