/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "../suite.h"

#include "osmperfmgr/fabric/panel.h"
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

#define NOT_NDR ": labels are known only for NDR (Quantum-2) switches; give the port's number"

/* The leaves are Quantums with so many ports, and the spine is not. */
static const struct {
	uint8_t leaf_ports;
	const char *pattern, *outcome;
} labels[] = {
	{ 64, "leaf1:1/2", "leaf1:2 " },
	{ 65, "leaf1:32/2", "leaf1:64 " },
	{ 65, "0x2000002:2/1", "leaf2:3 " },
	{ 65, "leaf*:2/2", "leaf1:4 leaf2:4 " },
	{ 65, "[hl]*:2/2", "leaf1:4 leaf2:4 " },
	{ 65, "leaf[1-2]:3/1", "leaf1:5 leaf2:5 " },
	{ 65, "leaf1:1/2,leaf2:7", "leaf1:2 leaf2:7 " },
	{ 129, "leaf1:1/2", "leaf1:3 " },
	{ 128, "leaf1:32/2/2", "leaf1:128 " },
	{ 65, "leaf1:33/1", "cannot find 33/1 on leaf1: its labels are 1/1 to 32/2" },
	{ 65, "leaf1:1/3", "cannot find 1/3 on leaf1: its labels are 1/1 to 32/2" },
	{ 129, "leaf1:1/1/3", "cannot find 1/1/3 on leaf1: its labels are 1/1/1 to 32/2/2" },
	{ 65, "leaf1:1/2/1",
	  "cannot find 1/2/1 on leaf1: its ports are not split, so a label is CAGE/PORT" },
	{ 65, "leaf1:0/1", "\"0/1\" is not a valid port of that node" },
	{ 41, "leaf1:1/2", "cannot find 1/2 on leaf1" NOT_NDR },
	{ 145, "leaf1:1/2", "cannot find 1/2 on leaf1" NOT_NDR },
	{ 65, "host1:1/2", "cannot find 1/2 on host1" NOT_NDR },
	{ 65, "*:1/2", "cannot find 1/2 on spine1" NOT_NDR },
};

START_TEST(a_panel_label_chooses_its_port_or_says_why_not)
{
	struct pm_db *db = fixture_create(
		(struct tree){ .leaves = 2, .spines = 1, .hosts = labels[_i].leaf_ports - 1U });
	struct pm_short_text found = { "" };
	struct pm_error error;

	PM_FOR_EACH_NODE(node, db)
		node->tick = *pm_node_name(db, node) == 'l' ? PM_TICK_QUANTUM : 0;

	bool *chosen = pm_select(db, labels[_i].pattern, &error);

	PM_FOR_EACH_NODE(node, db)
		PM_FOR_EACH_PORT(port, db, node)
			if (chosen && chosen[port - db->ports])
				found = pm_short_text("%s%s:%u ", found.text,
						      pm_node_name(db, node),
						      pm_port_number(db, node, port));
	ck_assert_str_eq(chosen ? found.text : error.text, labels[_i].outcome);
	free(chosen);
	pm_db_destroy(db);
}
END_TEST

START_TEST(each_port_on_the_panel_is_found_by_its_own_label)
{
	const struct pm_node node = { .type = PM_NODE_SWITCH,
				      .tick = PM_TICK_QUANTUM,
				      .last_number = _i ? 129 : 65 };
	struct pm_label label;
	const char *why_not;

	for (uint8_t number = 1; number < node.last_number; number++) {
		ck_assert(pm_label_parse(pm_port_label(&node, number).text, &label));
		ck_assert_uint_eq(pm_label_port(&node, label, &why_not), number);
	}
	ck_assert(!*pm_port_label(&node, 0).text && !*pm_port_label(&node, node.last_number).text);
}
END_TEST

void add_selection_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_panel_label_chooses_its_port_or_says_why_not, 0,
			    PM_ARRAY_SIZE(labels));
	tcase_add_loop_test(tests, each_port_on_the_panel_is_found_by_its_own_label, 0, 2);
	tcase_add_loop_test(tests, a_pattern_finds_its_ports, 0, PM_ARRAY_SIZE(cases));
}
