/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf selftest": reads a few ports with us and with the standard tools. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/db/fec.h"
#include "osmperfmgr/fabric/panel.h"
#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/report/ber_text.h"

#include "../../common/clock.h"
#include "comparison.h"

#define MOST_ENDS 4

/* From the start. Whatever is slow, the whole stays under a minute. */
#define REGISTERS_MS 30000
#define COUNTERS_MS 52000
#define SWEEP_MS 12000

#define EXIT_NOTHING_COMPARED 3

enum { PERFQUERY, MSTLINK, MLXLINK, TOOLS };

struct selftest {
	struct source source;
	int64_t began_ms;
	struct pm_db *db;
	struct pm_short_text device, local_port; /* the manager's, so that tools reach its subnet */
	struct pm_error no_registers, no_sweep;	 /* why, or "" */
	struct comparison with[TOOLS];
	uint32_t count;
	struct end ends[MOST_ENDS];
	struct text_buffer details[MOST_ENDS];
	struct counter_outputs before[MOST_ENDS], after;
};

static struct source source_until(const struct selftest *test, int64_t ms)
{
	struct source source = test->source;

	source.timeout_ms = (uint64_t)PM_MAX(test->began_ms + ms - monotonic_ms(), 1);
	return source;
}

/* Of the cables to a switch, or else to a host: that with the most errors, since zeros prove
 * little. */
static void choose_cable(struct selftest *test, const uint8_t *chosen, bool to_switch)
{
	const struct pm_db *db = test->db;
	struct pm_port_view view, best = pm_unknown_port;

	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			if (!pm_is_chosen_end(db, node, port, chosen) ||
			    !pm_port_far_end(db, port) || port->link.state != PM_LINK_ACTIVE ||
			    !pm_node_listed(db, node) ||
			    (node->type == PM_NODE_SWITCH &&
			     db->nodes[port->peer].type == PM_NODE_SWITCH) != to_switch)
				continue;
			pm_port_view(&view, db, node, port);
			if (pm_port_errors(&view) >= pm_port_errors(&best))
				best = view;
		}
	}
	if (!best.db)
		return;
	end_init(&test->ends[test->count++], db, best.node, best.port);
	end_init(&test->ends[test->count++], db, best.peer_node, pm_port_far_end(db, best.port));
}

static bool prepare(struct selftest *test, const char *pattern, struct pm_error *error)
{
	char *local = ask_manager_for_text(&test->source, "local_port", error), *rest = local;

	if (!local)
		return false;
	test->device = pm_short_text("%s", pm_next_word(&rest));
	test->local_port = pm_short_text("%s", pm_next_word(&rest));
	free(local);
	test->db = source_load(&test->source, error);

	uint8_t *chosen = test->db ? pm_choose(test->db, pattern, error) : NULL;

	if (!chosen)
		return false;
	choose_cable(test, chosen, true);
	choose_cable(test, chosen, false);
	free(chosen);
	for (struct text_buffer *each = test->details; each != test->details + test->count; each++)
		if (!(each->stream = open_memstream(&each->text, &each->size)))
			return pm_fail(error, "out of memory");
	return test->count || pm_fail(error, "no cable is up there");
}

static void run_tool(struct selftest *test, uint32_t tool, struct tool_output *output,
		     const char *const *words)
{
	struct comparison *with = &test->with[tool];
	enum tool_outcome outcome = tool_run(
		output, words, test->began_ms + (tool == PERFQUERY ? COUNTERS_MS : REGISTERS_MS));

	if (!with->tried || outcome == TOOL_RAN)
		with->outcome = outcome;
	with->tried = true;
}

