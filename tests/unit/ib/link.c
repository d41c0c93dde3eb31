/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* PortInfo is built with libibmad, which checks our own offsets. */
#include "../suite.h"

#include <infiniband/mad.h>

enum { WIDTH_1X = 1, WIDTH_4X = 2, WIDTH_2X = 16, QDR = 4, EXT_SPEEDS = 1 << 14 };

enum { XDR_ENABLED = 0x01, XDR_SUPPORTED = 0x08, XDR_ACTIVE = 0x20, EXT_DISABLED = 30 };

struct port {
	uint32_t width, speed, extended, fdr10, xdr;
};

static struct pm_link decode(struct port port, uint32_t capabilities, uint32_t extended_enabled)
{
	uint8_t info[64] = { 0 }, vendor[64] = { 0 };

	mad_set_field(info, 0, IB_PORT_CAPMASK_F, capabilities | (port.xdr ? 1U << 15 : 0));
	mad_set_field(info, 0, IB_PORT_CAPMASK2_F, port.xdr ? 3 << 11 : 0);
	mad_set_field(info, 0, IB_PORT_STATE_F, PM_LINK_ACTIVE);
	mad_set_field(info, 0, IB_PORT_LINK_WIDTH_SUPPORTED_F, 31);
	mad_set_field(info, 0, IB_PORT_LINK_WIDTH_ENABLED_F, port.width);
	mad_set_field(info, 0, IB_PORT_LINK_WIDTH_ACTIVE_F, port.width);
	mad_set_field(info, 0, IB_PORT_LINK_SPEED_SUPPORTED_F, 7);
	mad_set_field(info, 0, IB_PORT_LINK_SPEED_ENABLED_F, 7);
	mad_set_field(info, 0, IB_PORT_LINK_SPEED_ACTIVE_F, port.speed);
	mad_set_field(info, 0, IB_PORT_LINK_SPEED_EXT_SUPPORTED_F, 15);
	mad_set_field(info, 0, IB_PORT_LINK_SPEED_EXT_ENABLED_F, extended_enabled);
	mad_set_field(info, 0, IB_PORT_LINK_SPEED_EXT_ACTIVE_F, port.extended);
	mad_set_field(vendor, 0, IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F, port.fdr10);
	info[56] = (uint8_t)port.xdr; /* this libibmad is older than XDR */
	return pm_link_decode(info, info, vendor);
}

static const struct {
	struct port port;
	const char *speed;
	double gigabits;
} rates[] = {
	{ { WIDTH_1X, 1, 0, 0, 0 }, "SDR", 2 },
	{ { WIDTH_4X, 2, 0, 0, 0 }, "DDR", 16 },
	{ { 8, QDR, 0, 0, 0 }, "QDR", 96 },
	{ { WIDTH_4X, QDR, 0, 1, 0 }, "FDR10", 40 },
	{ { WIDTH_4X, QDR, 1, 0, 0 }, "FDR", 54.545 },
	{ { WIDTH_4X, QDR, 2, 0, 0 }, "EDR", 100 },
	{ { WIDTH_2X, QDR, 4, 0, 0 }, "HDR", 100 },
	{ { 4, QDR, 8, 0, 0 }, "NDR", 800 },
	{ { WIDTH_4X, QDR, 8, 0, XDR_ACTIVE | XDR_SUPPORTED | XDR_ENABLED }, "XDR", 800 },
};

START_TEST(every_speed_has_its_rate)
{
	struct pm_link link = decode(rates[_i].port, EXT_SPEEDS, 15);

	ck_assert_str_eq(pm_speed_name(link.speed), rates[_i].speed);
	ck_assert_double_eq_tol(pm_link_data_rate(&link) * 8 / 1e9, rates[_i].gigabits, 0.001);
}
END_TEST

START_TEST(extended_speeds_need_the_capability)
{
	ck_assert_uint_eq(decode((struct port){ WIDTH_4X, QDR, 2, 0, 0 }, 0, 15).speed, PM_QDR);
}
END_TEST

START_TEST(degraded_is_below_what_both_ends_allow)
{
	struct port edr = { WIDTH_4X, QDR, 2, 0, 0 }, thin = { WIDTH_1X, QDR, 2, 0, 0 };
	struct pm_link up_to_edr = decode(edr, EXT_SPEEDS, 3),
		       up_to_hdr = decode(edr, EXT_SPEEDS, 7);
	struct pm_link one_lane = decode(thin, EXT_SPEEDS, 3);

	ck_assert(!pm_link_degraded(&up_to_hdr, &up_to_edr));
	ck_assert(pm_link_degraded(&up_to_hdr, &up_to_hdr));
	ck_assert(pm_link_degraded(&one_lane, &one_lane));
}
END_TEST

START_TEST(a_speed_that_is_not_enabled_is_not_missed)
{
	struct pm_link qdr =
		decode((struct port){ WIDTH_4X, QDR, 0, 0, 0 }, EXT_SPEEDS, EXT_DISABLED);
	struct pm_link ndr =
		decode((struct port){ WIDTH_4X, QDR, 8, 0, XDR_SUPPORTED }, EXT_SPEEDS, 15);
	struct pm_link slow = decode(
		(struct port){ WIDTH_4X, QDR, 8, 0, XDR_SUPPORTED | XDR_ENABLED }, EXT_SPEEDS, 15);

	ck_assert(!pm_link_degraded(&qdr, &qdr));
	ck_assert(!pm_link_degraded(&ndr, &slow));
	ck_assert(pm_link_degraded(&slow, &slow));
}
END_TEST

void add_link_tests(TCase *tests)
{
	tcase_add_test(tests, a_speed_that_is_not_enabled_is_not_missed);
	tcase_add_loop_test(tests, every_speed_has_its_rate, 0, PM_ARRAY_SIZE(rates));
	tcase_add_test(tests, extended_speeds_need_the_capability);
	tcase_add_test(tests, degraded_is_below_what_both_ends_allow);
}
