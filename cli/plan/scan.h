/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Takes a line of text apart. */
#ifndef CLI_PLAN_SCAN_H
#define CLI_PLAN_SCAN_H

#include "osmperfmgr/util/base.h"

#define BLANKS " \t"

/* Each passes over any blanks, and then over what it names. False if that is not there. */
bool take(char **at, const char *text);
bool take_any_case(char **at, const char *text);
bool take_number(char **at, int base, uint64_t *number);
bool take_port(char **at, uint8_t *port);
bool take_guid(char **at, uint64_t *guid);

/* Cuts the first line from *rest, whichever way it ends. NULL at the end of the text. */
char *take_line(char **rest);

/* The bytes in the first line, with its end. */
size_t line_size(const char *text);

/* Reads a number from 1 to 254, with a spreadsheet's ".0". Returns 0 if there is none. */
uint8_t take_small_number(const char **text);

#endif
