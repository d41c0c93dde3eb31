/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "comparison.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/db/ledger.h"
#include "osmperfmgr/signal/measure_ber.h"

/* The two readings are seconds apart, and the tools round. */
#define DEGREES_APART 3
#define DB_APART 1

/* Below this a lane is dark, however a tool shows that. */
#define DARK_DBM (-30)

/* Our FEC counters may be half an hour old, and the rate may have been ten times as high. */
#define FEC_SLACK_S (10 * 1800)
#define FEC_SLACK_COUNTS 1000

/* So many letters in a row are taken for a text. */
#define SHORTEST_TEXT 3

static void note(struct comparison *with, enum kind kind, bool agrees, const char *what,
		 const char *ours, const char *theirs)
{
	(agrees ? with->agree : with->differ)[kind]++;
	fprintf(with->details, "    %-7s %s: ours %s, %s %s\n", agrees ? "same" : "DIFFERS", what,
		*ours ? ours : "unknown", with->tool, theirs);
}

static bool number_in(const struct tool_output *output, const char *key, uint64_t *number)
{
	return key && pm_parse_number(tool_value(output, key).text, number);
}

static void note_count(struct comparison *with, enum kind kind, const char *what, uint64_t ours,
		       uint64_t least, uint64_t most)
{
	/* Zeros on both sides would agree whatever the layout. */
	if (ours || most)
		note(with, kind, ours >= least && ours <= most, what,
		     pm_short_text("%" PRIu64, ours).text,
		     least == most ? pm_short_text("%" PRIu64, most).text :
				     pm_short_text("%" PRIu64 " to %" PRIu64, least, most).text);
}

void compare_counters(struct comparison *with, const struct pm_db *db, const struct pm_node *node,
		      const struct pm_port *port, const struct counter_outputs *before,
		      const struct counter_outputs *after)
{
	pm_set known = pm_port_stale(db, node, port) ? 0 : pm_port_known(db, node, port);

	PM_FOR_EACH_BIT(id, known & (PM_ERROR_SET | PM_DATA_SET)) {
		bool of_data = PM_BIT(id) & PM_DATA_SET;
		bool wide = port->flags & (of_data ? PM_PORT_WIDE_DATA : PM_PORT_WIDE_ERRORS);
		const char *key = pm_counters[id].iba;
		uint64_t least, most;

		/* One that fell was cleared meanwhile, and tells nothing. */
		if (number_in(wide ? &before->wide : &before->narrow, key, &least) &&
		    number_in(wide ? &after->wide : &after->narrow, key, &most) && least <= most)
			note_count(with, of_data ? KIND_TRAFFIC : KIND_ERRORS, key,
				   pm_port_baseline(port, id), least, most);
	}
}

void compare_fec(struct comparison *with, const struct pm_db *db, const struct pm_port *port,
		 const struct tool_output *output)
{
	static const char *const keys[PM_FEC_COUNTERS] = { "PortFECCorrectableBlockCtr",
							   "PortFECUncorrectableBlockCtr",
							   "PortFECCorrectedSymbolCtr" };
	const struct pm_fec *fec = pm_fec_find(db, port);

	for (uint32_t i = 0; fec && fec->read && i < PM_FEC_COUNTERS; i++) {
		uint64_t slack = FEC_SLACK_COUNTS +
				 (uint64_t)(FEC_SLACK_S * pm_fec_counts_per_second(fec, port));
		uint64_t theirs;

		if (number_in(output, keys[i], &theirs))
			note_count(with, KIND_FEC, keys[i], fec->baseline[i],
				   theirs - PM_MIN(theirs, slack), theirs);
	}
}

/* A module's texts are not shown: where they differ, any of them may hold the serial number. */
static void compare_text(struct comparison *with, enum kind kind, const struct tool_output *output,
			 const char *key, const char *ours)
{
	struct pm_short_text theirs = tool_value(output, key);
	bool agrees = !strcmp(ours, theirs.text);

	if (*theirs.text && kind == KIND_IDENTITY)
		note(with, kind, agrees, key, pm_short_text("%zu letters", strlen(ours)).text,
		     pm_short_text("%zu", strlen(theirs.text)).text);
	else if (*theirs.text)
		note(with, kind, agrees, key, ours, theirs.text);
}

