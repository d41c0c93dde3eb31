/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "body.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <zlib.h>

#define BATCH_BYTES 65536
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8

struct body {
	struct pm_metrics *metrics;
	FILE *batch;
	char *text; /* the batch's memory */
	size_t length, taken;
	bool is_last_batch;
	bool gzip;
	z_stream zlib;
};

struct body *body_open(const struct pm_db *db, struct pm_metrics_filter filter, bool gzip)
{
	struct body *body = calloc(1, sizeof(*body));

	if (!body)
		return NULL;
	body->metrics = pm_metrics_open(db, filter);
	body->batch = open_memstream(&body->text, &body->length);
	body->gzip = gzip && deflateInit2(&body->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
					  GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK;
	if (!body->metrics || !body->batch || body->gzip != gzip) {
		body_close(body);
		return NULL;
	}
	return body;
}

static bool refill(struct body *body)
{
	if (body->taken < body->length || body->is_last_batch)
		return true;
	rewind(body->batch);
	body->taken = 0;
	do {
		body->is_last_batch = !pm_metrics_next(body->metrics, body->batch);
		if (ferror_unlocked(body->batch) || fflush_unlocked(body->batch))
			return false;
	} while (!body->is_last_batch && body->length < BATCH_BYTES);
	return true;
}

static ssize_t read_plain(struct body *body, char *buffer, size_t size)
{
	if (!refill(body))
		return -1;
	size = PM_MIN(size, body->length - body->taken);
	memcpy(buffer, body->text + body->taken, size);
	body->taken += size;
	return (ssize_t)size;
}

static ssize_t read_gzip(struct body *body, char *buffer, size_t size)
{
	z_stream *zlib = &body->zlib;
	int status = Z_OK;

	zlib->next_out = (Bytef *)buffer;
	zlib->avail_out = (uInt)size;
	while (zlib->avail_out && status != Z_STREAM_END) {
		if (!refill(body))
			return -1;
		zlib->next_in = (Bytef *)body->text + body->taken;
		zlib->avail_in = (uInt)(body->length - body->taken);
		status = deflate(zlib, body->is_last_batch ? Z_FINISH : Z_NO_FLUSH);
		if (status != Z_OK && status != Z_STREAM_END)
			return -1;
		body->taken = body->length - zlib->avail_in;
	}
	return (ssize_t)(size - zlib->avail_out);
}

ssize_t body_read(struct body *body, char *buffer, size_t size)
{
	size = PM_MIN(size, BATCH_BYTES);
	return body->gzip ? read_gzip(body, buffer, size) : read_plain(body, buffer, size);
}

void body_close(struct body *body)
{
	if (!body)
		return;
	if (body->gzip)
		deflateEnd(&body->zlib);
	if (body->batch)
		fclose(body->batch);
	free(body->text);
	pm_metrics_close(body->metrics);
	free(body);
}

bool accepts_gzip(const char *header)
{
	while (header && *header) {
		const char *item = header + strspn(header, ", \t");
		size_t length = strcspn(item, ",");

		header = item + length;
		if (strcspn(item, ",; \t") == strlen("gzip") && !strncasecmp(item, "gzip", 4)) {
			const char *weight = memchr(item, '=', length);

			/* "gzip;q=0.0" refuses it: the weight has no digit but 0. */
			return !weight || weight + strcspn(weight, "123456789") < header;
		}
	}
	return false;
}
