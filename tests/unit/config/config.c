/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "../suite.h"

#include "osmperfmgr/config/config.h"
#include "osmperfmgr/util/text.h"

static struct pm_error complaint;

static void complain(void *context, uint32_t line, const char *cause)
{
	(void)context;
	pm_fail(&complaint, "%u: %s", line, cause);
}

static bool parse(struct pm_config *config, const char *text, size_t size)
{
	FILE *in = fmemopen((char *)text, size, "r");

	pm_config_defaults(config);

	bool done = pm_config_read(config, in, complain, NULL);

	fclose(in);
	return done;
}

static void assert_same(const struct pm_config *a, struct pm_config *b)
{
	struct pm_config live = *a;

	ck_assert_uint_eq(pm_config_update(&live, a, b, stdout), 0);
}

static const char *const spellings[] = {
	"perfmgr TRUE\nstate_file /a b\nforget_after 2h\n",
	"perfmgr TRUE\r\nstate_file /a b\r\nforget_after 2h",
	"perfmgr TRUE\rstate_file /a b\rforget_after 2h\r",
	"\ufeffPerfMgr\ttrue  # on\n\n  STATE_FILE \"/a b\" # quoted\nforget_after '120 m'\n",
	"perfmgr TRUE\nstate_file /a\u00a0b\nforget_after 2h\n",
	"perfmgr = yes\nstate_file=/a b\nforget_after\u00a02H\u00a0\n",
};

START_TEST(any_spelling_gives_the_same)
{
	struct pm_config config, wanted;

	pm_config_defaults(&wanted);
	wanted.enabled = true;
	wanted.forget_ms = 7200000;
	memcpy(wanted.state_file, "/a b", 5);
	ck_assert_msg(parse(&config, spellings[_i], strlen(spellings[_i])), "%s", complaint.text);
	assert_same(&wanted, &config);
}
END_TEST

static const char *const mistakes[][2] = {
	{ "state_intervall 5s", "2: unknown key \"state_intervall\"" },
	{ "state_interval 5", "2: state_interval takes a time with a unit" },
	{ "perfmgr_sweep_time_s 0", "from 10ms to 365d, not \"0\"" },
	{ "max_outstanding_per_node 256", "from 1 to 255" },
	{ "hardware_clears nevr", "master, always, full or never" },
	{ "watch_interval 5", "auto, off, or a time with a unit from 10ms to 1d" },
	{ "watch_interval 1ms", "from 10ms to 1d" },
	{ "perfmgr_redir", "TRUE or FALSE" },
	{ "state_file \"/a", "the quote is not closed" },
	{ "state_file \u201c/a\u201d", "curly quotes" },
	{ "periodic_dump_format xml", "not \"xml\"" },
	{ "alert_raw_ber 1,5e-5", "a rate such as 1e-5, or off" },
	{ "alert_raw_ber nan", "a rate such as 1e-5, or off" },
	{ "alert_raw_ber 5", "a rate such as 1e-5, or off" },
	{ "fec_interval 10", "a time with a unit" },
	{ "alert_xmit_data 5", "unknown key" },
	{ "m_key 0x5ec2e7g", "2: m_key takes a number of 64 bits, such as 0x12ab" },
	{ "m_key:0x5ec2e7", "2: unknown key that begins with \"m_key\"" },
};

START_TEST(a_bad_line_is_named_and_changes_nothing)
{
	struct pm_config config, wanted;
	char text[200];

	snprintf(text, sizeof(text), "perfmgr TRUE\n%s\nmad_retries 1\n", mistakes[_i][0]);
	pm_config_defaults(&wanted);
	wanted.enabled = true;
	wanted.mad_retries = 1;
	ck_assert(!parse(&config, text, strlen(text)));
	ck_assert_msg(strstr(complaint.text, mistakes[_i][1]), "%s", complaint.text);
	assert_same(&wanted, &config);
}
END_TEST

START_TEST(a_rate_and_an_interval_can_be_off)
{
	static const char on[] = "alert_raw_ber 2.5E-7\nfec_interval 30s\n";
	static const char off[] = "alert_raw_ber OFF\nfec_interval off\n";
	struct pm_config config;

	ck_assert(parse(&config, on, strlen(on)));
	ck_assert(config.alert_raw_ber == 2.5e-7 && config.fec_interval_ms == 30000);
	ck_assert(parse(&config, off, strlen(off)));
	ck_assert(config.alert_raw_ber == 0 && config.fec_interval_ms == 0);
}
END_TEST

