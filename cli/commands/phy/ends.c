/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "ends.h"

#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/os/protocol.h"

/* Above the time that the manager may take. */
#define TIMEOUT_MS 60000

#define BYTES_IN_A_LINE 32

static void decode(struct end *end)
{
	pm_decode_device(&end->device, &end->page[PM_PAGE_DEVICE]);
	pm_port_module(&end->module, end->view.db, end->view.port, &end->page[PM_PAGE_MODULE],
		       pm_decode_lanes(&end->page[PM_PAGE_LANES]));
	pm_decode_down(&end->down, &end->page[PM_PAGE_DOWN]);
	pm_decode_advice(&end->advice, &end->page[PM_PAGE_ADVICE]);
}

void end_init(struct end *end, const struct pm_db *db, const struct pm_node *node,
	      const struct pm_port *port)
{
	*end = (struct end){ .lanes = pm_module_lanes(db, port) };
	pm_port_view(&end->view, db, node, port);
	decode(end);
}

static uint32_t index_of(const char *word, const char *const *words, uint32_t count)
{
	uint32_t index = 0;

	while (index < count && strcmp(word, words[index]) != 0)
		index++;
	return index;
}

/* "GUID PORT PAGE OUTCOME HEX". What a later release may add is passed over. */
static void take_line(struct end *ends, uint32_t count, char *line)
{
	uint64_t guid, number;

	if (!pm_parse_number(pm_next_word(&line), &guid) ||
	    !pm_parse_number(pm_next_word(&line), &number))
		return;

	uint32_t page = index_of(pm_next_word(&line), pm_page_names, END_PAGES);
	uint32_t outcome = index_of(pm_next_word(&line), pm_outcome_names, PM_OUTCOMES);
	struct pm_register_reply reply = { .outcome = (uint8_t)outcome };

	for (size_t i = 0; i < PM_REPLY_SIZE && line[0] && line[1]; i++, line += 2)
		reply.data[i] = (uint8_t)strtoul((char[]){ line[0], line[1], '\0' }, NULL, 16);
	for (uint32_t i = 0; i < count && page < END_PAGES && outcome < PM_OUTCOMES; i++) {
		if (ends[i].view.node->guid != guid || ends[i].view.number != number)
			continue;
		ends[i].page[page] = reply;
		decode(&ends[i]);
	}
}

char *ask_manager_for_text(const struct source *source, const char *line, struct pm_error *error)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	struct pm_error cause = { "out of memory" };
	bool done = out && source_run(source, line, out, &cause);

	if (out && !fclose(out) && done)
		return text;
	*error = cause;
	free(text);
	return NULL;
}

bool ends_read(struct end *ends, uint32_t count, struct source source, const char *pattern,
	       struct pm_error *error)
{
	char command[PM_MAX_COMMAND - 1];

	if (strpbrk(pattern, "\r\n") || snprintf(command, sizeof(command), "read_registers %s",
						 pattern) >= (int)sizeof(command))
		return pm_fail(error, "the pattern does not fit in one line of a command");
	if (!source.timeout_ms)
		source.timeout_ms = TIMEOUT_MS;

	char *text = ask_manager_for_text(&source, command, error);
	bool done = text;

	for (char *rest = text; rest;)
		take_line(ends, count, strsep(&rest, "\n"));
	free(text);
	return done;
}

const char *why_unknown(const struct pm_register_reply *reply)
{
	static const char *const clauses[PM_OUTCOMES] = {
		[PM_NOT_ASKED] = "it was not asked",
		[PM_ANSWERED] = "the device does not say",
		[PM_REFUSED] = "the device refused",
		[PM_BAD_PARAMETER] = "the device refused this port or page",
		[PM_BUSY] = "the device stayed busy",
		[PM_IGNORED] = "the device did not answer, or wants a VS_Key",
		[PM_GARBLED] = "the reply made no sense",
		[PM_NOT_OFFERED] = "its firmware does not offer the registers",
		[PM_NOT_NVIDIA] = "the device is not NVIDIA's",
		[PM_UNREACHABLE] = "the device cannot be reached",
	};

	return clauses[reply->outcome];
}

void write_raw(FILE *out, uint32_t page, const struct pm_register_reply *reply)
{
	size_t size = PM_REPLY_SIZE;

	while (size && !reply->data[size - 1])
		size--;
	fprintf(out, "    %s page: %s", pm_page_names[page], pm_outcome_names[reply->outcome]);
	for (size_t i = 0; i < size || i % 4; i++) {
		if (i % BYTES_IN_A_LINE == 0)
			fprintf(out, "\n      %02zx:", PM_REPLY_AT + i);
		fprintf(out, "%s%02x", i % 4 ? "" : " ", reply->data[i]);
	}
	fputc('\n', out);
}
