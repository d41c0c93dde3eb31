/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "../suite.h"

#include "osmperfmgr/fabric/selection.h"

#define LONG_NAME "0123456789012345678901234567890123456789012345678901234567890ab"

static const struct {
	const char *host1, *pattern;
	uint32_t ports;
	const char *refusal;
} cases[] = {
	{ "MF0;sw1:MQM8700/U1", "MF0;sw1:MQM8700/U1", 1, NULL },
	{ "MF0;sw1:MQM8700/U1", "MF0;sw1:MQM8700/U1:1", 1, NULL },
	{ "leaf1:2", "leaf1:2", 1, NULL },
	{ "12345", "12345", 1, NULL },
	{ "a [b] *", "a [b] *", 1, NULL },
	{ " padded ", "padded:1", 1, NULL },
	{ "n  ud", "n\u0153ud", 1, NULL }, /* as opensm keeps a host's own UTF-8 */
	{ LONG_NAME, LONG_NAME "c", 1, NULL },
	{ LONG_NAME, LONG_NAME "c:1", 1, NULL },
	{ "host2", "host2", 2, NULL },
	{ NULL, "leaf*", 6, NULL },
	{ NULL, "leaf?:3", 2, NULL },
	{ NULL, "", 12, NULL },
	{ NULL, "leaf1:99", 0, "\"99\" is not a valid port of that node" },
	{ NULL, "leaf1:", 0, "\"\" is not a valid port of that node" },
	{ NULL, "leaf1:0x100000001", 0, "\"0x100000001\" is not a valid port of that node" },
	{ LONG_NAME, LONG_NAME "c:2", 0, "\"2\" is not a valid port of that node" },
	{ NULL, "leaf3:1", 0, "Node leaf3 not found" },
};

START_TEST(a_pattern_finds_its_ports)
{
	struct tree tree = SMALL_TREE;
	struct pm_error error;
	uint32_t ports = 0;

	tree.host1_name = cases[_i].host1;

	struct pm_db *db = fixture_create(tree);
	bool *chosen = pm_select(db, cases[_i].pattern, &error);

	for (uint32_t i = 0; chosen && i < db->port_count; i++)
		ports += chosen[i] && pm_port_listed(&db->ports[i]) &&
			 db->ports[i].peer != PM_NO_NODE;
	ck_assert_pstr_eq(chosen ? NULL : error.text, cases[_i].refusal);
	ck_assert_uint_eq(ports, cases[_i].ports);
	free(chosen);
	pm_db_destroy(db);
}
END_TEST

void add_selection_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_pattern_finds_its_ports, 0, PM_ARRAY_SIZE(cases));
}
