/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Everything that can happen to the manager at once. A TSan build of this finds the races. */

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "../../plugin/manager/store/store.h"
#include "osmperfmgr/health/view.h"
#include "osmperfmgr/manager/commands.h"
#include "osmperfmgr/os/protocol.h"
#include "osmperfmgr/state/snapshot.h"
#include "world/random.h"
#include "world/runner.h"
#include "world/stand.h"

#define ROUNDS 150
#define LIVES 25

/* The settings that reloads go between. It inherits from itself, which must add nothing. */
#define SETTINGS \
	"perfmgr_sweep_time_s %dms\nperfmgr_max_outstanding_queries %d\nmad_timeout 2ms\n" \
	"state_interval 10ms\nperiodic_dump_file %s\nperiodic_dump_interval 5ms\n" \
	"inherit_state_file %s\ndiscovery_interval 100ms\nalert_link_flaps %d\n"

static struct pm_manager *manager;
static _Atomic uint32_t actors_left;

/* Check's assertions take a lock, which would order the threads and hide their races. */
static void require(bool holds, const char *what, const char *detail)
{
	if (!holds)
		errx(EXIT_FAILURE, "%s: %s", what, detail);
}

/* A command may fail only for a reason that another thread can give it. */
static bool command(const char *text)
{
	static const char *const excuses[] = { "disabled",	  "exiting", "umad device",
					       "no local port",	  "no node", "nothing to forget",
					       "Node * not found" };
	FILE *out = fopen("/dev/null", "we");
	struct pm_error error;
	char line[64];

	snprintf(line, sizeof(line), "%s", text);

	bool done = pm_command_run(manager, PM_CALLER_OWNER, line, out, &error), excused = done;

	fclose(out);
	for (size_t i = 0; i < PM_ARRAY_SIZE(excuses) && !excused; i++)
		excused = strstr(error.text, excuses[i]);
	require(excused, text, error.text);
	return done;
}

static struct stand_path own_file(const char *prefix, const char *suffix)
{
	char name[64];

	snprintf(name, sizeof(name), "%s0x%016" PRIx64 "%s", prefix, STAND_PORT_GUID, suffix);
	return stand_path(name);
}

static struct stand_path state_file(void)
{
	return own_file("osmperfmgr-", ".state");
}

static void write_settings(uint64_t *random)
{
	char text[1024];

	snprintf(text, sizeof(text), SETTINGS, 10 + (int)random_below(random, 4),
		 1 + (int)random_below(random, 16), stand_path("periodic").text, state_file().text,
		 (int)random_below(random, 3));
	stand_set(text);
}

static void toggle(uint64_t *random)
{
	if (random_one_in(random, 3))
		command("disable");
	command("enable");
}

static void ask(uint64_t *random)
{
	command(RANDOM_CHOICE(random, const char *, "status", "sweep", "sweep wait", "sweep wait",
			      "pc", "pe", "links", "dump_redir", "clear_redir", "set_rm_nodes",
			      "clear_rm_nodes", "sweep_time 10ms", "events", "events after 0"));
}

static void dump(uint64_t *random)
{
	command(RANDOM_CHOICE(random, const char *, "dump_counters", "dump_counters mach",
			      "dump_counters json", "dump_counters csv",
			      "dump_counters prometheus"));
}

static void forget(uint64_t *random)
{
	command(RANDOM_CHOICE(random, const char *, "clear_counters", "clear_inactive",
			      "clear_query_cpi", "set_query_cpi", "clear *", "forget *"));
}

static void silence(uint64_t *random)
{
	command(RANDOM_CHOICE(random, const char *, "silence * --for 1h --reason moving",
			      "silence * --for 5ms --alert symbol_err_cnt", "silence",
			      "unsilence *"));
}

static void reload(uint64_t *random)
{
	write_settings(random);
	command("reload");
}

static struct pm_db *read_snapshot(FILE *in, const char *what)
{
	struct pm_error error;
	struct pm_db *db = pm_snapshot_read(in, &error);

	require(db, what, error.text);
	fclose(in);
	return db;
}

static void read_state(uint64_t *random)
{
	FILE *in = fopen(state_file().text, "re");

	(void)random;
	if (in)
		pm_db_destroy(read_snapshot(in, "the state file"));
}

static int connect_and_send(const char *request)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%.100s",
		 own_file("", PM_SOCKET_SUFFIX).text);
	require(!connect(fd, (struct sockaddr *)&address, sizeof(address)), "connect", request);
	send(fd, request, strlen(request), MSG_NOSIGNAL);
	return fd;
}

static struct pm_db *fetch(const char *request)
{
	FILE *in = fdopen(connect_and_send(request), "r");
	char line[sizeof(struct pm_error)] = "no answer";

