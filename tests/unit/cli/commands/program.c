/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The program itself, on saved states. */
#include "suite.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "osmperfmgr/health/figures.h"
#include "osmperfmgr/report/fit.h"
#include "osmperfmgr/state/snapshot.h"

static char output[1 << 16], complaint[1024];

static void save(const char *path)
{
	FILE *out = fopen(path, "w");

	pm_figures(fabric, fabric->stat);
	ck_assert(out && pm_snapshot_write(out, fabric) && !fclose(out));
}

static void slurp(char *text, size_t size, const char *path)
{
	FILE *in = fopen(path, "r");

	ck_assert_ptr_nonnull(in);
	text[fread(text, 1, size - 1, in)] = '\0';
	fclose(in);
}

static int run_into(const char *path, const char *line)
{
	struct pm_short_text words = pm_short_text("%s", line);
	char *argv[16] = { OSMPERF_PROGRAM }, *rest = words.text;
	posix_spawn_file_actions_t files;
	int status;
	pid_t child;

	for (int argc = 1; *rest; argc++)
		argv[argc] = pm_next_word(&rest);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_addopen(&files, 1, path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	posix_spawn_file_actions_addopen(&files, 2, "stderr", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	ck_assert_int_eq(posix_spawn(&child, argv[0], &files, NULL, argv, environ), 0);
	posix_spawn_file_actions_destroy(&files);
	ck_assert_int_eq(waitpid(child, &status, 0), child);
	ck_assert(WIFEXITED(status));
	slurp(complaint, sizeof(complaint), "stderr");
	return WEXITSTATUS(status);
}

/* The fabric is in the file "s". */
static const char *run(int status, const char *line)
{
	int actual;

	save("s");
	actual = run_into("stdout", line);
	slurp(output, sizeof(output), "stdout");
	ck_assert_msg(actual == status, "%s: exit %d\n%s%.1000s", line, actual, complaint, output);
	return output;
}

static const struct {
	const char *line;
	int status;
	const char *complaint;
} mistakes[] = {
	{ "", 2, "no command given" },
	{ "link", 2, "unknown command \"link\"" },
	{ "links --fast", 2, "unknown option --fast" },
	{ "-xyz links", 2, "unknown option -xyz" },
	{ "links --limit", 2, "--limit needs a value" },
	{ "links --limit -1", 2, "--limit takes a whole number, not \"-1\"" },
	{ "links --sort=speed", 2, "cannot sort by \"speed\"" },
	{ "links --format mach", 2, "use one of table, json, csv, dot" },
	{ "links leaf1 leaf2", 2, "unexpected \"leaf2\" after links" },
	{ "links --file s leaf9", 1, "leaf9" },
	{ "ports --format dot", 2, "dot" },
	{ "ports --limit 1", 2, "ports does not take --limit" },
	{ "top --interval 0", 2, "--interval takes a time" },
	{ "clear --file s", 2, "clear does not take --file" },
	{ "status --file s --socket s", 2, "not both" },
	{ "diff s", 2, "diff needs BEFORE AFTER" },
	{ "check --fast", 3, "unknown option --fast" },
	{ "links", 1, "no manager is running" },
	{ "links --socket none", 1, "cannot reach a manager at none: No such file" },
	{ "links --file none", 1, "cannot open none: No such file" },
	{ "links --file stderr", 1, "osmperf: stderr: " },
	{ "ports --file s leaf9", 1, "leaf9" },
	{ "ports --file s leaf1 --format mach", 1, "covers the whole fabric" },
	{ "--max-age 1m export", 2, "--max-age needs --file" },
	{ "export --max-age soon --file s", 2, "\"soon\" is not a time" },
	{ "export --fast", 2, "unknown option --fast; try \"osmperf export --help\"" },
	{ "export --listen 9315", 2, "\"9315\" is not ADDR:PORT" },
	{ "top --file s", 1, "needs a terminal" },
};

START_TEST(a_mistake_is_named)
{
	ck_assert_str_eq(run(mistakes[_i].status, mistakes[_i].line), "");
	assert_has(complaint, mistakes[_i].complaint);
}
END_TEST

static const char *const reports[] = {
	"--help",	    "links --help",   "ports --help",	"export --help",
	"export --version", "--file s links", "--file s ports", "--file s ports --details",
	"--file s status",  "diff before s",
};

/* Every column at its widest, and every note. */
static void make_unwieldy(void)
{
	struct tree tree = SMALL_TREE;
	struct pm_port *port;

	tree.host1_name =
		"\u65e5\u672c\u8a9e a name that is as long as a description may be, HCA-1";
	fixture_advance(fabric, tree);
	save("before");
	port = fixture_port(fabric, tree.host1_name, 1);
	PM_FOR_EACH_BIT(id, PM_TOTAL_SET)
		fixture_add(port, (uint8_t)id, UINT64_C(1) << 59);
	fixture_add_recent(fabric, port, PM_LINK_DOWNED, UINT64_C(1) << 59);
	ck_assert(pm_cells_set(&port->cells, PM_CELL_LOWER_BOUND, 0, PM_TOTAL_SET));
	port->rate[PM_RATE_XMIT] = port->rate[PM_RATE_RCV] = port->rate[PM_RATE_WAIT] = 3e9f;
	fixture_set_link(fabric, port, 12, PM_FDR10);
}

START_TEST(output_fits_80_columns_with_no_colour)
{
	setenv("COLUMNS", "80", 1);
	make_unwieldy();
	ck_assert_str_ne(run(0, reports[_i]), "");
	assert_lacks(output, "\033");
	for (char *rest = output, *line; (line = strsep(&rest, "\n"));)
		ck_assert_msg(pm_text_width(line) <= 80, "too wide: %s", line);
}
END_TEST

START_TEST(a_pipe_gets_the_longest_names_whole_and_in_line)
{
	char name[PM_NAME_MAX + 1] = "", row[2 * PM_NAME_MAX];
	struct tree tree = SMALL_TREE;

	tree.host1_name = memset(name, 'n', (size_t)_i);
	fixture_advance(fabric, tree);
	save("s");
	run(0, "--file s links");
	snprintf(row, sizeof(row), " %s:1 4x", name);
	assert_has(output, row);
	snprintf(row, sizeof(row), " %-*s 4x", _i + 2, "host2:1");
	assert_has(output, row);
}
END_TEST

START_TEST(a_wide_character_takes_two_columns_wherever_it_stands)
{
	struct pm_short_text name =
		pm_short_text("%.*s\u65e5 ~", _i + 4, "~ nnnnnnnnnnnnnnnnnnnnnn");
	struct tree tree = SMALL_TREE;

	tree.host1_name = name.text;
	fixture_advance(fabric, tree);
	run(0, "--file s links");
	assert_has(output, pm_short_text(" %s:1 4x", name.text).text);
	assert_has(output, pm_short_text(" %-*s 4x", _i + 10, "host2:1").text);
}
END_TEST

START_TEST(a_long_table_has_each_row_once_and_in_line)
{
	enum { LEAVES = 100, HOSTS = 40 };
	const char *command = _i ? "--file s ports" : "--file s links";
	uint32_t rows_of_host[LEAVES * HOSTS + 1] = { 0 };
	ptrdiff_t link_at = 0;
	char line[256];

	fixture_advance(fabric, (struct tree){ .leaves = LEAVES, .spines = 1, .hosts = HOSTS });
	run(0, command);

	FILE *in = fopen("stdout", "r");

	while (fgets(line, sizeof(line), in)) {
		const char *host = strstr(line, "host"), *link = strstr(line, "4x EDR");

		if (!host || !link)
			continue;
		rows_of_host[strtoul(host + strlen("host"), NULL, 10)]++;
		link_at = link_at ? link_at : link - line;
		ck_assert_int_eq(link - line, link_at);
	}
	fclose(in);
	for (uint32_t host = 1; host <= LEAVES * HOSTS; host++)
		ck_assert_uint_eq(rows_of_host[host], _i ? 2 : 1);
	ck_assert_int_eq(run_into("/dev/full", command), 1);
	assert_has(complaint, "cannot write the output: No space left on device");
}
END_TEST

START_TEST(a_failed_write_is_an_error)
{
	save("before");
	save("s");
	ck_assert_int_eq(run_into("/dev/full", reports[_i]), 1);
	assert_has(complaint, "cannot write the output: No space left on device");
}
END_TEST

START_TEST(both_ends_of_a_bad_cable_are_named_in_full)
{
	struct tree tree = SMALL_TREE;

	setenv("COLUMNS", "80", 1);
	tree.host1_name = "a-host-whose-name-differs-only-at-its-very-end-17 HCA-1";
	fixture_advance(fabric, tree);
	fixture_add_recent(fabric, fixture_port(fabric, "leaf1", 1), PM_SYMBOL_ERR, 1);
	run(0, "--file s links --limit 1");
	assert_has(output, " a-host-who~-its-very-end-17 HCA-1:1 4x EDR");
	assert_has(output, "-very-end-17 HCA-1:1 (lid 3): no errors\n");
}
END_TEST

START_TEST(options_go_before_or_after_the_command)
{
	char *first = strdup(run(0, "--limit 2 --format=csv --file s links"));

	ck_assert_str_eq(run(0, "links --file s --format csv --limit=2"), first);
	free(first);
}
END_TEST

START_TEST(ports_shows_rates_and_the_reasons_for_errors)
{
	struct pm_port *port = fixture_port(fabric, "leaf1", 2);

	fixture_add_recent(fabric, port, PM_RCV_ERR, 9);
	ck_assert(pm_cells_set(&port->cells, PM_CELL_DETAIL, 0, 7));
	port->rate[PM_RATE_XMIT] = 1.25e9f;
	run(0, "--file s ports leaf1");
	assert_has(output, "\nleaf1:2 host2:1  active 4x EDR 5.00GB   0B  40%      9  0s\n"
			   "  leaf1:2 (lid 2): rcv_err 9 (9 recent), ");
	assert_has(output, pm_short_text("%s 7\n", pm_counters[PM_RCV_LOCAL_PHYSICAL].name).text);
	assert_lacks(output, "leaf2");
	assert_has(run(0, "--file s ports leaf1:2"), "capacity 12.5GB/s");
}
END_TEST

START_TEST(check_is_ok_only_on_fresh_evidence)
{
	ck_assert_str_eq(run(3, "check --file s"),
			 "UNKNOWN - the saved state is old; 0 alerts, 0 of 12 ports stale"
			 " | alerts=0 stale_ports=0\n");
	fabric->stat[PM_STAT_TAKEN_MS] = (uint64_t)time(NULL) * 1000;
	fixture_advance(fabric, SMALL_TREE);
	assert_has(run(0, "check --file s"), "OK - 0 alerts");
	ck_assert_int_eq(run_into("/dev/full", "check --file s"), 3);
	fabric->stat[PM_STAT_ENABLED] = 0;
	assert_has(run(3, "check --file s"), "UNKNOWN - the manager is disabled");
	fabric->stat[PM_STAT_ENABLED] = 1;
	fabric->ports[0].flags |= PM_PORT_MISSED;
	assert_has(run(1, "check --file s"), "WARNING - 0 alerts, 1 of 12 ports stale");
	for (uint32_t i = 0; i < fabric->port_count; i++)
		fabric->ports[i].flags |= PM_PORT_MISSED;
	ck_assert_str_eq(run(3, "check --file s --format json"), "[]\n");
	assert_has(complaint, "no port has fresh counters");
	assert_has(run(3, "check"), "UNKNOWN - no manager is running");
}
END_TEST

START_TEST(check_grades_alerts)
{
	struct tree tree = SMALL_TREE;

	tree.host1_name = "a|b=1";
	fabric->stat[PM_STAT_TAKEN_MS] = (uint64_t)time(NULL) * 1000;
	fixture_advance(fabric, tree);
	fixture_set_link(fabric, fixture_port(fabric, "leaf1", 1), 1, PM_EDR);
	fixture_review(fabric);
	assert_has(run(1, "check --file s"), "WARNING - 1 alert,");
	assert_has(output, "a/b=1");
	fixture_add_recent(fabric, fixture_port(fabric, "host4", 1), PM_SYMBOL_ERR, 5000);
	fixture_review(fabric);
	assert_has(run(2, "check --file s"), "| alerts=2 stale_ports=0\nCRITICAL: ");
	assert_has(run(2, "check --file s --format csv"), "\nsymbol_err_cnt,critical,host4,");
}
END_TEST

START_TEST(an_alert_outlasts_a_node_that_has_left)
{
	struct tree tree = SMALL_TREE;

	fabric->stat[PM_STAT_TAKEN_MS] = (uint64_t)time(NULL) * 1000;
	fixture_add_recent(fabric, fixture_port(fabric, "host4", 1), PM_SYMBOL_ERR, 5000);
	tree.missing_host = 4;
	fixture_advance(fabric, tree);
	fixture_review(fabric);
	assert_has(run(0, "status --file s --format json"), "\"alerts\":1,");
	assert_has(run(2, "check --file s"), "| alerts=1 ");
}
END_TEST

START_TEST(a_saved_status_says_whether_it_was_sweeping)
{
	assert_has(run(0, "status --file s"), " : Enabled\nsweep time ");
	fabric->stat[PM_STAT_ENABLED] = 0;
	assert_has(run(0, "status --file s"), " : Disabled\n");
}
END_TEST

START_TEST(a_format_is_the_same_in_capitals)
{
	char *first = strdup(run(0, "ports --file s leaf1 --format json"));

	ck_assert_str_eq(run(0, "ports --file s leaf1 --format JSON"), first);
	free(first);
}
END_TEST

START_TEST(diff_refuses_the_wrong_order)
{
	save("before");
	fixture_advance(fabric, SMALL_TREE);
	assert_has(run(0, "diff before s"), "0 ports changed");
	run(1, "diff s before");
	assert_has(complaint, "s is newer than before");
}
END_TEST

START_TEST(a_large_drawing_has_only_the_hosts_that_matter)
{
	fixture_advance(fabric, (struct tree){ .leaves = 10, .spines = 2, .hosts = 10 });
	fixture_add_recent(fabric, fixture_port(fabric, "host77", 1), PM_SYMBOL_ERR, 120);
	assert_has(run(0, "links --file s --format dot"), "#1  leaf8:7 to host77:1, errors: 120");
	assert_has(output, "label=\"leaf3\\n10 hosts\"");
	assert_has(output, "label=\"host77\"");
	assert_lacks(output, "host78");
}
END_TEST

void add_program_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_mistake_is_named, 0, PM_ARRAY_SIZE(mistakes));
	tcase_add_loop_test(tests, output_fits_80_columns_with_no_colour, 0,
			    PM_ARRAY_SIZE(reports));
	tcase_add_loop_test(tests, a_pipe_gets_the_longest_names_whole_and_in_line, PM_NAME_MAX - 3,
			    PM_NAME_MAX + 1);
	tcase_add_loop_test(tests, a_wide_character_takes_two_columns_wherever_it_stands, 0, 2);
	tcase_add_loop_test(tests, a_long_table_has_each_row_once_and_in_line, 0, 2);
	tcase_add_loop_test(tests, a_failed_write_is_an_error, 0, PM_ARRAY_SIZE(reports));
	tcase_add_test(tests, both_ends_of_a_bad_cable_are_named_in_full);
	tcase_add_test(tests, options_go_before_or_after_the_command);
	tcase_add_test(tests, ports_shows_rates_and_the_reasons_for_errors);
	tcase_add_test(tests, check_is_ok_only_on_fresh_evidence);
	tcase_add_test(tests, check_grades_alerts);
	tcase_add_test(tests, an_alert_outlasts_a_node_that_has_left);
	tcase_add_test(tests, a_saved_status_says_whether_it_was_sweeping);
	tcase_add_test(tests, a_format_is_the_same_in_capitals);
	tcase_add_test(tests, diff_refuses_the_wrong_order);
	tcase_add_test(tests, a_large_drawing_has_only_the_hosts_that_matter);
}
