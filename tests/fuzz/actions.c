/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A hostlist, and the line of a silence, on a fabric with names as sites have them. */
#include <string.h>

#include "../../plugin/manager/action_line.h"
#include "../support/fixture.h"
#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/health/silences.h"
#include "osmperfmgr/report/silence_list.h"
#include "target.h"

static bool is_one_line(const struct pm_error *error)
{
	return *error->text && !strchr(error->text, '\n');
}

/* What is chosen in a DB also matches where there is none, but for LIDs. */
static void select_both_ways(const struct pm_db *db, const char *text)
{
	struct pm_error error = { "" };
	struct pm_pattern *pattern = pm_pattern_parse(text, &error);
	bool *chosen = pm_select(db, text, &error);
	bool may_be_lid = strspn(text, "0123456789");

	REQUIRE(chosen ? pattern != NULL : is_one_line(&error));
	PM_FOR_EACH_NODE(node, db)
		PM_FOR_EACH_PORT(port, db, node)
			REQUIRE(!chosen || !chosen[port - db->ports] || may_be_lid ||
				pm_pattern_matches(pattern, pm_node_name(db, node), node->guid,
						   pm_port_number(db, node, port)));
	pm_pattern_free(pattern);
	free(chosen);
}

static void silence_and_lift(struct pm_db *db, char *text)
{
	struct pm_error error = { "" };
	struct pm_action_line line;
	uint8_t *chosen = pm_action_line_parse(&line, text, PM_BIT(PM_ACTION_OPTIONS) - 1, &error) ?
				  pm_choose(db, line.pattern, &error) :
				  NULL;

	REQUIRE(chosen || is_one_line(&error));
	if (!chosen)
		return;

	uint32_t count = pm_silence_set(db, chosen, &line.silence, FIXTURE_NOW_MS, &error);

	pm_silences_write(fuzz_sink(), db);

	struct pm_rows rows = pm_silence_rows(db);

	pm_rows_write(fuzz_sink(), &rows, PM_CSV, NULL);

	struct pm_lifted lifted = pm_silence_lift(db, chosen, line.silence.alert, FIXTURE_NOW_MS);

	REQUIRE(count && lifted.count == count && !lifted.still_covered);
	free(chosen);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pm_db *db = fixture_create((struct tree){
		.leaves = 2, .spines = 1, .hosts = 6, .host1_name = "r1-gpu09.h\u00f4te mlx5_0" });
	char *text = strndup((const char *)data, size);

	select_both_ways(db, text);
	silence_and_lift(db, text);
	free(text);
	pm_db_destroy(db);
	return 0;
}