	require(fgets(line, sizeof(line), in) && !strcmp(line, PM_REPLY_OK), request, line);
	return read_snapshot(in, request);
}

static void call(uint64_t *random)
{
	close(connect_and_send(RANDOM_CHOICE(random, const char *, "", "stat", "pc\n", "sweep\n",
					     "\n", "nonsense\n")));
	pm_db_destroy(fetch(RANDOM_CHOICE(random, const char *, "snapshot\n", "snapshot ports\n",
					  "snapshot status\n")));
}

/* As opensm's threads and the fabric do. */
static void meddle(uint64_t *random)
{
	const char *state, *sweep_state;

	pthread_mutex_lock(&stand.lock);

	struct model_node *node =
		&stand.fabric.nodes[random_below(random, stand.fabric.node_count)];

	/* Never while a clear may be on its way, so that no event is exempt. */
	if (model_register(node, 1, PM_SYMBOL_ERR) <= model_register_max(node, PM_SYMBOL_ERR) / 2)
		model_count(node, 1, PM_SYMBOL_ERR, 1 + random_below(random, 30000));
	node->ports[1].unplugged = random_one_in(random, 4);
	node->silent = random_one_in(random, 20);
	pthread_mutex_unlock(&stand.lock);
	stand.role = random_one_in(random, 12) ? PM_ROLE_STANDBY : PM_ROLE_MASTER;
	pm_manager_topology_changed(manager);
	pm_manager_names_may_change(manager);
	pm_manager_describe(manager, &state, &sweep_state);
}

struct actor {
	void (*act)(uint64_t *random);
	uint32_t rounds;
	uint64_t random;
	pthread_t thread;
};

/* Each does at least its rounds, and goes on until the slowest has done so. */
static void *perform(void *argument)
{
	struct actor *actor = argument;

	for (uint32_t round = 1; atomic_load_explicit(&actors_left, memory_order_relaxed);
	     round++) {
		actor->act(&actor->random);
		if (round == actor->rounds)
			atomic_fetch_sub_explicit(&actors_left, 1, memory_order_relaxed);
		usleep((useconds_t)random_below(&actor->random, 8000));
	}
	return NULL;
}

static void begin_play(struct actor *actors, uint32_t count, uint32_t rounds)
{
	actors_left = count;
	for (uint32_t i = 0; i < count; i++) {
		actors[i].rounds = rounds;
		actors[i].random += i;
		ck_assert_int_eq(pthread_create(&actors[i].thread, NULL, perform, &actors[i]), 0);
	}
}

static void end_play(struct actor *actors, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		pthread_join(actors[i].thread, NULL);
}

static void start_manager(void)
{
	manager = pm_manager_create(&stand.host);
	ck_assert_ptr_nonnull(manager);
	pm_manager_start(manager);
	ck_assert(command("enable"));
}

/* On a loaded machine the last save could outlast the patience of pm_manager_destroy(). */
static void stop_manager(void)
{
	pm_manager_close(manager);
	while (!pm_jobs_finish(manager, pm_in_ms(1000)))
		;

	ck_assert(pm_manager_destroy(manager));
	ck_assert_uint_eq(stand.open_ports, 0);
}

static void heal(void)
{
	pthread_mutex_lock(&stand.lock);
	stand.fabric.subnet.fault_odds = 0;
	for (uint32_t i = 0; i < stand.fabric.node_count; i++)
		stand.fabric.nodes[i].silent = stand.fabric.nodes[i].ports[1].unplugged = false;
	pthread_mutex_unlock(&stand.lock);
	stand.role = PM_ROLE_MASTER;
	pm_manager_topology_changed(manager);
	/* Enough for a node that was silent to finish its rest. */
	for (uint32_t sweeps = 0; sweeps < 20;)
		sweeps += command("sweep wait");
}

static void expect_true_totals_from(const char *request)
{
	struct pm_db *db = fetch(request);

	for (uint32_t i = 0; i < stand.fabric.node_count; i++) {
		const struct model_node *node = &stand.fabric.nodes[i];
		const struct pm_node *their_node = pm_db_find(db, node->guid);
		struct pm_port_view view;

		ck_assert_ptr_nonnull(their_node);
		pm_port_view(&view, db, their_node, pm_node_port(db, their_node, 1));
		ck_assert_uint_le(view.total[PM_SYMBOL_ERR], node->ports[1].truth[PM_SYMBOL_ERR]);
		if (!(view.lower_bound & PM_BIT(PM_SYMBOL_ERR)))
			ck_assert_uint_eq(view.total[PM_SYMBOL_ERR],
					  node->ports[1].truth[PM_SYMBOL_ERR]);
	}
	pm_db_destroy(db);
}

static void expect_true_totals(void)
{
	expect_true_totals_from("snapshot\n");
	expect_true_totals_from("snapshot ports\n");
}

