/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "target.h"

#include "osmperfmgr/db/redirect.h"
#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/health/figures.h"
#include "osmperfmgr/health/view.h"
#include "osmperfmgr/report/cable_table.h"
#include "osmperfmgr/report/formats.h"
#include "osmperfmgr/report/status_text.h"
#include "osmperfmgr/state/snapshot.h"

void fuzz_fail(const char *condition, const char *file, int line)
{
	fprintf(stderr, "%s:%d: %s does not hold\n", file, line, condition);
	abort();
}

FILE *fuzz_stream(const uint8_t *data, size_t size)
{
	FILE *in = size ? fmemopen((void *)data, size, "r") : fopen("/dev/null", "re");

	REQUIRE(in);
	return in;
}

FILE *fuzz_sink(void)
{
	static FILE *sink;

	if (!sink)
		sink = fopen("/dev/null", "we");
	return sink;
}

static void read_back(const struct pm_db *db)
{
	struct pm_error error;
	char *bytes;
	size_t size;
	FILE *out = open_memstream(&bytes, &size);

	REQUIRE(pm_snapshot_write(out, db) && !fclose(out));

	FILE *in = fuzz_stream((uint8_t *)bytes, size);
	struct pm_db *again = pm_snapshot_read(in, &error);

	if (!again)
		fuzz_fail(error.text, __FILE__, __LINE__);
	REQUIRE(again->node_count == db->node_count && again->port_count == db->port_count);
	pm_db_destroy(again);
	fclose(in);
	free(bytes);
}

void fuzz_present(const struct pm_db *original)
{
	static const char *const formats[] = { "text", "mach", "json", "csv", "prometheus" };
	static const char *const sorts[] = { "errors", "congestion", "load" };
	struct pm_db *db = pm_db_copy(original);
	struct pm_error error;
	bool *chosen = pm_select(db, "*", &error);

	pm_figures(db, db->stat);
	pm_status_write(fuzz_sink(), db->stat);
	for (size_t i = 0; i < PM_ARRAY_SIZE(formats); i++)
		pm_format_find(formats[i], &error)->write(fuzz_sink(), db);
	for (size_t i = 0; i < PM_ARRAY_SIZE(sorts); i++)
		REQUIRE(pm_cables_write(fuzz_sink(), db, sorts[i], 3, &error));
	if (chosen) {
		pm_format_text_ports(fuzz_sink(), db, chosen, true);
		pm_format_redirects(fuzz_sink(), db, chosen);
	}
	free(chosen);
	read_back(db);
	pm_db_destroy(db);
}
