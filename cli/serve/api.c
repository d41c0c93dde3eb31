/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "api.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../common/clock.h"
#include "question.h"

/* An answer may hold a copy of the DB until it has been sent, so these bound the memory. */
#define HEALTH_TURNS 4
#define QUERY_TURNS 8
#define LONGEST_WAIT_S 20

#define LONGEST_NOTES 2048

struct answer {
	struct question question;
	sem_t *turn; /* NULL until it has one */
	struct reading *reading;
	struct result result;
	/* Rows are printed into a pipe as the client takes them: they may come to 150 MB. */
	pthread_t printer;
	FILE *to_client;
	int from_printer;
	atomic_bool whole;
	char buffer[BLOCK_BYTES]; /* for to_client: stdio's own is small */
};

void api_open(struct api *api, const struct request *serve)
{
	*api = (struct api){ .serve = serve,
			     .readings = { .source = serve->source,
					   .lock = PTHREAD_MUTEX_INITIALIZER } };
	sem_init(&api->health_turns, 0, HEALTH_TURNS);
	sem_init(&api->query_turns, 0, QUERY_TURNS);
}

void api_close(struct api *api)
{
	readings_rest(&api->readings, true);
	sem_destroy(&api->health_turns);
	sem_destroy(&api->query_turns);
}

static void answer_free(struct answer *answer)
{
	result_free(&answer->result);
	reading_release(answer->reading);
	if (answer->turn)
		sem_post(answer->turn);
	free(answer);
}

static bool wait_for_turn(struct api *api, struct answer *answer)
{
	sem_t *turns = answer->question.is_health ? &api->health_turns : &api->query_turns;

	if (!sem_timedwait(turns, &(struct timespec){ .tv_sec = time(NULL) + LONGEST_WAIT_S }))
		answer->turn = turns;
	return answer->turn && !api->stopping;
}

/* Returns an HTTP status. With any but OK there is nothing to print, and the error says why. */
static uint32_t ask(struct api *api, struct answer *answer, struct pm_error *error)
{
	struct question *question = &answer->question;
	struct result *result = &answer->result;
	int64_t came_ms = monotonic_ms();

	if (!wait_for_turn(api, answer)) {
		pm_fail(error, "the server is too busy");
		return MHD_HTTP_SERVICE_UNAVAILABLE;
	}
	if (question->needs_reading) {
		answer->reading = reading_take(&api->readings, came_ms);
		if (!answer->reading || !answer->reading->db) {
			pm_fail(error, "%s",
				answer->reading ? answer->reading->error.text : "out of memory");
			return MHD_HTTP_SERVICE_UNAVAILABLE;
		}
		question->request.db = answer->reading->db;
	}
	request_query(&question->request, result);
	if (result->rows.each || question->is_health)
		return MHD_HTTP_OK;
	*error = result->error;
	return result->status == EXIT_USAGE ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_NOT_FOUND;
}

/* A header is printable ASCII. Text that does not fit is left out, by whole lines. */
static void append_encoded(char *header, const char *text)
{
	size_t used = strlen(header), whole = used;

	for (; text && *text && used + sizeof("%00") <= LONGEST_NOTES; text++) {
		uint8_t byte = (uint8_t)*text;
		bool plain = byte >= ' ' && byte <= '~' && byte != '%';

		used += (size_t)snprintf(header + used, sizeof("%00"), plain ? "%c" : "%%%02X",
					 byte);
		if (byte == '\n' || !text[1])
			whole = used;
	}
	header[whole] = '\0';
}

/* The exit status, and what the command would say on stderr, go in headers. */
static http_result respond(struct MHD_Connection *connection, uint32_t status, const char *type,
			   struct MHD_Response *response, const struct result *result)
{
	const struct pm_short_text exit_status = pm_short_text("%d", result->status);
	char notes[LONGEST_NOTES] = "";

	append_encoded(notes, result->notes.text);
	append_encoded(notes, result->error.text);
	return http_respond(connection, status, response,
			    WORDS("Content-Type", type, "Cache-Control", "no-store",
				  "Osmperf-Status", exit_status.text,
				  *notes ? "Osmperf-Notes" : NULL, notes));
}

static http_result send_text(struct MHD_Connection *connection, const struct result *result)
{
	struct MHD_Response *response = NULL;
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	bool printed = out && result_print(out, result);

	if (out && !fclose(out) && printed)
		response = MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_COPY);
	free(text);
	return respond(connection, result->status ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK,
		       PLAIN_TEXT, response, result);
}

static void *print_rows(void *context)
{
	struct answer *answer = context;

	setvbuf(answer->to_client, answer->buffer, _IOFBF, sizeof(answer->buffer));
	answer->whole = result_print(answer->to_client, &answer->result) &&
			!fflush(answer->to_client) && !ferror(answer->to_client);
	fclose(answer->to_client);
	return NULL;
}

/* A failure ends the body without its last chunk, so that no client takes a part for the whole. */
static ssize_t read_rows(void *context, uint64_t position, char *buffer, size_t size)
{
	struct answer *answer = context;
	ssize_t got = read(answer->from_printer, buffer, size);

	(void)position;
	if (got > 0)
		return got;
	return !got && answer->whole ? MHD_CONTENT_READER_END_OF_STREAM :
				       MHD_CONTENT_READER_END_WITH_ERROR;
}

static void end_rows(void *context)
{
	struct answer *answer = context;

	close(answer->from_printer);
	pthread_join(answer->printer, NULL);
	answer_free(answer);
}

static bool start_printer(struct answer *answer)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return false;
	answer->from_printer = ends[0];
	answer->to_client = fdopen(ends[1], "w");
	if (answer->to_client && !pthread_create(&answer->printer, NULL, print_rows, answer))
		return true;
	answer->to_client ? fclose(answer->to_client) : close(ends[1]);
	close(ends[0]);
	return false;
}

/* The response takes over the answer. */
static http_result send_rows(struct MHD_Connection *connection, struct answer *answer)
{
	struct MHD_Response *response = MHD_create_response_from_callback(
		MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_rows, answer, end_rows);

	if (response)
		return respond(connection, MHD_HTTP_OK, "application/json", response,
			       &answer->result);
	end_rows(answer);
	return MHD_NO;
}

http_result api_answer(struct api *api, struct MHD_Connection *connection, const char *name)
{
	struct answer *answer = calloc(1, sizeof(*answer));
	struct pm_error error, line;
	http_result sent = MHD_NO;

	if (!answer)
		return MHD_NO;

	uint32_t status = question_parse(&answer->question, api->serve, connection, name, &error);
	bool is_health = answer->question.is_health;

	if (status == MHD_HTTP_OK)
		status = ask(api, answer, &error);
	if (status != MHD_HTTP_OK) {
		pm_fail(&line, "%s%s", is_health ? "UNKNOWN - " : "", error.text);
		sent = http_respond_with_line(connection, status, line.text);
	} else if (is_health) {
		sent = send_text(connection, &answer->result);
	} else if (start_printer(answer)) {
		return send_rows(connection, answer);
	}
	answer_free(answer);
	return sent;
}
