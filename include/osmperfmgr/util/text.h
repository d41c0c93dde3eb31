/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Names, numbers and durations as text. */
#ifndef OSMPERFMGR_UTIL_TEXT_H
#define OSMPERFMGR_UTIL_TEXT_H

#include "osmperfmgr/util/base.h"

/* The longest node name that is kept, in bytes. */
#define PM_NAME_MAX 255

/*
 * Copies a name from an untrusted host. The copy is valid UTF-8 with a space in place of each byte
 * of a control character or a bad sequence. Every name in a DB has been through this.
 */
void pm_name_clean(char clean[PM_NAME_MAX + 1], const char *name);

/* A whole string of decimal digits, or of hex digits after "0x". No sign, no overflow. */
bool pm_parse_number(const char *text, uint64_t *value);

/* "500ms", "1.5s", "10m", "24h", "7d". A bare number counts in bare_unit_ms, unless that is 0. */
bool pm_parse_duration(const char *text, uint64_t bare_unit_ms, uint64_t *ms);

struct pm_duration_text {
	char text[24];
};

/* In the largest unit that divides it. */
struct pm_duration_text pm_duration_text(uint64_t ms);

/* Cuts white space from both ends, in place. */
char *pm_trim(char *text);

/* Cuts the first word from *rest and returns it, "" at the end. *rest moves to the next word. */
char *pm_next_word(char **rest);

#endif
