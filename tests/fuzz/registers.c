/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Replies to vendor requests. Whatever comes, the reader must end, send only harmless Gets, and
 * decode nothing but printable text and figures that are in range.
 */
#include <string.h>

#include "../../daemon/registers/reader.h"
#include "target.h"

#define MOST_REQUESTS 2000

static void check_text(const char *text)
{
	for (; *text; text++)
		REQUIRE(*text >= ' ' && *text <= '~');
}

static void check_figure(int16_t figure)
{
	REQUIRE(figure == PM_NO_FIGURE || (figure >= -5000 && figure <= 15000));
}

static void check_answer(void *count, const struct pm_register_answer *answer)
{
	struct pm_device_facts device;
	struct pm_module module;
	struct pm_last_down down;
	struct pm_advice advice;
	struct pm_heat heat;

	REQUIRE(answer->target == (*(uint32_t *)count)++);
	pm_decode_device(&device, &answer->page[PM_PAGE_DEVICE]);
	pm_decode_module(&module, &answer->page[PM_PAGE_MODULE],
			 pm_decode_lanes(&answer->page[PM_PAGE_LANES]));
	pm_decode_down(&down, &answer->page[PM_PAGE_DOWN]);
	pm_decode_advice(&advice, &answer->page[PM_PAGE_ADVICE]);
	pm_decode_heat(&heat, &answer->page[PM_PAGE_HEAT]);
	check_text(device.psid);
	check_text(module.vendor);
	check_text(module.part);
	check_text(module.serial);
	check_text(advice.text);
	check_text(pm_down_reason_text(down.reason).text);
	check_figure(heat.now);
	check_figure(module.heat.now);
	for (uint32_t lane = 0; lane < PM_MODULE_LANES; lane++) {
		check_figure(module.rx.lane[lane]);
		check_figure(module.tx.lane[lane]);
	}
	REQUIRE(down.side <= PM_SIDE_REMOTE && module.type <= PM_UNPLUGGED);
	REQUIRE(device.offers_registers || answer->page[PM_PAGE_MODULE].outcome != PM_ANSWERED);
}

static void check_request(const uint8_t *mad)
{
	static const uint8_t zeros[PM_MAD_SIZE];

	REQUIRE(!memcmp(mad, "\x01\x0a\x01\x01", 4) && (mad[17] == 0x17 || mad[17] == 0x51));
	REQUIRE(!memcmp(mad + 24, zeros, 13) && !(mad[40] & 0xdf) &&
		!memcmp(mad + 44, zeros, PM_MAD_SIZE - 44));
}

/* Each reply starts sound. Pairs of an offset and a byte change it, up to an offset of 0. */
static void make_reply(struct pm_arrival *arrival, const uint8_t **data, const uint8_t *end)
{
	arrival->mad[3] = 0x81;
	arrival->mad[161] = arrival->mad[17] == 0x17 ? 0x10 : 0;
	while (end - *data >= 2 && *(*data)++) {
		arrival->mad[(*data)[-1]] = **data;
		++*data;
	}
	/* Two bytes that no reader looks at. */
	arrival->kind = arrival->mad[8] % 3;
	arrival->length = PM_MAD_SIZE - arrival->mad[9] % 2;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct pm_register_order order = { .count = 2 };
	const uint8_t *end = data + size;
	uint32_t delivered = 0, requests = 0;
	struct reader reader = { &order, INT64_MAX, check_answer, &delivered, .next = 0 };
	struct pm_request request;

	for (uint8_t i = 0; i < 2; i++)
		order.targets[i] = (struct pm_register_target){
			.guid = 1, .lid = 1, .number = i + 1, .is_switch = size % 2, .pages = 0xff
		};
	for (int64_t now_us = 0; !now_us || !reader_is_done(&reader); now_us += 500000) {
		while (reader_next(&reader, now_us, &request)) {
			struct pm_arrival arrival;

			REQUIRE(++requests < MOST_REQUESTS);
			check_request(request.mad);
			memcpy(arrival.mad, request.mad, PM_MAD_SIZE);
			make_reply(&arrival, &data, end);
			reader_take(&reader, now_us, &arrival);
		}
	}
	REQUIRE(delivered == order.count);
	return 0;
}
