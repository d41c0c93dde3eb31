/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/manager/commands.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "actions.h"
#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/report/cable_table.h"
#include "osmperfmgr/report/status_text.h"
#include "osmperfmgr/state/snapshot.h"
#include "osmperfmgr/util/text.h"
#include "routes.h"
#include "settings.h"
#include "store/dumps.h"
#include "store/journal.h"
#include "store/readers.h"
#include "sweep_control.h"
#include "vendor/registers.h"

#define SWEEP_WAIT_MS 300000
#define DEFAULT_LINKS 20

enum {
	CHANGES = 1 << 0,
	LISTS_IF_BARE = 1 << 1, /* with no argument it changes nothing */
	SOCKET_ONLY = 1 << 2,
};

struct command {
	const char *name, *alias;
	const char *usage; /* NULL if it takes no argument */
	bool (*run)(const struct pm_call *call);
	uint32_t flags;
	const char *help;
};

static bool unexpected(const struct pm_call *call, const char *word)
{
	char shown[PM_NAME_MAX + 1];

	pm_name_clean(shown, word);
	return pm_fail(call->error, "unexpected \"%s\"; see \"help perfmgr\"", shown);
}

static const char *truth(bool value)
{
	return value ? "TRUE" : "FALSE";
}

static void write_status(struct pm_manager *manager, const struct pm_db *figures, FILE *out)
{
	const struct pm_config *config = &manager->config;
	bool seconds = config->period_ms % 1000 == 0;

	pm_status_line(out, "sweep time", "%" PRIu64 "%s", config->period_ms / (seconds ? 1000 : 1),
		       seconds ? "s" : "ms");
	pm_status_line(out, "outstanding queries/max", "%" PRIu32 "/%" PRIu64, manager->outstanding,
		       config->window);
	pm_status_line(out, "remove missing nodes from DB", "%s", truth(config->hide_absent));
	pm_status_line(out, "query ClassPortInfo", "%s", truth(config->query_cpi));
	pm_status_write(out, figures->stat);
	pm_status_line(out, "state file", "%s",
		       *manager->state_file ? manager->state_file : PM_OFF);
	if (manager->db)
		pm_status_write_sms(out, manager->db);
	for (enum pm_problem problem = 0; problem < PM_PROBLEMS; problem++)
		if (manager->problems[problem])
			pm_status_line(out, "problem", "%s: %s", pm_problem_name(problem),
				       manager->problems[problem]);
}

static bool run_status(const struct pm_call *call)
{
	struct pm_db *figures = pm_reader_copy(call->manager, false, call->error);
	const char *state, *sweep_state;
	char *text = NULL;
	size_t size;
	FILE *page = figures ? open_memstream(&text, &size) : NULL;

	if (page) {
		pm_manager_describe(call->manager, &state, &sweep_state);
		fputs("Performance Manager status:\n", page);
		pm_status_line(page, "state", "%s", state);
		pm_status_line(page, "sweep state", "%s", sweep_state);
		pm_lock(call->manager);
		write_status(call->manager, figures, page);
		pm_unlock(call->manager);
		fclose(page);
	}
	pm_reader_copy_free(figures);
	if (!text)
		return pm_fail(call->error, "out of memory");
	fputs(text, call->out);
	free(text);
	return true;
}

static bool run_enable(const struct pm_call *call)
{
	return pm_enable(call->manager, call->error);
}

static bool run_disable(const struct pm_call *call)
{
	pm_disable(call->manager);
	return true;
}

static bool run_sweep(const struct pm_call *call)
{
	bool wait = !strcmp(call->argument, "wait");

	if (*call->argument && !wait)
		return unexpected(call, call->argument);
	if (!pm_sweep_request(call->manager, wait ? SWEEP_WAIT_MS : 0, call->error))
		return false;
	fputs(wait ? "sweep done\n" : "sweep initiated...\n", call->out);
	return true;
}

static bool set(const struct pm_call *call, const char *key, const char *value)
{
	pm_lock(call->manager);

	bool done = pm_config_set(&call->manager->config, key, value, call->error);

	pm_unlock(call->manager);
	pm_wake(call->manager);
	return done;
}

static bool run_sweep_time(const struct pm_call *call)
{
	return set(call, "perfmgr_sweep_time_s", call->argument);
}

static bool run_set_rm_nodes(const struct pm_call *call)
{
	return set(call, "perfmgr_rm_nodes", "TRUE");
}

static bool run_clear_rm_nodes(const struct pm_call *call)
{
	return set(call, "perfmgr_rm_nodes", "FALSE");
}

static bool run_set_query_cpi(const struct pm_call *call)
{
	return set(call, "perfmgr_query_cpi", "TRUE");
}

static bool run_clear_query_cpi(const struct pm_call *call)
{
	return set(call, "perfmgr_query_cpi", "FALSE");
}

