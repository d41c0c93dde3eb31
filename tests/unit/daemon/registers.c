/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The reader of vendor registers in simulated time, and the decoders' arithmetic. */
#include <check.h>
#include <math.h>
#include <string.h>

#include "../../../daemon/registers/reader.h"
#include "../../model/world/runner.h"

enum { STATUS = 5, PAGE = 44 };

static struct pm_register_order order;
static struct reader reader;
static struct pm_register_answer last;
static uint32_t delivered;

static void take(void *context, const struct pm_register_answer *answer)
{
	(void)context;
	last = *answer;
	delivered++;
}

static void begin(uint32_t nodes, uint32_t ports)
{
	order.count = delivered = 0;
	for (uint32_t i = 0; i < nodes * ports; i++)
		order.targets[order.count++] =
			(struct pm_register_target){ .guid = 1 + i / ports,
						     .lid = (uint16_t)(1 + i / ports),
						     .number = (uint8_t)(1 + i % ports),
						     .is_switch = true,
						     .pages = PM_BIT(PM_PAGE_MODULE) };
	reader = (struct reader){ .order = &order, .until_us = INT64_MAX, .deliver = take };
}

/* From a device that offers the registers, and has nothing but zeros in them. */
static void answer(const struct pm_request *request, int64_t now_us, uint8_t status)
{
	struct pm_arrival arrival = { .kind = PM_ARRIVED_REPLY, .length = PM_MAD_SIZE };

	memcpy(arrival.mad, request->mad, PM_MAD_SIZE);
	arrival.mad[3] = 0x81;
	arrival.mad[STATUS] = status;
	arrival.mad[161] = 0x10;
	reader_take(&reader, now_us, &arrival);
}

START_TEST(sixteen_nodes_have_one_request_each)
{
	struct pm_request request;
	pm_set lids = 0;
	uint32_t count = 0;

	begin(40, 8);
	for (; reader_next(&reader, 0, &request); count++)
		lids |= PM_BIT(request.to.lid);
	ck_assert_uint_eq(count, 16);
	ck_assert_uint_eq(pm_set_count(lids), 16);
}

START_TEST(a_busy_node_gets_longer_pauses_and_then_no_more)
{
	struct pm_request request;
	int64_t sent_ms[8] = { 0 };
	uint32_t count = 0;

	begin(1, 8);
	for (int64_t ms = 0; ms < 10000; ms++) {
		while (count < 8 && reader_next(&reader, ms * 1000, &request)) {
			sent_ms[count++] = ms;
			answer(&request, ms * 1000, 1);
		}
	}
	ck_assert_uint_eq(count, 4);
	ck_assert(sent_ms[1] == 100 && sent_ms[2] == 300 && sent_ms[3] == 700);
	ck_assert(delivered == 8 && last.page[PM_PAGE_MODULE].outcome == PM_BUSY);
}

START_TEST(a_request_of_which_the_kernel_says_nothing_ends_and_its_late_reply_is_ignored)
{
	struct pm_request first, second;

	begin(1, 2);
	ck_assert(reader_next(&reader, 0, &first) && !reader_next(&reader, 1999999, &second));
	ck_assert(reader_next(&reader, 2000000, &second));
	answer(&first, 2000001, 0);
	ck_assert(!reader_next(&reader, 2000002, &second) && !reader_is_done(&reader));
	ck_assert(!reader_next(&reader, 4000000, &second) && reader_is_done(&reader));
	ck_assert(delivered == 2 && last.page[PM_PAGE_MODULE].outcome == PM_IGNORED);
}

START_TEST(a_run_that_is_out_of_time_still_finishes_one_port)
{
	struct pm_request request;

	begin(3, 8);
	reader.until_us = 0;
	while (reader_next(&reader, 1, &request))
		answer(&request, 1, 0);
	ck_assert(reader_is_done(&reader) && delivered == 1);
	ck_assert_uint_eq(last.page[PM_PAGE_MODULE].outcome, PM_ANSWERED);
}

START_TEST(a_reply_about_something_else_is_garbled)
{
	static const uint8_t changed[] = { 1, 3, 17, 23, 37, 43 };
	const struct pm_register_ask ask = { PM_PAGE_MODULE, 7, true };
	struct pm_register_reply reply;
	uint8_t mad[PM_MAD_SIZE];

	pm_register_get(mad, 1, ask);
	mad[3] = 0x81;
	pm_register_judge(&reply, ask, mad, PM_MAD_SIZE);
	ck_assert_uint_eq(reply.outcome, PM_ANSWERED);
	pm_register_judge(&reply, ask, mad, PM_MAD_SIZE - 1);
	ck_assert_uint_eq(reply.outcome, PM_GARBLED);
	mad[changed[_i]] ^= 2;
	pm_register_judge(&reply, ask, mad, PM_MAD_SIZE);
	ck_assert_uint_eq(reply.outcome, PM_GARBLED);
}

START_TEST(every_power_is_right_to_a_hundredth_of_a_db)
{
	struct pm_register_reply reply = { .outcome = PM_ANSWERED };
	uint8_t *page = reply.data + PAGE - PM_REPLY_AT;
	struct pm_module module;
	double worst = 0;

	page[4] = PM_TRANSCEIVER << 4;
	page[0x88] = page[0x8b] = 10;
	for (uint32_t microwatts = 1; microwatts <= UINT16_MAX; microwatts++) {
		page[0x50] = (uint8_t)(microwatts >> 8);
		page[0x51] = (uint8_t)microwatts;
		pm_decode_module(&module, &reply, PM_FIRST_LANES);
		worst = fmax(worst, fabs(module.rx.lane[0] - 1000 * log10(microwatts / 1000.0)));
	}
	ck_assert_double_lt(worst, 0.501);
	ck_assert(module.tx.lane[0] == PM_NO_FIGURE && module.heat.now == PM_NO_FIGURE);
}

START_TEST(a_length_is_scaled_only_under_cmis)
{
	static const uint16_t cases[][3] = { { 0, 100, 1000 }, { 8, 15, 15 }, { 6, 0x85, 500 } };
	struct pm_register_reply reply = { .outcome = PM_ANSWERED };
	uint8_t *page = reply.data + PAGE - PM_REPLY_AT;
	struct pm_module module;

	page[6] = (uint8_t)cases[_i][0];
	page[5] = (uint8_t)cases[_i][1];
	ck_assert(pm_decode_module(&module, &reply, PM_FIRST_LANES));
	ck_assert_uint_eq(module.length_dm, cases[_i][2]);
}

int main(void)
{
	TCase *tests = tcase_create("registers");

	tcase_add_test(tests, sixteen_nodes_have_one_request_each);
	tcase_add_test(tests, a_busy_node_gets_longer_pauses_and_then_no_more);
	tcase_add_test(
		tests,
		a_request_of_which_the_kernel_says_nothing_ends_and_its_late_reply_is_ignored);
	tcase_add_test(tests, a_run_that_is_out_of_time_still_finishes_one_port);
	tcase_add_loop_test(tests, a_reply_about_something_else_is_garbled, 0, 6);
	tcase_add_test(tests, every_power_is_right_to_a_hundredth_of_a_db);
	tcase_add_loop_test(tests, a_length_is_scaled_only_under_cmis, 0, 3);
	return run_tests(tests);
}
