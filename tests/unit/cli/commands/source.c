/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The client's end of the socket, against managers that are missing, many, mute or broken. */
#include "suite.h"

#include <pthread.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "../../../../cli/common/source.h"

struct manager {
	int listener;
	const char *reply;
	uint32_t refusals; /* that come before it */
	char request[64];
	pthread_t thread;
};

static int listen_at(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	ck_assert_int_eq(bind(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	ck_assert_int_eq(listen(fd, 4), 0);
	return fd;
}

/* A client that looks for managers connects and says nothing. */
static void *answer_once(void *context)
{
	static const char refusal[] = "ERROR too many clients\n";
	struct manager *manager = context;

	while (!*manager->request) {
		int client = accept(manager->listener, NULL, NULL);

		if (manager->refusals) {
			manager->refusals--;
			send(client, refusal, strlen(refusal), MSG_NOSIGNAL);
		} else if (recv(client, manager->request, sizeof(manager->request) - 1, 0) > 0) {
			send(client, manager->reply, strlen(manager->reply), MSG_NOSIGNAL);
		}
		close(client);
	}
	close(manager->listener);
	return NULL;
}

static void start(struct manager *manager, const char *reply, uint32_t refusals)
{
	*manager = (struct manager){ .listener = listen_at("0x2.sock"),
				     .reply = reply,
				     .refusals = refusals };
	ck_assert_int_eq(pthread_create(&manager->thread, NULL, answer_once, manager), 0);
}

static const char *failure_of(struct source source)
{
	static struct pm_error error;

	ck_assert_ptr_null(source_load(&source, &error));
	return error.text;
}

START_TEST(the_one_live_manager_is_found_among_dead_sockets)
{
	struct manager manager;
	struct pm_error error;

	close(listen_at("0x1.sock"));
	close(listen_at("0x3.sock"));
	assert_has(failure_of((struct source){ 0 }), "no manager is running in .: start opensm");
	start(&manager, "OK\nsweep initiated...\n", 0);
	ck_assert(source_run(&(struct source){ 0 }, "sweep", capture(), &error));
	pthread_join(manager.thread, NULL);
	ck_assert_str_eq(manager.request, "sweep\n");
	ck_assert_str_eq(captured(), "sweep initiated...\n");
}
END_TEST

START_TEST(several_managers_are_listed)
{
	listen_at("0x1.sock");
	listen_at("0x2.sock");
	ck_assert_str_eq(
		failure_of((struct source){ 0 }),
		"2 managers are running: choose one with --socket ./0x1.sock or --socket ./0x2.sock");
}
END_TEST

START_TEST(a_mute_manager_times_out)
{
	listen_at("0x1.sock");
	ck_assert_str_eq(failure_of((struct source){ .socket = "0x1.sock", .timeout_ms = 20 }),
			 "the manager at 0x1.sock did not answer within 20ms");
}
END_TEST

START_TEST(a_manager_with_too_many_clients_is_asked_again)
{
	struct pm_error error = { "" };
	struct manager manager;

	start(&manager, "OK\ndone\n", 3);
	ck_assert(source_run(&(struct source){ .socket = "0x2.sock" }, "sweep", capture(), &error));
	pthread_join(manager.thread, NULL);
	ck_assert_str_eq(captured(), "done\n");
	ck_assert_str_eq(error.text, "");
}
END_TEST

START_TEST(a_full_backlog_is_tried_until_the_timeout)
{
	const struct sockaddr_un address = { AF_UNIX, "0x1.sock" };

	listen_at(address.sun_path);
	while (!connect(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0),
			(const struct sockaddr *)&address, sizeof(address)))
		continue;
	ck_assert_str_eq(failure_of((struct source){ .socket = "0x1.sock", .timeout_ms = 20 }),
			 "the manager at 0x1.sock had too many clients for 20ms");
}
END_TEST

static const struct {
	const char *reply, *error;
} broken[] = {
	{ "ERROR not now\n", "not now" },
	{ "ERROR too many clients wait for a sweep\n", "too many clients wait for a sweep" },
	{ "", "the manager at 0x2.sock hung up with no answer" },
	{ "HTTP/1.1 400\n", "0x2.sock is not a control socket of osmperfmgr" },
	{ "OK\nhalf a snapshot", "0x2.sock: " },
};

START_TEST(a_broken_answer_is_an_error)
{
	struct manager manager;
	const char *failure;

	start(&manager, broken[_i].reply, 0);
	failure = failure_of((struct source){ .socket = "0x2.sock" });
	assert_has(failure, broken[_i].error);
	pthread_join(manager.thread, NULL);
}
END_TEST

void add_source_tests(TCase *tests)
{
	tcase_add_test(tests, the_one_live_manager_is_found_among_dead_sockets);
	tcase_add_test(tests, several_managers_are_listed);
	tcase_add_test(tests, a_mute_manager_times_out);
	tcase_add_test(tests, a_manager_with_too_many_clients_is_asked_again);
	tcase_add_test(tests, a_full_backlog_is_tried_until_the_timeout);
	tcase_add_loop_test(tests, a_broken_answer_is_an_error, 0, PM_ARRAY_SIZE(broken));
}
