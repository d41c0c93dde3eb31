/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Selection by hostlist and by short name. */
#include "../suite.h"

#include "osmperfmgr/util/hostlist.h"

#define SEEDS 300

/* The outcome has each chosen node once, with its first chosen port unless it is whole. */
static const struct {
	const char *host1, *pattern, *outcome;
} cases[] = {
	{ NULL, "host[10-12]", "host10 host11 host12 " },
	{ NULL, "host[2,9-10]", "host2 host9 host10 " },
	{ NULL, "host[12]",
	  "host[12] is \"host12\" as a hostlist, but \"host1\" as a glob; write the name, or the digits with commas" },
	{ NULL, "spine1,host[12]",
	  "host[12] is \"host12\" as a hostlist, but \"host1\" as a glob; write the name, or the digits with commas" },
	{ NULL, "host[34]", "host3 host4 " },
	{ NULL, "host[7]", "host7 " },
	{ NULL, "host[[:digit:]]1", "host11 " },
	{ "gpu12 mlx5_0", "gpu[12]", "gpu12 mlx5_0 " },
	{ "gpu012 mlx5_0", "spine1,gpu[012]:1", "spine1:1 gpu012 mlx5_0:1 " },
	{ NULL, "host[!2-9]", "host1 " },
	{ NULL, "h*[11-12]", "host11 host12 " },
	{ NULL, "host1[0-1], spine1", "spine1 host10 host11 " },
	{ NULL, "leaf[1-2]:3", "leaf1:3 leaf2:3 " },
	{ NULL, "leaf1:2,leaf2:4", "leaf1:2 leaf2:4 " },
	{ NULL, "leaf1:2,leaf2", "leaf1:2 leaf2 " },
	{ NULL, "0x3000002,host3", "host2 host3 " },
	{ "stage18 mlx4_0", "stage18", "stage18 mlx4_0 " },
	{ "stage18 mlx4_0", "stage18:1", "stage18 mlx4_0:1 " },
	{ "stage18 mlx4_0", "stage1", "Node stage1 not found" },
	{ "stage18 mlx4_0", "stage[17-19] mlx4_*", "stage18 mlx4_0 " },
	{ "MF0;ib1:SX6036/U1", "ib1", "MF0;ib1:SX6036/U1 " },
	{ "MF0;ib1:SX6036/U1", "ib[1-8]:1", "MF0;ib1:SX6036/U1:1 " },
	{ "n7.hpc.example HCA-1", "n7", "n7.hpc.example HCA-1 " },
	{ "n7.hpc.example HCA-1", "n[6-7].hpc.example", "n7.hpc.example HCA-1 " },
	{ "r2-gpu09 mlx5_0", "r[1-2]-gpu[08-10],login1", "r2-gpu09 mlx5_0 " },
	{ "r2-gpu9 mlx5_0", "r[1-2]-gpu[08-10]", "Node r[1-2]-gpu[08-10] not found" },
	{ "host2 mlx5_1", "host2", "host2 " },
	{ "host2,host3", "host2,host3", "host2,host3 " },
	{ NULL, "host[13-20]", "Node host[13-20] not found" },
	{ NULL, "host[1-2]:2", "\"2\" is not a valid port of that node" },
	{ NULL, "host[12-10]", "a range in [12-10] runs backwards" },
	{ NULL, "host[12-262155]", "host12 " },
	{ NULL, "host[12-262156]", "the hostlist stands for more than 262144 names" },
	{ NULL, "r[1-999]n[1-999]", "the hostlist stands for more than 262144 names" },
	{ NULL, "host[1-99999999999999999999]",
	  "a number in [1-99999999999999999999] has more than 18 digits" },
};

static struct pm_short_text outcome_of(const struct pm_db *db, const char *pattern)
{
	struct pm_short_text outcome = { "" };
	struct pm_error error;
	uint8_t *chosen = pm_choose(db, pattern, &error);

