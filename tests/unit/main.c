/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "unit.h"

#define LARGEST_FILE 65536

char *read_source_file(const char *path, size_t *size)
{
	char full[1024], *text = calloc(LARGEST_FILE + 1, 1);

	snprintf(full, sizeof(full), "%s/%s", SOURCE_DIR, path);

	FILE *in = fopen(full, "r");

	ck_assert_msg(in && text, "cannot read %s", full);
	*size = fread(text, 1, LARGEST_FILE, in);
	fclose(in);
	return text;
}

struct pm_port_view view_of(const struct pm_db *db, const char *name, uint8_t number)
{
	struct pm_port_view view = { 0 };

	PM_FOR_EACH_NODE(node, db)
		if (!strcmp(pm_node_name(db, node), name))
			pm_port_view(&view, db, node, pm_node_port(db, node, number));
	ck_assert_ptr_nonnull(view.port);
	return view;
}

int main(void)
{
	Suite *suite = suite_create("core");
	TCase *tests = tcase_create("core");
	SRunner *runner = srunner_create(suite);

	tcase_set_timeout(tests, 60);
	add_alert_tests(tests);
	add_booking_tests(tests);
	add_cell_tests(tests);
	add_config_tests(tests);
	add_link_tests(tests);
	add_selection_tests(tests);
	add_snapshot_tests(tests);
	add_steady_tests(tests);
	add_text_tests(tests);
	suite_add_tcase(suite, tests);
	srunner_run_all(runner, CK_ENV);

	int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
