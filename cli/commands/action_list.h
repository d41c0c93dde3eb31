/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#define ACTION_COMMANDS(EACH) EACH(clear) EACH(forget) EACH(silence) EACH(unsilence)