/* The tools name a switch's port by its label, and an adapter's by its LID alone. */
static void check_registers(struct selftest *test, uint32_t index)
{
	const struct end *end = &test->ends[index];
	const struct pm_port_view *view = &end->view;
	struct pm_label_text label = pm_port_label(view->node, view->number);
	struct pm_short_text port =
		*label.text ? pm_short_text("%s", label.text) : pm_short_text("%u", view->number);
	struct pm_short_text device = pm_short_text("lid-%u,%s,%s", view->port->lid,
						    test->device.text, test->local_port.text);
	uint8_t outcome = end->page[PM_PAGE_DEVICE].outcome;

	if (outcome == PM_NOT_ASKED || outcome == PM_NOT_NVIDIA || outcome == PM_UNREACHABLE)
		return;
	for (uint32_t tool = MSTLINK; tool <= MLXLINK; tool++) {
		run_tool(test, tool, &test->after.wide,
			 (const char *[]){ test->with[tool].tool, "-d", device.text, "-m", "-c",
					   view->node->type == PM_NODE_SWITCH ? "-p" : NULL,
					   port.text, NULL });
		test->with[tool].details = test->details[index].stream;
		compare_registers(&test->with[tool], end, &test->after.wide);
	}
}

static void check_all_registers(struct selftest *test)
{
	for (uint32_t i = 0; i < test->count; i += 2) {
		const struct pm_port_view *view = &test->ends[i].view;
		struct pm_short_text pattern =
			pm_short_text("0x%016" PRIx64 ":%u", view->node->guid, view->number);

		if (!ends_read(&test->ends[i], 2, source_until(test, REGISTERS_MS), pattern.text,
			       &test->no_registers))
			return;
		check_registers(test, i);
		check_registers(test, i + 1);
	}
}

static void perfquery(struct selftest *test, struct tool_output *output, const struct end *end,
		      const char *option)
{
	run_tool(test, PERFQUERY, output,
		 (const char *[]){ "perfquery", "-C", test->device.text, "-P",
				   test->local_port.text,
				   pm_short_text("%u", end->view.port->lid).text,
				   pm_short_text("%u", end->view.number).text, option, NULL });
}

static void query_counters(struct selftest *test, struct counter_outputs *outputs,
			   const struct end *end)
{
	perfquery(test, &outputs->narrow, end, NULL);
	perfquery(test, &outputs->wide, end, "--extended");
}

static struct pm_db *load_after_sweep(struct selftest *test)
{
	struct source source =
		source_until(test, PM_MIN(monotonic_ms() - test->began_ms + SWEEP_MS, COUNTERS_MS));
	char *answer = ask_manager_for_text(&source, "sweep wait", &test->no_sweep);

	if (!answer)
		return NULL;
	free(answer);
	source = source_until(test, COUNTERS_MS);
	return source_load(&source, &test->no_sweep);
}

static void check_all_counters(struct selftest *test)
{
	struct comparison *with = &test->with[PERFQUERY];

	for (uint32_t i = 0; i < test->count; i++)
		query_counters(test, &test->before[i], &test->ends[i]);

	struct pm_db *db = with->outcome == TOOL_RAN ? load_after_sweep(test) : NULL;

	for (uint32_t i = 0; db && i < test->count; i++) {
		const struct end *end = &test->ends[i];
		const struct pm_port *port =
			pm_port_in(db, test->db, end->view.node, end->view.port);

		if (!port || port->lid != end->view.port->lid)
			continue;
		with->details = test->details[i].stream;
		query_counters(test, &test->after, end);
		compare_counters(with, db, pm_db_find(db, end->view.node->guid), port,
				 &test->before[i], &test->after);
		if (!pm_fec_known(db, port))
			continue;
		perfquery(test, &test->after.wide, end, "--extended_speeds");
		compare_fec(with, db, port, &test->after.wide);
	}
	pm_db_destroy(db);
}

static const char *why_not_compared(const struct selftest *test, const struct comparison *with)
{
	if (!with->tried)
		return *test->no_registers.text ? "our registers were not read" :
						  "none of these ports is NVIDIA's";
	if (with->outcome != TOOL_RAN)
		return with->outcome == TOOL_MISSING ? "it is not in PATH" : "it failed";
	return with == &test->with[PERFQUERY] && *test->no_sweep.text ?
		       "we could not sweep" :
		       "there is nothing but zeros or unknowns";
}

