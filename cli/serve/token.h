/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The one secret that admits a client. */
#ifndef CLI_SERVE_TOKEN_H
#define CLI_SERVE_TOKEN_H

#include "osmperfmgr/util/base.h"

#define LONGEST_TOKEN 128

struct token {
	char text[LONGEST_TOKEN + 1]; /* padded with NULs */
};

/* Makes the file first, if there is none. */
bool token_load(struct token *token, const char *path, struct pm_error *error);

/* Takes the same time wherever they differ. "offered" may be NULL. */
bool token_matches(const struct token *token, const char *offered);

#endif
