/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The table of modules: merging it, and its way through a state file. */
#include "../suite.h"

#include "osmperfmgr/signal/phy_table.h"

#define OF_PORT_CELL 61

/* Some of all the places that there are, with "bad_fans" to tell whose they were. */
static struct pm_side_table some_rows(const struct pm_db *db, uint64_t *seed, uint16_t mark)
{
	struct pm_side_table table = { 0 };

	PM_FOR_EACH_NODE(node, db) {
		for (uint32_t number = 0; number <= node->last_number; number++) {
			struct pm_phy phy = pm_phy_blank(node->guid, (uint8_t)number);

			phy.bad_fans = mark;
			phy.row.when_s = below(seed, 1000);
			phy.module.rx.lane[3] = (int16_t)(below(seed, 4000) - 3000);
			phy.down =
				(struct pm_last_down){ (uint8_t)below(seed, 48), PM_SIDE_REMOTE };
			snprintf(phy.module.serial, PM_LABEL_SIZE, "%016u", below(seed, 1000000));
			if (below(seed, 2))
				ck_assert(pm_side_append(&table, &phy, sizeof(phy)));
		}
	}
	return table;
}

START_TEST(a_merge_keeps_our_rows_and_a_state_file_keeps_all)
{
	struct pm_db *db = fixture_create(SMALL_TREE);
	uint64_t seed = (uint64_t)_i;
	struct pm_side_table ours = some_rows(db, &seed, 1), theirs = some_rows(db, &seed, 2);

	ck_assert(pm_phy_merge(db, &ours) && pm_phy_merge(db, &theirs));
	ck_assert_uint_eq(db->phy.room, db->phy.count);

	struct pm_db *back = saved_copy(db);
	const struct pm_phy *row = theirs.rows;

	ck_assert_uint_eq(back->phy.count, db->phy.count);
	for (uint32_t i = 0; i < theirs.count; i++, row++)
		ck_assert_ptr_nonnull(pm_phy_find(back, row->row.guid, row->number));
	row = ours.rows;
	for (uint32_t i = 0; i < ours.count; i++, row++) {
		const struct pm_phy *found = pm_phy_find(back, row->row.guid, row->number);

		ck_assert(found->bad_fans == 1 && found->row.when_s == row->row.when_s);
		ck_assert_mem_eq(&found->module, &row->module, sizeof(row->module));
		ck_assert_mem_eq(&found->down, &row->down, sizeof(row->down));
	}
	pm_side_free(&ours);
	pm_side_free(&theirs);
	pm_db_destroy(back);
	pm_db_destroy(db);
}

START_TEST(rubbish_in_a_state_file_gives_no_control_character_and_no_unknown_code)
{
	struct pm_db *db = fixture_create(SMALL_TREE);
	struct pm_port *port = fixture_port(db, "leaf1", 1);

	for (uint8_t id = 0; id < 20; id++)
		pm_cells_set(&port->cells, OF_PORT_CELL, id, UINT64_C(0x1b1b1b1b1b1b1b41));

	struct pm_db *back = saved_copy(db);
	const struct pm_phy *phy = back->phy.rows;

	ck_assert_uint_eq(back->phy.count, 1);
	ck_assert_str_eq(phy->module.serial, "A");
	ck_assert(phy->module.type == PM_MODULE_UNKNOWN && phy->down.side == PM_SIDE_UNKNOWN);
	pm_db_destroy(back);
	pm_db_destroy(db);
}

void add_module_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_merge_keeps_our_rows_and_a_state_file_keeps_all, 0, 8);
	tcase_add_test(tests,
		       rubbish_in_a_state_file_gives_no_control_character_and_no_unknown_code);
}