/* Returns the exit status. */
static int write_verdicts(FILE *out, const struct selftest *test)
{
	static const char *const kinds[KINDS] = { "error counters",  "traffic counters",
						  "FEC counters",    "firmware",
						  "module identity", "temperature",
						  "optical power",   "advice" };
	uint32_t agree = 0, differ = 0;

	for (uint32_t tool = 0; tool < TOOLS; tool++) {
		const struct comparison *with = &test->with[tool];

		if (with->outcome != TOOL_RAN)
			fprintf(out, "%s: not compared, since %s\n", with->tool,
				why_not_compared(test, with));
		for (uint32_t kind = 0; with->outcome == TOOL_RAN && kind < KINDS; kind++) {
			uint32_t all = with->agree[kind] + with->differ[kind];

			if ((kind < KIND_FIRMWARE) != (tool == PERFQUERY))
				continue;
			fprintf(out, "%s, %s: ", with->tool, kinds[kind]);
			if (with->differ[kind])
				fprintf(out, "DIFFER in %u of %u readings\n", with->differ[kind],
					all);
			else if (all)
				fprintf(out, "agree in %u reading%s\n", all, all == 1 ? "" : "s");
			else
				fprintf(out, "not compared, since %s\n",
					why_not_compared(test, with));
			agree += with->agree[kind];
			differ += with->differ[kind];
		}
	}
	fputs("why a link went down: not compared, since none of these tools shows it\n", out);
	return differ ? EXIT_FAILURE : agree ? EXIT_SUCCESS : EXIT_NOTHING_COMPARED;
}

static void write_port(FILE *out, struct selftest *test, uint32_t index)
{
	struct end *end = &test->ends[index];
	const struct pm_port_view *view = &end->view;

	fprintf(out, "\nPort %c: number %u of a %s, %s, %s\n", 'A' + index, view->number,
		view->node->type == PM_NODE_SWITCH ? "switch" : "host",
		*end->device.model ? end->device.model : "model unknown",
		pm_human_link(&view->port->link).text);
	if (view->known & PM_FEC_SET)
		fprintf(out, "    noted   ours: raw BER %s, %" PRIu64 " uncorrectable blocks\n",
			pm_human_ber(view).text, view->total[PM_FEC_UNCORRECTABLE]);
	if (!fflush(test->details[index].stream))
		fputs(test->details[index].text, out);
	for (uint32_t page = 0; page < END_PAGES; page++) {
		blank_identity(&end->page[page], page);
		if (end->page[page].outcome)
			write_raw(out, page, &end->page[page]);
	}
}

static int run_selftest(const struct request *request, struct pm_error *error)
{
	struct selftest *test = calloc(1, sizeof(*test));
	int status = EXIT_NOTHING_COMPARED;

	if (!test) {
		pm_fail(error, "out of memory");
		return status;
	}
	test->source = request->source;
	test->began_ms = monotonic_ms();
	test->with[PERFQUERY].tool = "perfquery";
	test->with[MSTLINK].tool = "mstlink";
	test->with[MLXLINK].tool = "mlxlink";
	if (prepare(test, request->operand[0], error)) {
		check_all_registers(test);
		check_all_counters(test);
		puts("osmperf " PACKAGE_VERSION
		     " selftest. This report has no names, GUIDs or serial numbers.\n");
		status = write_verdicts(stdout, test);
		for (uint32_t i = 0; i < test->count; i++)
			write_port(stdout, test, i);
		/* These may name a path or a node, so they stay out of the report. */
		*error = *test->no_registers.text ? test->no_registers : test->no_sweep;
	}
	for (uint32_t i = 0; i < test->count && test->details[i].stream; i++) {
		fclose(test->details[i].stream);
		free(test->details[i].text);
	}
	pm_db_destroy(test->db);
	free(test);
	return status;
}

const struct command selftest_command = {
	.name = "selftest",
	.operands = "[PATTERN[:PORT]]",
	.summary = "compare our readings with perfquery's, mstlink's and mlxlink's",
	.more = "It reads up to four ports, asks for one sweep, and takes under a minute.\n"
		"The report on standard output has no names or serial numbers, and may be shared.\n"
		"It exits with 0 if all agree, 1 if any differ, and 3 if nothing was compared.\n",
	.run = run_selftest,
	.options = OPTIONS(&option_socket),
};