	if (!chosen)
		return pm_short_text("%.200s", error.text);
	PM_FOR_EACH_NODE(node, db) {
		if (chosen[node->ports] & PM_CHOSEN_NODE)
			outcome = pm_short_text("%s%s ", outcome.text, pm_node_name(db, node));
		PM_FOR_EACH_PORT(port, db, node)
			if (chosen[port - db->ports] & PM_CHOSEN_PORT)
				outcome = pm_short_text("%s%s:%u ", outcome.text,
							pm_node_name(db, node),
							pm_port_number(db, node, port));
	}
	free(chosen);
	return outcome;
}

START_TEST(a_pattern_chooses_its_nodes_or_says_why_not)
{
	struct pm_db *db = fixture_create((struct tree){
		.leaves = 2, .spines = 1, .hosts = 6, .host1_name = cases[_i].host1 });
	struct pm_short_text outcome = outcome_of(db, cases[_i].pattern);

	ck_assert_str_eq(outcome.text, cases[_i].outcome);
	pm_db_destroy(db);
}
END_TEST

START_TEST(an_item_that_matches_nothing_is_named)
{
	struct pm_db *db = fixture_create(SMALL_TREE);
	char unmatched[PM_NAME_MAX + 1] = "";
	struct pm_error error;

	free(pm_choose_and_check(db, "host[1-9],host1,leaf1:1", unmatched, &error));
	ck_assert_str_eq(unmatched, "");
	free(pm_choose_and_check(db, "leaf1:1,leaf2:99,laef2", unmatched, &error));
	ck_assert_str_eq(unmatched, "leaf2:99");
	pm_db_destroy(db);
}
END_TEST

START_TEST(the_hostlist_of_a_scattered_job_fits_and_a_longer_one_is_refused)
{
	static char text[PM_PATTERN_MAX + 2] = "host[2";
	struct pm_db *db = fixture_create(SMALL_TREE);
	char *end = text + strlen(text);
	struct pm_error error;

	for (uint32_t host = 4; host <= 10000; host += 2)
		end += sprintf(end, ",%u", host);
	*end = ']';
	ck_assert(!strcmp(outcome_of(db, text).text, "host2 host4 "));
	memset(text, 'h', PM_PATTERN_MAX + 1);
	ck_assert(!pm_select(db, text, &error));
	ck_assert_str_eq(error.text, "the pattern is longer than 65536 bytes");
	memset(text, '*', PM_HOSTLIST_MOST_WILDCARDS + 1);
	stpcpy(text + PM_HOSTLIST_MOST_WILDCARDS + 1, ",x");
	ck_assert(!pm_select(db, text, &error));
	ck_assert_str_eq(error.text, "the hostlist has more than 64 wildcards");
	pm_db_destroy(db);
}
END_TEST

/* Two ranges in brackets, and what they expand to. */
struct numbers {
	struct pm_short_text text;
	char names[16][8];
	uint32_t count;
};

static struct numbers random_numbers(uint64_t *seed)
{
	struct numbers numbers = { 0 };

	for (uint32_t range = 0; range < 2; range++) {
		uint32_t first = RANDOM_CHOICE(seed, uint32_t, 0, 1, 7, 9, 10, 98);
		uint32_t last = first + (uint32_t)random_below(seed, 4);
		int width = 1 + (int)random_below(seed, 3);

		numbers.text =
			pm_short_text("%s%c%0*u-%0*u%s", numbers.text.text, range ? ',' : '[',
				      width, first, width, last, range ? "]" : "");
		for (; first <= last; first++)
			snprintf(numbers.names[numbers.count++], sizeof(*numbers.names), "%0*u",
				 width, first % 1000);
	}
	return numbers;
}

