/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the codes in NVIDIA's registers mean, in words. */
#include "osmperfmgr/ib/registers.h"

#include <stdio.h>

const char *const pm_page_names[PM_PAGES] = { "device", "module", "down", "advice",
					      "lanes",	"heat",	  "fans", "port_map" };

const char *const pm_outcome_names[PM_OUTCOMES] = {
	"not_asked", "answered", "refused",	"bad_parameter", "busy",
	"ignored",   "garbled",	 "not_offered", "not_nvidia",	 "unreachable",
};

static const char *const reasons[] = {
	[0] = "",
	[1] = "unknown",
	[2] = "high bit error rate",
	[3] = "lost block lock",
	[4] = "lost alignment",
	[5] = "lost FEC sync",
	[6] = "lost PLL lock",
	[7] = "FIFO overflow",
	[8] = "false skip",
	[9] = "too many minor errors",
	[10] = "retransmission timeout",
	[11] = "lost heartbeat",
	[12] = "credit watchdog",
	[13] = "link integrity limit",
	[14] = "buffer overrun",
	[15] = "ordered down out of band",
	[16] = "ordered down out of band, with a high BER",
	[17] = "ordered down in band",
	[18] = "ordered down in band, with a high BER",
	[20] = "remote fault",
	[21] = "the peer retrained",
	[22] = "management command",
	[23] = "cable unplugged",
	[24] = "cable unreadable",
	[25] = "module too hot",
	[26] = "module drew too much current",
	[27] = "over the power budget",
	[28] = "fast recovery from a high raw BER",
	[29] = "fast recovery from a high effective BER",
	[30] = "fast recovery from a high symbol BER",
	[31] = "fast recovery from the credit watchdog",
	[32] = "the peer went to sleep",
	[33] = "the peer was disabled",
	[34] = "the peer was disabled and locked",
	[35] = "the peer was too hot",
	[36] = "the peer was forced down",
	[37] = "the peer was reset",
	[38] = "reset",
	[43] = "too many recoveries",
	[47] = "high symbol error rate",
};

struct pm_reason_text pm_down_reason_text(uint8_t reason)
{
	struct pm_reason_text words;

	if (reason < PM_ARRAY_SIZE(reasons) && reasons[reason])
		snprintf(words.text, sizeof(words.text), "%s", reasons[reason]);
	else
		snprintf(words.text, sizeof(words.text), "reason %u", reason);
	return words;
}

struct pm_reason_text pm_last_down_text(struct pm_last_down down)
{
	struct pm_reason_text words = pm_down_reason_text(down.reason);

	if (down.side)
		pm_append(words.text, sizeof(words.text), ", seen at %s end",
			  down.side == PM_SIDE_LOCAL ? "this" : "the far");
	return words;
}

const char *pm_side_name(uint8_t side)
{
	return side == PM_SIDE_LOCAL ? "local" : side == PM_SIDE_REMOTE ? "remote" : NULL;
}

const char *pm_module_type_name(uint8_t type)
{
	static const char *const names[] = { NULL, "active cable", "transceiver", "passive copper",
					     "unplugged" };

	return type < PM_ARRAY_SIZE(names) ? names[type] : NULL;
}
