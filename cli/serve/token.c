/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "token.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "osmperfmgr/os/files.h"

#define SHORTEST_TOKEN 16

/* These need no quoting in a link, a cookie or a header. */
#define TOKEN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~"

static bool make_if_missing(const char *path, struct pm_error *error)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	uint64_t bits[2];

	if (fd < 0)
		return errno == EEXIST ||
		       pm_fail(error, "cannot make the token's file %s: %m", path);

	bool made = !getentropy(bits, sizeof(bits)) &&
		    dprintf(fd, "%016" PRIx64 "%016" PRIx64 "\n", bits[0], bits[1]) > 0 &&
		    !fsync(fd);

	if (!made) {
		pm_fail(error, "cannot write a token to %s: %m", path);
		unlink(path);
	}
	close(fd);
	return made;
}

bool token_load(struct token *token, const char *path, struct pm_error *error)
{
	char line[LONGEST_TOKEN + 2] = "";
	struct stat status;

	if (!make_if_missing(path, error))
		return false;

	FILE *in = pm_file_open(path);

	if (!in)
		return pm_fail(error, "cannot read %s: %s", path, pm_file_cause(errno));

	bool is_private = !fstat(fileno(in), &status) && !(status.st_mode & (S_IROTH | S_IWOTH));
	size_t length = fgets(line, sizeof(line), in) ? strcspn(line, "\r\n") : 0;

	fclose(in);
	while (length && isblank((unsigned char)line[length - 1]))
		length--;
	if (!is_private)
		return pm_fail(error, "%s is open to every user: chmod 600 it", path);
	if (length < SHORTEST_TOKEN || length > LONGEST_TOKEN ||
	    strspn(line, TOKEN_CHARACTERS) != length)
		return pm_fail(
			error,
			"%s must hold %d to %d letters, digits or any of \"-._~\"; remove it to get a new token",
			path, SHORTEST_TOKEN, LONGEST_TOKEN);
	*token = (struct token){ "" };
	memcpy(token->text, line, length);
	return true;
}

bool token_matches(const struct token *token, const char *offered)
{
	struct token padded = { "" };
	volatile uint8_t difference = 0;

	if (!offered || strlen(offered) > LONGEST_TOKEN)
		return false;
	memcpy(padded.text, offered, strlen(offered));
	for (size_t i = 0; i < sizeof(padded.text); i++)
		difference |= (uint8_t)(padded.text[i] ^ token->text[i]);
	return !difference;
}
