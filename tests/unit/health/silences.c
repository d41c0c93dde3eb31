/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a silence covers and how long it lasts, and which alerts a clear ends. */
#include "../suite.h"

#include "osmperfmgr/config/alert_kinds.h"
#include "osmperfmgr/health/forget.h"
#include "osmperfmgr/health/silences.h"

#define HOUR_MS INT64_C(3600000)

static struct pm_db *db;
static struct pm_error error;

static uint32_t silence(const char *pattern, struct pm_silence silence)
{
	uint8_t *chosen = choose(db, pattern);
	uint32_t count = pm_silence_set(db, chosen, &silence, FIXTURE_NOW_MS, &error);

	free(chosen);
	return count;
}

static struct pm_lifted lift(const char *pattern, uint8_t alert)
{
	uint8_t *chosen = choose(db, pattern);
	struct pm_lifted lifted = pm_silence_lift(db, chosen, alert, FIXTURE_NOW_MS);

	free(chosen);
	return lifted;
}

static const struct pm_node *node_called(const char *name)
{
	PM_FOR_EACH_NODE(node, db)
		if (!strcmp(pm_node_name(db, node), name))
			return node;
	ck_abort_msg("no %s", name);
	return NULL;
}

static pm_set silenced(const char *name, uint8_t port)
{
	return pm_port_silenced(db, node_called(name), fixture_port(db, name, port));
}

START_TEST(a_port_covers_its_cable_and_a_node_its_own_alerts_too)
{
	db = fixture_create(SMALL_TREE);
	silence("leaf1:1", (struct pm_silence){ .alert = PM_ALERT_DEGRADED });
	silence("leaf2", (struct pm_silence){ .alert = PM_EVERY_ALERT });
	ck_assert_uint_eq(silenced("host1", 1), PM_BIT(PM_ALERT_DEGRADED));
	ck_assert_uint_eq(silenced("leaf1", 2) | silenced("spine1", 1), 0);
	ck_assert_uint_eq(silenced("spine1", 2) & silenced("host4", 1), UINT64_MAX);
	ck_assert_uint_eq(pm_node_silenced(db, node_called("leaf2")), UINT64_MAX);
	ck_assert_uint_eq(pm_node_silenced(db, node_called("leaf1")), 0);
	ck_assert_uint_eq(pm_node_silenced(db, node_called("host4")), 0);
	pm_db_destroy(db);
}
END_TEST

START_TEST(the_far_end_replaces_or_ends_a_silence_and_a_wider_one_is_told_of)
{
	struct pm_silence found;

	db = fixture_create(SMALL_TREE);
	silence("leaf1:1", (struct pm_silence){ .alert = PM_EVERY_ALERT, .reason = "first" });
	silence("host1:1", (struct pm_silence){ .until_ms = FIXTURE_NOW_MS + HOUR_MS,
						.alert = PM_EVERY_ALERT,
						.reason = "c\u00e2ble, and then some more" });
	ck_assert(pm_silence_find(&found, db, node_called("leaf1"), fixture_port(db, "leaf1", 1),
				  PM_ALERT_FLAPS));
	ck_assert_str_eq(found.reason, "c\u00e2ble, and then some more");
	ck_assert_int_eq(found.until_ms, FIXTURE_NOW_MS + HOUR_MS);
	silence("leaf1", (struct pm_silence){ .alert = PM_ALERT_FLAPS });

	struct pm_lifted lifted = lift("leaf1:1", PM_EVERY_ALERT);

	ck_assert(lifted.count == 1 && lifted.still_covered);
	lifted = lift("leaf1", PM_ALERT_FLAPS);
	ck_assert(lifted.count == 1 && !lifted.still_covered);
	pm_db_destroy(db);
}
END_TEST

START_TEST(one_silence_too_many_changes_nothing)
{
	db = fixture_create(SMALL_TREE);
	for (uint8_t alert = 0; alert < PM_MOST_SILENCES; alert++)
		ck_assert_uint_eq(silence("host4", (struct pm_silence){ .alert = alert }), 1);
	ck_assert_uint_eq(silence("host[1-4]", (struct pm_silence){ .alert = PM_EVERY_ALERT }), 0);
	ck_assert_str_eq(error.text, "host4 already has 8 silences; end some first");
	ck_assert_uint_eq(silenced("host1", 1), 0);
	pm_db_destroy(db);
}
END_TEST

START_TEST(clear_ends_the_alerts_of_counts_and_not_those_of_a_state)
{
	db = fixture_create(SMALL_TREE);

	struct pm_port *port = fixture_port(db, "leaf1", 1);

	pm_cells_set(&port->cells, PM_CELL_ALERTS, PM_ALERTS_ACTIVE,
		     PM_BIT(PM_ALERT_SYMBOL_ERR) | PM_BIT(PM_ALERT_RAW_BER) |
			     PM_BIT(PM_ALERT_DEGRADED));
	pm_alerts_end(db, NULL, (struct pm_time){ .wall_ms = FIXTURE_NOW_MS },
		      &(struct pm_observer){ .event = fixture_ignore_event });
	ck_assert_uint_eq(pm_port_alerts(port), PM_BIT(PM_ALERT_DEGRADED));
	pm_db_destroy(db);
}
END_TEST

START_TEST(a_host_that_is_off_is_kept_while_its_silence_lasts)
{
	struct tree tree = SMALL_TREE;

	db = fixture_create(tree);
	silence("host1", (struct pm_silence){ .until_ms = FIXTURE_NOW_MS + 48 * HOUR_MS,
					      .alert = PM_EVERY_ALERT });
	tree.missing_host = 1;
	fixture_advance(db, tree);
	ck_assert_uint_eq(
		pm_forget_expired(db, FIXTURE_NOW_MS + 47 * HOUR_MS, (struct pm_time){ 0 }, NULL),
		0);
	ck_assert_uint_eq(
		pm_forget_expired(db, FIXTURE_NOW_MS + 49 * HOUR_MS, (struct pm_time){ 0 }, NULL),
		1);
	pm_db_destroy(db);
}
END_TEST

void add_silence_tests(TCase *tests)
{
	tcase_add_test(tests, a_host_that_is_off_is_kept_while_its_silence_lasts);
	tcase_add_test(tests, clear_ends_the_alerts_of_counts_and_not_those_of_a_state);
	tcase_add_test(tests, a_port_covers_its_cable_and_a_node_its_own_alerts_too);
	tcase_add_test(tests, the_far_end_replaces_or_ends_a_silence_and_a_wider_one_is_told_of);
	tcase_add_test(tests, one_silence_too_many_changes_nothing);
}
