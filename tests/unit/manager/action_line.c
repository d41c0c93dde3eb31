/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The lines that the console and the socket take for an action. */
#include "../suite.h"

#include "osmperfmgr/config/alert_kinds.h"

#include "../../../plugin/manager/action_line.h"

/* The outcome is the pattern, the seconds, the alert and the reason, or the start of the error. */
static const struct {
	const char *line, *outcome;
} cases[] = {
	{ "leaf1:3 --for 2h", "leaf1:3|7200|all|" },
	{ "node07 mlx5_0:1 --for=ever --reason new cable, due Friday",
	  "node07 mlx5_0:1|0|all|new cable, due Friday" },
	{ "a--b --reason x -- y --alert degraded_link --for 90 s", "a--b|90|degraded_link|x -- y" },
	{ "\"--for \\\"x\\\\\" --for '1d' --reason \"it's --alert\"",
	  "--for \"x\\|86400|all|it's --alert" },
	{ "a --for 1m --reason \x1b[2Jb", "a|60|all| [2Jb" },
	{ "--for 1h", "name a node or a port first" },
	{ "\"\" --for 1h", "name a node or a port first" },
	{ "a", "a silence needs --for" },
	{ "a --for 2", "--for takes a time such as 30m" },
	{ "a --for 0s", "--for takes a time such as 30m" },
	{ "a --for 3651d", "--for takes a time such as 30m" },
	{ "a --for", "--for takes a time such as 30m" },
	{ "a --for 1h --until 2h", "unexpected \"--until\"" },
	{ "a --for 1h --alert flaps", "there is no alert \"flaps\"" },
	{ "a --for 1h --alert manager_problem", "manager_problem is of no node or cable" },
	{ "a --for 1h --reason \"b", "a quote is not closed" },
	{ "\"a\" b --for 1h", "unexpected \"b --for 1h\"" },
};

START_TEST(a_line_is_understood_or_its_fault_is_named)
{
	struct pm_short_text line = pm_short_text("%s", cases[_i].line), outcome;
	struct pm_action_line parsed;
	struct pm_error error;

	if (pm_action_line_parse(&parsed, line.text, PM_BIT(PM_ACTION_OPTIONS) - 1, &error))
		outcome =
			pm_short_text("%s|%" PRIu64 "|%s|%s", parsed.pattern, parsed.for_ms / 1000,
				      parsed.silence.alert == PM_EVERY_ALERT ?
					      "all" :
					      pm_alert_name(parsed.silence.alert),
				      parsed.silence.reason);
	else
		outcome = pm_short_text("%.*s", (int)strlen(cases[_i].outcome), error.text);
	ck_assert_str_eq(outcome.text, cases[_i].outcome);
}
END_TEST

void add_line_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_line_is_understood_or_its_fault_is_named, 0,
			    PM_ARRAY_SIZE(cases));
}
