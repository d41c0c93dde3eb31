/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#define PLAN_COMMANDS(EACH) EACH(verify)