START_TEST(totals_stay_true_while_everything_happens_at_once)
{
	struct actor actors[] = { { .act = toggle }, { .act = toggle },	    { .act = ask },
				  { .act = ask },    { .act = dump },	    { .act = dump },
				  { .act = reload }, { .act = read_state }, { .act = call },
				  { .act = call },   { .act = meddle },	    { .act = silence } };

	start_manager();
	begin_play(actors, PM_ARRAY_SIZE(actors), ROUNDS);
	end_play(actors, PM_ARRAY_SIZE(actors));
	heal();
	expect_true_totals();
	ck_assert_uint_gt(stand.readings, 0);
	stop_manager();
}

START_TEST(totals_and_nodes_go_from_under_readers)
{
	struct actor actors[] = { { .act = forget }, { .act = toggle }, { .act = ask },
				  { .act = dump },   { .act = call },	{ .act = meddle },
				  { .act = silence } };

	start_manager();
	begin_play(actors, PM_ARRAY_SIZE(actors), ROUNDS);
	end_play(actors, PM_ARRAY_SIZE(actors));
	stop_manager();
}

START_TEST(the_device_goes_from_under_a_sweep)
{
	struct actor actors[] = { { .act = ask }, { .act = call }, { .act = meddle } };

	start_manager();
	heal();
	begin_play(actors, PM_ARRAY_SIZE(actors), ROUNDS / 5);
	stand.unplugged = true;
	while (command("sweep wait"))
		;
	stand.unplugged = false;
	end_play(actors, PM_ARRAY_SIZE(actors));
	heal();
	expect_true_totals();
	stop_manager();
}

START_TEST(an_exit_in_the_midst_of_it_keeps_the_totals)
{
	struct actor actors[] = { { .act = toggle }, { .act = ask },	{ .act = dump },
				  { .act = reload }, { .act = meddle }, { .act = silence } };

	for (uint32_t life = 0; life < LIVES; life++) {
		start_manager();

		int clients[] = { connect_and_send(""), connect_and_send("sweep wait\n"),
				  connect_and_send("disable\n"), connect_and_send("enable\n"),
				  connect_and_send("snapshot ports\n") };

		begin_play(actors, PM_ARRAY_SIZE(actors), 8);
		while (actors_left == PM_ARRAY_SIZE(actors))
			usleep(1000);
		pm_manager_close(manager);
		end_play(actors, PM_ARRAY_SIZE(actors));
		stop_manager();
		for (size_t i = 0; i < PM_ARRAY_SIZE(clients); i++)
			close(clients[i]);
	}
	start_manager();
	heal();
	expect_true_totals();
	stop_manager();
}

static struct pm_host_state (*stand_state)(void *context);
static atomic_bool takes_over_next;

/* The role changes, and a user who has seen that asks for a sweep, just after it was read. */
static struct pm_host_state state_that_is_overtaken(void *context)
{
	struct pm_host_state state = stand_state(context);

	if (atomic_exchange(&takes_over_next, false)) {
		stand.role = PM_ROLE_MASTER;
		command("sweep");
	}
	return state;
}

START_TEST(a_sweep_has_the_role_that_held_when_it_was_asked_for)
{
	struct model_node *node = &stand.fabric.nodes[0];

	stand_set("perfmgr_sweep_time_s 3600\n");
	stand.fabric.subnet.fault_odds = 0;
	stand.role = PM_ROLE_STANDBY;
	stand_state = stand.host.state;
	stand.host.state = state_that_is_overtaken;
	model_count(node, 1, PM_SYMBOL_ERR, 60000);
	start_manager();
	ck_assert(command("sweep wait"));
	takes_over_next = true;
	pm_wake(manager);
	pm_lock(manager);
	while (manager->sweeps_served < 2)
		pthread_cond_wait(&manager->progress, &manager->lock);
	pm_unlock(manager);
	stop_manager();
	/* Only a master clears, and it first inherits. */
	ck_assert_uint_eq(model_register(node, 1, PM_SYMBOL_ERR), 0);
}

static void set_up(void)
{
	stand_open("");
	write_settings(&(uint64_t){ 0 });
	stand.fabric.subnet.fault_odds = 400;
}

int main(void)
{
	TCase *tests = tcase_create("threads");

	tcase_add_checked_fixture(tests, set_up, stand_close);
	tcase_add_test(tests, totals_stay_true_while_everything_happens_at_once);
	tcase_add_test(tests, totals_and_nodes_go_from_under_readers);
	tcase_add_test(tests, the_device_goes_from_under_a_sweep);
	tcase_add_test(tests, an_exit_in_the_midst_of_it_keeps_the_totals);
	tcase_add_test(tests, a_sweep_has_the_role_that_held_when_it_was_asked_for);
	return run_tests(tests);
}
