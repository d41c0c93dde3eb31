/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The dump formats. Each streams a copy of the DB, and leaves write errors in the stream. */
#ifndef OSMPERFMGR_REPORT_FORMATS_H
#define OSMPERFMGR_REPORT_FORMATS_H

#include "osmperfmgr/config/config.h"
#include "osmperfmgr/db/db.h"

struct pm_format {
	enum pm_format_id id;
	void (*write)(FILE *out, const struct pm_db *db);
};

/* NULL, with an error that lists the formats, if there is no such one. */
const struct pm_format *pm_format_find(const char *name, struct pm_error *error);

/* The built-in PerfMgr's two formats. "chosen" is from pm_select(), or NULL for every port. */
void pm_format_text_ports(FILE *out, const struct pm_db *db, const bool *chosen, bool errors_only);
void pm_format_text(FILE *out, const struct pm_db *db);
void pm_format_mach(FILE *out, const struct pm_db *db);

/* The built-in PerfMgr's "dump_redir" table, for the ports that pm_select() chose. */
void pm_format_redirects(FILE *out, const struct pm_db *db, const bool *chosen);

#endif
