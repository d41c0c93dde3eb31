/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/outbox.h"

#include <stdlib.h>
#include <string.h>

struct pm_held_reading {
	struct pm_reading reading;
	uint64_t growth[PM_COUNTERS];
	char name[65]; /* all that opensm's events carry */
};

static void hold_line(void *context, const char *line)
{
	struct pm_outbox *outbox = context;

	if (!outbox->lines)
		outbox->lines = open_memstream(&outbox->text, &outbox->text_size);
	if (outbox->lines)
		fwrite(line, strlen(line) + 1, 1, outbox->lines);
}

static void hold_reading(void *context, const struct pm_reading *reading)
{
	struct pm_outbox *outbox = context;

	if (outbox->reading_count == outbox->reading_room) {
		uint32_t room = outbox->reading_room * 2 + 64;
		struct pm_held_reading *more = reallocarray(outbox->readings, room, sizeof(*more));

		if (!more)
			return;
		outbox->readings = more;
		outbox->reading_room = room;
	}

	struct pm_held_reading *held = &outbox->readings[outbox->reading_count++];

	held->reading = *reading;
	memcpy(held->growth, reading->growth, sizeof(held->growth));
	snprintf(held->name, sizeof(held->name), "%s", reading->name);
}

void pm_outbox_init(struct pm_outbox *outbox, const struct pm_host *host)
{
	*outbox = (struct pm_outbox){ .observer = { .log = hold_line, .context = outbox },
				      .host = host };
	if (host->has_listeners(host->context))
		outbox->observer.reading = hold_reading;
}

void pm_outbox_flush(struct pm_outbox *outbox, bool deliver)
{
	const struct pm_host *host = outbox->host;

	for (uint32_t i = 0; deliver && i < outbox->reading_count; i++) {
		struct pm_held_reading *held = &outbox->readings[i];

		held->reading.growth = held->growth;
		held->reading.name = held->name;
		host->publish(host->context, &held->reading);
	}
	outbox->reading_count = 0;
	if (!outbox->lines)
		return;
	fclose(outbox->lines);
	for (size_t at = 0; deliver && outbox->text && at < outbox->text_size;
	     at += strlen(outbox->text + at) + 1)
		host->log(host->context, PM_LOG_ERROR, outbox->text + at);
	free(outbox->text);
	outbox->lines = NULL;
	outbox->text = NULL;
}

void pm_outbox_free(struct pm_outbox *outbox)
{
	pm_outbox_flush(outbox, false);
	free(outbox->readings);
}
