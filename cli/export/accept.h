/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* HTTP's Accept-Encoding header. */
#ifndef CLI_EXPORT_ACCEPT_H
#define CLI_EXPORT_ACCEPT_H

#include <stdbool.h>

/* True if the header, which may be NULL, names gzip with a weight above 0. */
bool accepts_gzip(const char *header);

#endif