static bool run_dump_counters(const struct pm_call *call)
{
	const struct pm_format *format =
		pm_format_find(*call->argument ? call->argument : "text", call->error);
	struct pm_config config = pm_current_config(call->manager);

	if (format && !strcmp(config.dump_file, PM_OFF))
		return pm_fail(call->error, "event_db_dump_file is off");
	return format && pm_dump(call->manager, format, config.dump_file, call->error);
}

static bool print(const struct pm_call *call, const char *heading,
		  void (*write)(FILE *, const struct pm_db *, const bool *))
{
	struct pm_db *db = pm_reader_copy(call->manager, true, call->error);
	bool *chosen = db ? pm_select(db, call->argument, call->error) : NULL;
	bool done = chosen;

	if (done) {
		fputs(heading, call->out);
		write(call->out, db, chosen);
	}
	free(chosen);
	pm_reader_copy_free(db);
	return done;
}

static void write_counters(FILE *out, const struct pm_db *db, const bool *chosen)
{
	pm_format_text_ports(out, db, chosen, false);
}

static void write_errors(FILE *out, const struct pm_db *db, const bool *chosen)
{
	pm_format_text_ports(out, db, chosen, true);
}

static bool run_print_counters(const struct pm_call *call)
{
	return print(call, "", write_counters);
}

static bool run_print_errors(const struct pm_call *call)
{
	return print(call, "", write_errors);
}

static const char *redirects_note(struct pm_manager *manager)
{
	bool followed = pm_current_config(manager).follow_redirects;

	return followed ? "" : "Perfmgr redirection not enabled\n";
}

static bool run_dump_redir(const struct pm_call *call)
{
	return print(call, redirects_note(call->manager), pm_format_redirects);
}

static bool run_clear_redir(const struct pm_call *call)
{
	if (!pm_run_clear_redir(call))
		return false;
	fputs(redirects_note(call->manager), call->out);
	return true;
}

static bool run_links(const struct pm_call *call)
{
	const char *sort = "errors";
	uint64_t limit = DEFAULT_LINKS;
	char *rest = call->argument;
	const char *word = pm_next_word(&rest);

	if (*word && !pm_parse_number(word, &limit)) {
		sort = word;
		word = pm_next_word(&rest);
	}
	if (*word && !pm_parse_number(word, &limit))
		return unexpected(call, word);
	if (*rest)
		return unexpected(call, rest);

	struct pm_db *db = pm_reader_copy(call->manager, true, call->error);
	bool done = db && pm_cables_write(call->out, db, sort,
					  (uint32_t)PM_MIN(limit, PM_MAX_PORTS), call->error);

	pm_reader_copy_free(db);
	return done;
}

static bool run_events(const struct pm_call *call)
{
	return pm_events_command(call->manager, call->argument, call->out, call->error);
}

static bool run_reload(const struct pm_call *call)
{
	return pm_settings_reload(call->manager, call->out, call->error);
}

static bool send_figures(const struct pm_call *call)
{
	struct pm_db *figures = pm_reader_copy(call->manager, false, call->error);

	if (!figures)
		return false;
	pm_snapshot_write(call->out, figures);
	pm_reader_copy_free(figures);
	return true;
}

/* A failed write needs no answer, since the reader notices a snapshot that is cut short. */
static bool run_snapshot(const struct pm_call *call)
{
	if (!strcmp(call->argument, "status"))
		return send_figures(call);
	if (*call->argument && strcmp(call->argument, "ports") != 0)
		return unexpected(call, call->argument);

	struct pm_encoding *encoding = pm_encoding_share(call->manager, call->error);

	if (!encoding)
		return false;
	fwrite(encoding->words, encoding->size, 1, call->out);
	pm_encoding_release(call->manager, encoding);
	return true;
}

static bool run_help(const struct pm_call *call)
{
	pm_command_help(call->out);
	return true;
}