/* The tool prints its figures and then the two limits, which are equal where it knows none. */
static void compare_figures(struct comparison *with, enum kind kind,
			    const struct tool_output *output, const char *key,
			    const int16_t *figures, uint32_t count, struct pm_limits limits)
{
	struct pm_short_text value = tool_value(output, key), shown = { "" };
	double theirs[2 * PM_MODULE_LANES + 2];
	uint32_t found = tool_figures(value.text, theirs, PM_ARRAY_SIZE(theirs));
	bool agrees = true;

	if (found < 3 || theirs[found - 2] == theirs[found - 1])
		return;
	count = PM_MIN(count, found - 2);
	for (uint32_t i = 0; i < count + 2; i++) {
		const int16_t *figure = i < count  ? &figures[i] :
					i == count ? &limits.low :
						     &limits.high;
		double ours = pm_figure_value(*figure),
		       other = theirs[i < count ? i : found - 2 + i - count];

		agrees &= fabs(ours - other) <= (kind == KIND_POWER ? DB_APART : DEGREES_APART) ||
			  (kind == KIND_POWER && ours < DARK_DBM && other < DARK_DBM);
		pm_append(shown.text, sizeof(shown.text), "%s%g%s",
			  i == count ? " [" :
			  i > count  ? ".." :
			  i	     ? "," :
				       "",
			  ours, i > count ? "]" : "");
	}
	note(with, kind, agrees, key, *figures == PM_NO_FIGURE ? "" : shown.text, value.text);
}

void compare_registers(struct comparison *with, const struct end *end,
		       const struct tool_output *output)
{
	static const char *const since_its_clear[] = { "Time Since Last Clear [Min]",
						       "Raw Physical BER",
						       "Effective Physical Errors",
						       "Effective Physical BER", "Symbol Errors" };
	const struct pm_module *module = &end->module;
	bool has_advice = end->page[PM_PAGE_ADVICE].outcome == PM_ANSWERED;

	compare_text(with, KIND_FIRMWARE, output, "Firmware Version", end->device.firmware);
	compare_text(with, KIND_IDENTITY, output, "Vendor Name", module->vendor);
	compare_text(with, KIND_IDENTITY, output, "Vendor Part Number", module->part);
	compare_text(with, KIND_IDENTITY, output, "Vendor Serial Number", module->serial);
	compare_figures(with, KIND_TEMPERATURE, output, "Temperature [C]", &module->heat.now, 1,
			module->heat.limits);
	compare_figures(with, KIND_POWER, output, "Rx Power Current [dBm]", module->rx.lane,
			end->lanes, module->rx.limits);
	compare_figures(with, KIND_POWER, output, "Tx Power Current [dBm]", module->tx.lane,
			end->lanes, module->tx.limits);
	compare_text(with, KIND_ADVICE, output, "Status Opcode",
		     has_advice ? pm_short_text("%u", end->advice.code).text : "");
	/* These cover another time than ours, so a person has to judge them. */
	for (size_t i = 0; i < PM_ARRAY_SIZE(since_its_clear); i++)
		if (*tool_value(output, since_its_clear[i]).text)
			fprintf(with->details, "    noted   %s: %s %s\n", since_its_clear[i],
				with->tool, tool_value(output, since_its_clear[i]).text);
}

void blank_identity(struct pm_register_reply *reply, uint32_t page)
{
	enum { BASE_MAC = 0x10, SERIAL = 0x48 };
	uint8_t *data = reply->data;

	if (page == PM_PAGE_DEVICE)
		memset(data + BASE_MAC, 0, 8);
	if (page != PM_PAGE_MODULE && reply->outcome != PM_GARBLED)
		return;
	for (size_t at = 0, end; at < PM_REPLY_SIZE; at = end + 1) {
		for (end = at; end < PM_REPLY_SIZE && data[end] > ' ' && data[end] <= '~'; end++)
			;
		for (size_t i = at; i < end; i++)
			if (end - at >= SHORTEST_TEXT || i - SERIAL < 16)
				data[i] = 'X';
	}
}