START_TEST(a_hostlist_matches_just_what_it_expands_to)
{
	for (uint64_t start = 0; start < SEEDS; start++) {
		uint64_t seed = start;
		const char *between = RANDOM_CHOICE(&seed, const char *, "", "-n", "0");
		struct numbers a = random_numbers(&seed), b = random_numbers(&seed);
		struct numbers near_a = random_numbers(&seed), near_b = random_numbers(&seed);
		struct pm_short_text text =
			pm_short_text("r%s%s%s", a.text.text, between, b.text.text);
		struct pm_error error;
		struct pm_pattern *pattern = pm_pattern_parse(text.text, &error);

		for (uint32_t tries = 0; tries < 40; tries++) {
			const struct numbers *x = tries % 2 ? &a : &near_a;
			const struct numbers *y = tries % 4 < 2 ? &b : &near_b;
			char name[64], listed[64];
			bool expected = false;

			snprintf(name, sizeof(name), "r%s%s%s HCA-1",
				 x->names[random_below(&seed, x->count)], between,
				 y->names[random_below(&seed, y->count)]);
			for (uint32_t i = 0; i < a.count * b.count; i++) {
				snprintf(listed, sizeof(listed), "r%s%s%s HCA-1",
					 a.names[i / b.count], between, b.names[i % b.count]);
				expected |= !strcmp(name, listed);
			}
			if (pm_pattern_matches(pattern, name, 1, 1) != expected)
				ck_abort_msg("seed %" PRIu64 ": %s and %s", start, text.text, name);
		}
		pm_pattern_free(pattern);
	}
}
END_TEST

static const char *const costly[] = { "[[:",   "[",	   "[1,2],", "h,",	 "*",
				      "*[!a]", "*[1,3,5]", "host1,", "[[:[[:a]?" };

/* Work that grew with the square of the length would take minutes, and meet Check's timeout. */
START_TEST(a_costly_pattern_is_matched_or_refused_with_bounded_work)
{
	static char text[PM_PATTERN_MAX + 1];
	struct pm_db *db = fixture_create((struct tree){ .leaves = 100, .spines = 4, .hosts = 60 });
	size_t sizes[] = { PM_NAME_MAX, 4096, PM_PATTERN_MAX };

	for (size_t i = 0; i < PM_ARRAY_SIZE(sizes); i++) {
		struct pm_error error = { "" };

		for (char *end = text; end + strlen(costly[_i]) <= text + sizes[i];)
			end = stpcpy(end, costly[_i]);

		bool *chosen = pm_select(db, text, &error);

		ck_assert(chosen || *error.text);
		if (!strcmp(costly[_i], "[1,2],") && i)
			ck_assert_ptr_nonnull(strstr(error.text, "too intricate"));
		free(chosen);
	}
	pm_db_destroy(db);
}
END_TEST

START_TEST(a_list_of_thousands_of_names_is_not_too_intricate)
{
	static char text[PM_PATTERN_MAX + 1] = "spine1";
	struct pm_db *db = fixture_create((struct tree){ .leaves = 100, .spines = 4, .hosts = 60 });
	char *end = text + strlen(text), unmatched[PM_NAME_MAX + 1] = "";
	struct pm_error error;

	for (uint32_t host = 1; host <= 6000; host++)
		end += sprintf(end, ",host%u", host);

	uint8_t *chosen = pm_choose_and_check(db, text, unmatched, &error);

	ck_assert_msg(chosen && !*unmatched, "%s", error.text);
	free(chosen);
	pm_db_destroy(db);
}
END_TEST

void add_hostlist_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_pattern_chooses_its_nodes_or_says_why_not, 0,
			    PM_ARRAY_SIZE(cases));
	tcase_add_test(tests, an_item_that_matches_nothing_is_named);
	tcase_add_loop_test(tests, a_costly_pattern_is_matched_or_refused_with_bounded_work, 0,
			    PM_ARRAY_SIZE(costly));
	tcase_add_test(tests, a_list_of_thousands_of_names_is_not_too_intricate);
	tcase_add_test(tests, the_hostlist_of_a_scattered_job_fits_and_a_longer_one_is_refused);
	tcase_add_test(tests, a_hostlist_matches_just_what_it_expands_to);
}
