/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "result.h"

#include <assert.h>
#include <stdarg.h>
#include <stdlib.h>

static bool buffer_open(struct text_buffer *text_buffer)
{
	text_buffer->stream = open_memstream(&text_buffer->text, &text_buffer->size);
	return text_buffer->stream;
}

static bool buffer_close(struct text_buffer *text_buffer)
{
	FILE *stream = text_buffer->stream;
	bool whole = stream && !ferror(stream);

	text_buffer->stream = NULL;
	return stream && !fclose(stream) && whole;
}

bool result_open(struct result *result, const struct request *request)
{
	*result = (struct result){ .request = request };
	return buffer_open(&result->notes) && buffer_open(&result->above) &&
	       buffer_open(&result->below);
}

bool result_close(struct result *result)
{
	bool whole = buffer_close(&result->notes);

	whole &= buffer_close(&result->above);
	whole &= buffer_close(&result->below);
	return whole;
}

void result_free(struct result *result)
{
	for (uint32_t i = result->kept_count; i--;)
		result->kept[i].release(result->kept[i].thing);
	free(result->notes.text);
	free(result->above.text);
	free(result->below.text);
}

bool result_print(FILE *out, const struct result *result)
{
	const struct pm_rows *rows = &result->rows;

	if (result->write)
		return result->write(out, result);
	if (result->request->output != OUTPUT_TABLE)
		return !rows->each ||
		       pm_rows_write(out, rows, request_syntax(result->request), &result->fields);
	if (result->above.size)
		fputs(result->above.text, out);
	if (rows->each && !pm_table_write(out, rows, result->request->screen))
		return false;
	if (result->below.size)
		fputs(result->below.text, out);
	return true;
}

void result_note(struct result *result, const char *format, ...)
{
	va_list arguments;

	fputs("osmperf: ", result->notes.stream);
	va_start(arguments, format);
	vfprintf(result->notes.stream, format, arguments);
	va_end(arguments);
	fputc('\n', result->notes.stream);
}

void *result_keep(struct result *result, void *thing, void (*release)(void *thing))
{
	assert(result->kept_count < MAX_KEPT);
	result->kept[result->kept_count].thing = thing;
	result->kept[result->kept_count++].release = release;
	return thing;
}

static void destroy_db(void *db)
{
	pm_db_destroy(db);
}

const struct pm_db *result_keep_db(struct result *result, struct pm_db *db)
{
	return result_keep(result, db, destroy_db);
}

void *result_allocate(struct result *result, size_t count, size_t size)
{
	void *memory = calloc(PM_MAX(count, 1), size);

	if (!memory)
		pm_fail(&result->error, "out of memory");
	return result_keep(result, memory, free);
}

const struct pm_db *result_load(struct result *result)
{
	const struct request *request = result->request;

	return request->db ? request->db :
			     result_keep_db(result, source_load(&request->source, &result->error));
}
