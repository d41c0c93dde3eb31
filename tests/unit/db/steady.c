/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a steady sweep costs in memory. The linker sends the core's allocations through here. */
#include "../suite.h"

#include <infiniband/mad.h>

#include "osmperfmgr/fabric/cluster.h"
#include "osmperfmgr/sweep/sweep.h"

static uint64_t allocations;

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses) */
#define COUNTED(name, parameters, arguments) \
	void *__real_##name parameters; \
	void *__wrap_##name parameters; \
	void *__wrap_##name parameters \
	{ \
		allocations++; \
		return __real_##name arguments; \
	}

COUNTED(malloc, (size_t size), (size))
COUNTED(calloc, (size_t count, size_t size), (count, size))
COUNTED(realloc, (void *old, size_t size), (old, size))
COUNTED(reallocarray, (void *old, size_t count, size_t size), (old, count, size))
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

/* Every port has a few old errors, and traffic that grows. Check's assertions allocate. */
static bool sweep_once(struct pm_sweep *sweep, uint32_t number)
{
	struct pm_time now = { number, FIXTURE_NOW_MS + number };
	struct pm_request request;

	if (!pm_sweep_begin(sweep, now))
		return false;
	while (pm_sweep_next(sweep, now, &request)) {
		uint8_t *data = request.mad + IB_PC_DATA_OFFS;

		mad_set_field(request.mad, 0, IB_MAD_RESPONSE_F, 1);
		if (mad_get_field(request.mad, 0, IB_MAD_ATTRID_F) == PM_CLASS_PORT_INFO)
			mad_set_field(data, 0, IB_CPI_CAPMASK_F, 1 << 9);
		else if (mad_get_field(request.mad, 0, IB_MAD_ATTRID_F) == IB_GSI_PORT_COUNTERS)
			mad_set_field(data, 0, IB_PC_LINK_DOWNED_F, 3);
		else
			mad_set_field64(data, 0, IB_PC_EXT_XMT_BYTES_F, UINT64_C(1) << 50 | number);
		pm_sweep_on_reply(sweep, now, request.mad, PM_MAD_SIZE);
	}
	return pm_sweep_phase(sweep) == PM_PHASE_IDLE;
}

START_TEST(a_steady_sweep_allocates_nothing)
{
	struct pm_db *db = fixture_create((struct tree){ .leaves = 8, .spines = 4, .hosts = 4 });
	const struct pm_observer observer = { .event = fixture_ignore_event };
	struct pm_config config;

	pm_config_defaults(&config);

	struct pm_sweep *sweep = pm_sweep_create(db, &config, &observer, 1);

	uint64_t at_start = allocations;
	bool done = sweep_once(sweep, 1);
	uint64_t after_first = allocations;

	for (uint32_t number = 2; number <= 21; number++)
		done &= sweep_once(sweep, number);

	uint64_t at_end = allocations;

	ck_assert(done);
	ck_assert_uint_gt(after_first, at_start);
	ck_assert_uint_eq(at_end, after_first);
	ck_assert_uint_eq(view_of(db, "host1", 1).total[PM_XMIT_DATA], UINT64_C(1) << 50 | 21);
	pm_sweep_destroy(sweep);
	pm_db_destroy(db);
}
END_TEST

START_TEST(the_picture_of_the_cluster_is_kept_until_the_topology_changes)
{
	struct tree tree = { .leaves = 2, .spines = 2, .hosts = 2 };
	struct pm_db *db = fixture_create(tree);

	db->places->tier = 99;
	fixture_advance(db, tree);
	ck_assert_uint_eq(db->places->tier, 99);
	tree.missing_host = 2;
	fixture_advance(db, tree);
	ck_assert_uint_ne(db->places->tier, 99);
	pm_db_destroy(db);
}
END_TEST

void add_steady_tests(TCase *tests)
{
	tcase_add_test(tests, the_picture_of_the_cluster_is_kept_until_the_topology_changes);
	tcase_add_test(tests, a_steady_sweep_allocates_nothing);
}
