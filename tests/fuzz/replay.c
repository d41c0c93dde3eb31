/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include <err.h>

#include "target.h"

/* libFuzzer brings its own. Without it, a target runs the files that it is given. */
int main(int argc, char **argv)
{
	static uint8_t data[1 << 20];

	for (int i = 1; i < argc; i++) {
		FILE *in = fopen(argv[i], "re");

		if (!in)
			err(EXIT_FAILURE, "%s", argv[i]);
		LLVMFuzzerTestOneInput(data, fread(data, 1, sizeof(data), in));
		fclose(in);
	}
	return EXIT_SUCCESS;
}
