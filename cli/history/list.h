/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#define HISTORY_COMMANDS(EACH) EACH(history) EACH(job) EACH(record)