/* clang-format off */
static const struct command commands[] = {
	{ "status", "", NULL, run_status, 0, "state and figures; also bare \"perfmgr\"" },
	{ "enable", NULL, NULL, run_enable, CHANGES, "bind and sweep" },
	{ "disable", NULL, NULL, run_disable, CHANGES, "unbind; the totals are kept" },
	{ "sweep", NULL, "[wait]", run_sweep, CHANGES, "sweep now, or after the present sweep" },
	{ "sweep_time", NULL, "TIME", run_sweep_time, CHANGES, "seconds, or with a unit, as in 250ms" },
	{ "links", NULL, "[SORT] [N]", run_links, 0, "worst cables by errors, congestion, load or ber" },
	{ "events", NULL, "[ARGS]", run_events, 0, "what has happened lately" },
	{ "clear", NULL, "NODE[:PORT]", pm_run_clear, CHANGES, "[--reason R]: start those cables again from 0" },
	{ "forget", NULL, "NODE[:PORT]", pm_run_forget, CHANGES, "no longer expect what is missing there" },
	{ "silence", NULL, "[NODE[:PORT]]", pm_run_silence, CHANGES | LISTS_IF_BARE, "--for TIME|ever [--alert A] [--reason R], or list" },
	{ "unsilence", NULL, "NODE[:PORT]", pm_run_unsilence, CHANGES, "[--alert A]: end its silences" },
	{ "print_counters", "pc", "[NODE[:PORT]]", run_print_counters, 0, "print the totals" },
	{ "print_errors", "pe", "[NODE[:PORT]]", run_print_errors, 0, "print only errors" },
	{ "dump_counters", NULL, "[FORMAT]", run_dump_counters, CHANGES, "to the dump file: text, mach, json, csv, prometheus" },
	{ "clear_counters", NULL, NULL, pm_run_clear_counters, CHANGES, "start every total again from 0" },
	{ "set_rm_nodes", NULL, NULL, run_set_rm_nodes, CHANGES, "hide nodes that have left" },
	{ "clear_rm_nodes", NULL, NULL, run_clear_rm_nodes, CHANGES, "show them, as not active" },
	{ "clear_inactive", NULL, NULL, pm_run_clear_inactive, CHANGES, "forget them and their totals" },
	{ "set_query_cpi", NULL, NULL, run_set_query_cpi, CHANGES, "ask new nodes for ClassPortInfo" },
	{ "clear_query_cpi", NULL, NULL, run_clear_query_cpi, CHANGES, "do not" },
	{ "dump_redir", NULL, "[NODE]", run_dump_redir, 0, "print the redirections" },
	{ "clear_redir", NULL, "[NODE]", run_clear_redir, CHANGES, "forget them" },
	{ "reload", NULL, NULL, run_reload, CHANGES, "read the settings file again" },
	{ "help", NULL, NULL, run_help, 0, "this list" },
	{ "read_registers", NULL, "NODE[:PORT]", pm_run_read_registers, CHANGES | SOCKET_ONLY, NULL },
	{ "local_port", NULL, NULL, pm_run_local_port, SOCKET_ONLY, NULL },
	{ "routes", NULL, NULL, pm_run_routes, SOCKET_ONLY, NULL },
	{ "snapshot", NULL, "[status|ports]", run_snapshot, SOCKET_ONLY, NULL },
};
/* clang-format on */

void pm_command_help(FILE *out)
{
	fputs("perfmgr(pm) COMMAND -- osmperfmgr " PACKAGE_VERSION ", the performance manager\n",
	      out);
	for (size_t i = 0; i < PM_ARRAY_SIZE(commands); i++) {
		const struct command *command = &commands[i];
		bool aliased = command->alias && *command->alias;
		char synopsis[64];

		if (command->flags & SOCKET_ONLY)
			continue;
		snprintf(synopsis, sizeof(synopsis), "%s%s%s%s %s", command->name,
			 aliased ? "(" : "", aliased ? command->alias : "", aliased ? ")" : "",
			 command->usage ? command->usage : "");
		fprintf(out, "   %-24s -- %s\n", synopsis, command->help);
	}
	fputs("NODE is a name, a short name, a GUID, a LID, a glob or a hostlist. See osmperfmgr(8).\n",
	      out);
}

static const struct command *find(const char *name, enum pm_caller caller)
{
	for (size_t i = 0; i < PM_ARRAY_SIZE(commands); i++) {
		const struct command *command = &commands[i];

		if (command->flags & SOCKET_ONLY && caller == PM_CALLER_CONSOLE)
			continue;
		if (!strcmp(name, command->name) ||
		    (command->alias && !strcmp(name, command->alias)))
			return command;
	}
	return NULL;
}

bool pm_command_run(struct pm_manager *manager, enum pm_caller caller, char *line, FILE *out,
		    struct pm_error *error)
{
	const char *name = pm_next_word(&line);
	const struct command *command = find(name, caller);
	struct pm_call call = { manager, pm_trim(line), out, error };
	char shown[PM_NAME_MAX + 1];

	if (!command) {
		pm_name_clean(shown, name);
		return pm_fail(error, "\"%s\" option not found", shown);
	}
	if (command->flags & CHANGES && caller == PM_CALLER_READER &&
	    (*call.argument || !(command->flags & LISTS_IF_BARE)))
		return pm_fail(error, "permission denied: only %s's user may %s",
			       pm_host_name(manager->host), command->name);
	if (*call.argument && !command->usage)
		return unexpected(&call, call.argument);
	return command->run(&call);
}

bool pm_command_serve(void *manager, bool from_owner, char *line, FILE *out, struct pm_error *error)
{
	return pm_command_run(manager, from_owner ? PM_CALLER_OWNER : PM_CALLER_READER, line, out,
			      error);
}
