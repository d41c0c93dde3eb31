/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Lists of cells, under random changes. */
#include "../suite.h"

static const uint8_t kinds[] = { 1, 2, 7, 33, 39, 48, 65, 255 };

#define IDS 3

static void assert_found(const struct pm_cells *cells, uint8_t kind)
{
	const struct pm_cell *newest[IDS] = { NULL };
	pm_set ids = 0;

	for (uint32_t i = 0; i < pm_cells_count(cells); i++) {
		if (cells->cell[i].kind == kind) {
			newest[cells->cell[i].id] = &cells->cell[i];
			ids |= PM_BIT(cells->cell[i].id);
		}
	}
	for (uint8_t id = 0; id < IDS; id++)
		if (pm_cells_find(cells, kind, id) != newest[id] ||
		    pm_cells_ids(cells, kind) != ids)
			ck_abort_msg("kind %u, id %u", kind, id);
}

static void assert_drops(struct pm_cells *cells, uint8_t kind, uint32_t until)
{
	struct pm_cell kept[PM_MAX_CELLS];
	uint32_t count = 0;

	for (uint32_t i = 0; i < pm_cells_count(cells); i++)
		if (cells->cell[i].kind != kind || cells->cell[i].when > until)
			kept[count++] = cells->cell[i];
	pm_cells_drop(cells, PM_BIT(kind), until);
	ck_assert_uint_eq(pm_cells_count(cells), count);
	for (uint32_t i = 0; i < count; i++)
		if (cells->cell[i].value != kept[i].value)
			ck_abort_msg("cell %u differs", i);
}

START_TEST(every_cell_is_found_whatever_its_list_has_been_through)
{
	struct pm_db *db = fixture_create(SMALL_TREE);
	uint64_t seed = (uint64_t)_i;

	for (uint32_t change = 1; change <= 300; change++) {
		struct pm_cells **cells = &db->ports[0].cells, *old = *cells;
		uint8_t kind = kinds[below(&seed, PM_ARRAY_SIZE(kinds))];
		uint8_t id = (uint8_t)below(&seed, IDS);
		struct pm_db *original = db;

		switch (below(&seed, 7)) {
		case 0:
			pm_cells_append(cells,
					(struct pm_cell){ change, below(&seed, 3), kind, id });
			break;
		case 1:
			pm_cells_set(cells, kind, id, change);
			break;
		case 2:
			assert_drops(*cells, kind % PM_SET_SIZE, below(&seed, 3));
			break;
		case 3:
			pm_cells_trim(cells);
			break;
		case 4:
			ck_assert(pm_cells_copy(cells, old));
			free(old);
			break;
		case 5:
			db = pm_db_copy(original);
			pm_db_destroy(original);
			break;
		default:
			pm_cells_set(cells, kind, id, 0);
		}
		for (uint32_t i = 0; i < PM_ARRAY_SIZE(kinds); i++)
			assert_found(db->ports[0].cells, kinds[i]);
	}
	pm_db_destroy(db);
}
END_TEST

void add_cell_tests(TCase *tests)
{
	tcase_add_loop_test(tests, every_cell_is_found_whatever_its_list_has_been_through, 0, 20);
}