static const struct {
	const char *text;
	uint64_t ms;
} watch_intervals[] = {
	{ "watch_interval auto", 5000 },       { "perfmgr_sweep_time_s 30", 5000 },
	{ "perfmgr_sweep_time_s 1h", 100000 }, { "watch_interval 250ms", 250 },
	{ "watch_interval OFF", 0 },
};

START_TEST(the_watch_follows_the_period_unless_it_is_set)
{
	struct pm_config config;

	ck_assert(parse(&config, watch_intervals[_i].text, strlen(watch_intervals[_i].text)));
	ck_assert_uint_eq(pm_watch_interval_ms(&config), watch_intervals[_i].ms);
}
END_TEST

START_TEST(limits_are_refused_by_name)
{
	static char text[PM_CONFIG_MAX_BYTES + 1];
	struct pm_config config;

	memset(text, 'x', sizeof(text));
	ck_assert(!parse(&config, text, sizeof(text)));
	ck_assert_str_eq(complaint.text, "0: the file is larger than 1 MiB");
	ck_assert(!parse(&config, text, PM_CONFIG_MAX_LINE + 1));
	ck_assert_str_eq(complaint.text, "1: the line is longer than 4096 bytes");
	ck_assert(!parse(&config, "p\0e\0", 4));
	ck_assert_ptr_nonnull(strstr(complaint.text, "UTF-16"));
}
END_TEST

START_TEST(the_sample_is_the_table)
{
	size_t size;
	char *file = read_source_file("conf/osmperfmgr.conf", &size), *text = NULL;
	FILE *out = open_memstream(&text, &size);

	pm_config_write_sample(out);
	fclose(out);
	ck_assert_msg(!strcmp(file, text),
		      "conf/osmperfmgr.conf is out of date: run \"make sample\"");
	free(text);
	free(file);
}
END_TEST

START_TEST(the_sample_holds_the_defaults_and_the_manual_every_key)
{
	struct pm_config config, defaults;
	size_t size;
	char *manual = read_source_file("man/osmperfmgr.conf.5", &size);
	char *sample = read_source_file("conf/osmperfmgr.conf", &size), key[80];

	for (char *line = sample; (line = strstr(line, "\n#")); line++) {
		if (line[2] == ' ')
			continue;
		line[1] = ' ';
		snprintf(key, sizeof(key), "Cm %.*s ", (int)strcspn(line + 2, " "), line + 2);
		ck_assert_msg(strstr(manual, key), "the manual lacks %s", key);
	}
	pm_config_defaults(&defaults);
	ck_assert_msg(parse(&config, sample, size), "%s", complaint.text);
	assert_same(&defaults, &config);
	free(sample);
	free(manual);
}
END_TEST

START_TEST(a_reload_keeps_what_was_typed_at_the_console)
{
	static const char file[] = "alert_link_flaps off\nstate_file /new\n";
	struct pm_config live, before, after;
	char said[200] = "";
	FILE *out = fmemopen(said, sizeof(said), "w");

	pm_config_defaults(&before);
	live = before;
	live.period_ms = 250;
	ck_assert(parse(&after, file, strlen(file)));
	ck_assert_uint_eq(pm_config_update(&live, &before, &after, out), 2);
	fclose(out);
	ck_assert_str_eq(said, "state_file: \"\" -> \"/new\" (at the next start)\n"
			       "alert_link_flaps: 5 -> 0\n");
	ck_assert_uint_eq(live.period_ms, 250);
	ck_assert_uint_eq(live.alert_at[PM_LINK_DOWNED], 0);
	ck_assert_str_eq(live.state_file, "");
}
END_TEST

void add_config_tests(TCase *tests)
{
	tcase_add_loop_test(tests, any_spelling_gives_the_same, 0, PM_ARRAY_SIZE(spellings));
	tcase_add_loop_test(tests, a_bad_line_is_named_and_changes_nothing, 0,
			    PM_ARRAY_SIZE(mistakes));
	tcase_add_loop_test(tests, the_watch_follows_the_period_unless_it_is_set, 0,
			    PM_ARRAY_SIZE(watch_intervals));
	tcase_add_test(tests, a_rate_and_an_interval_can_be_off);
	tcase_add_test(tests, limits_are_refused_by_name);
	tcase_add_test(tests, the_sample_is_the_table);
	tcase_add_test(tests, the_sample_holds_the_defaults_and_the_manual_every_key);
	tcase_add_test(tests, a_reload_keeps_what_was_typed_at_the_console);
}
