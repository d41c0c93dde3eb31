/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A port with no cells is booked by a short cut, which must change no result. */
#include "../suite.h"

#include "osmperfmgr/db/ledger.h"

#define PORTS 20000
#define READINGS 6

static uint64_t next_value(uint64_t *seed, const struct pm_port *port, uint32_t id, bool wide)
{
	uint64_t full = wide ? UINT64_MAX : pm_narrow_max(id);
	uint64_t last = PM_MIN(pm_port_baseline(port, id), full - 2);

	switch (below(seed, 200)) {
	case 0:
		return full;
	case 1:
		return last / 2;
	case 2:
		return last + 1;
	default:
		return last + (PM_BIT(id) & PM_TRAFFIC_SET ? below(seed, 2) : 0);
	}
}

static struct pm_sample next_sample(uint64_t *seed, const struct pm_port *port,
				    uint32_t capabilities)
{
	uint32_t attribute = below(seed, 2) ? PM_PORT_COUNTERS : PM_PORT_COUNTERS_EXTENDED;
	struct pm_sample sample = { .counters = pm_attribute_counters(attribute, capabilities) };

	sample.wide = attribute == PM_PORT_COUNTERS_EXTENDED ? sample.counters : 0;
	PM_FOR_EACH_BIT(id, sample.counters)
		sample.value[id] = next_value(seed, port, id, sample.wide);
	return sample;
}

static bool book_alike(struct pm_port ports[2], const struct pm_sample *sample)
{
	struct pm_db db = { 0 };
	struct pm_growth growth[2];
	struct pm_ledger ledger[2];

	for (uint32_t i = 0; i < 2; i++) {
		if (!pm_ledger_book(&db, &ports[i], sample, (struct pm_reading_context){ 0 },
				    &growth[i]))
			return false;
		pm_ledger_load(&ledger[i], &db, &ports[i]);
	}
	return ports[0].flags == ports[1].flags && growth[0].reset == growth[1].reset &&
	       growth[0].counters == growth[1].counters &&
	       !memcmp(growth[0].amount, growth[1].amount, sizeof(growth[0].amount)) &&
	       !memcmp(&ledger[0], &ledger[1], sizeof(ledger[0]));
}

START_TEST(a_cell_of_another_kind_changes_no_total_mark_or_growth)
{
	uint64_t seed = 1;
	uint32_t differ = 0, plain = 0;

	for (uint32_t i = 0; i < PORTS; i++) {
		struct pm_port ports[2] = { 0 };
		uint32_t capabilities = below(&seed, PM_CAP_FEC);

		pm_cells_set(&ports[1].cells, PM_CELL_CLEAR_WANTED, 0, 1);
		for (uint32_t reading = 0; reading < READINGS; reading++) {
			uint16_t doubt = (below(&seed, 20) ? 0 : PM_PORT_BLANK) |
					 (below(&seed, 20) ? 0 : PM_PORT_BASELINE_SUSPECT);

			if (!below(&seed, 20))
				capabilities = below(&seed, PM_CAP_FEC);
			ports[0].flags = ports[1].flags = (ports[0].flags & ~PM_PORT_BLANK) | doubt;

			struct pm_sample sample = next_sample(&seed, &ports[0], capabilities);

			differ += !book_alike(ports, &sample);
		}
		plain += !ports[0].cells;
		free(ports[0].cells);
		free(ports[1].cells);
	}
	ck_assert_uint_eq(differ, 0);
	ck_assert_uint_gt(plain, PORTS / 4);
	ck_assert_uint_lt(plain, PORTS * 3 / 4);
}
END_TEST

void add_booking_tests(TCase *tests)
{
	tcase_add_test(tests, a_cell_of_another_kind_changes_no_total_mark_or_growth);
}
