/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/config/config.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "osmperfmgr/util/text.h"

enum type {
	BOOLEAN,
	NUMBER,
	THRESHOLD, /* a number, or "off" for 0 */
	SECRET,	   /* a number that is never shown */
	DURATION,
	SECONDS,  /* a duration whose unit may be left out */
	INTERVAL, /* a duration, or "off" for 0 */
	RATE,	  /* from 0 to 1, or "off" for 0 */
	CLEARS,
	VENDOR,
	FORMAT,
	WORD,
	PATH,
};

struct option {
	const char *key;
	enum type type;
	uint32_t offset;
	const char *preset;
	uint64_t least, most;
	const char *help; /* NULL to share the row above's */
	bool needs_restart;
};

#define AT(field) offsetof(struct pm_config, field)
#define YEAR (UINT64_C(365) * 86400000)
#define SHOWN_SIZE (PM_PATH_SIZE + 2)

/* clang-format off */
static const struct option options[] = {
	{ "perfmgr", BOOLEAN, AT(enabled), "FALSE", 0, 0,
	  "Bind and sweep. This key and the next ten are opensm.conf's: they default\n"
	  "to what it says, and win over it.", false },
	{ "perfmgr_sweep_time_s", SECONDS, AT(period_ms), "180", 10, YEAR,
	  "From the start of one sweep to the start of the next: seconds, or such as 250ms.", false },
	{ "perfmgr_max_outstanding_queries", NUMBER, AT(window), "500", 1, UINT32_MAX,
	  "The most requests on the wire at once. No more than 4096 are used.", false },
	{ "perfmgr_redir", BOOLEAN, AT(follow_redirects), "TRUE", 0, 0,
	  "Follow a device that sends us to another address.", false },
	{ "perfmgr_ignore_cas", BOOLEAN, AT(ignore_cas), "FALSE", 0, 0,
	  "Poll only switches and routers.", false },
	{ "perfmgr_rm_nodes", BOOLEAN, AT(hide_absent), "TRUE", 0, 0,
	  "Leave nodes that have gone out of the dumps. Their totals are kept either way.", false },
	{ "perfmgr_query_cpi", BOOLEAN, AT(query_cpi), "TRUE", 0, 0,
	  "Ask each node what it offers. Without this, only the narrow counters are read.", false },
	{ "perfmgr_log_errors", BOOLEAN, AT(log_errors), "TRUE", 0, 0,
	  "Log each rise of an error counter.", false },
	{ "perfmgr_xmit_wait_log", BOOLEAN, AT(log_xmit_wait), "FALSE", 0, 0,
	  "Also log a rise of XmitWait that reaches the threshold in one sweep.", false },
	{ "perfmgr_xmit_wait_threshold", NUMBER, AT(xmit_wait_threshold), "65535", 0, UINT64_MAX,
	  NULL, false },
	{ "event_db_dump_file", PATH, AT(dump_file), "", 0, 0,
	  "Where dump_counters writes. Empty is opensm_port_counters.log in dump_files_dir.", false },

	{ "max_outstanding_per_node", NUMBER, AT(per_node), "4", 1, UINT8_MAX,
	  "The most requests at once to one node.", false },
	{ "mad_timeout", DURATION, AT(mad_timeout_ms), "200ms", 1, 60000,
	  "How long to wait for a reply, and how many more times to ask.", false },
	{ "mad_retries", NUMBER, AT(mad_retries), "3", 0, 10, NULL, false },
	{ "hardware_clears", CLEARS, AT(clears), "master", 0, 0,
	  "Who clears narrow counters before they fill: master or always. With full, which is\n"
	  "osmperfd's default, only a counter that stays full is cleared; with never, none.", false },
	{ "fec_interval", INTERVAL, AT(fec_interval_ms), "10m", 0, 86400000,
	  "How often each port's error correction counters are read, or off. A port with a\n"
	  "high or rising bit error rate is read at every sweep.", false },
	{ "vendor_queries", VENDOR, AT(vendor_queries), "asked", 0, 0,
	  "When NVIDIA's registers are read, for a cable's own data: never; when asked by\n"
	  "osmperf cable or selftest; or always, at each change of a link and each interval.", false },
	{ "vendor_interval", DURATION, AT(vendor_interval_ms), "15m", 1000, 86400000, NULL, false },
	{ "max_log_lines", NUMBER, AT(log_lines), "100", 1, 100000,
	  "The most error lines that are logged in a minute, and the most alert lines.", false },
	{ "device", WORD, AT(device), "", 0, 0,
	  "NAME or NAME:PORT to send from, such as mlx5_0:1. Empty is opensm's own port;\n"
	  "in osmperfd, the first active one.", false },

	{ "state_file", PATH, AT(state_file), "", 0, 0,
	  "Where totals are saved: a path, or off. Empty is osmperfmgr-PORTGUID.state in\n"
	  "opensm's cache directory, or osmperfd's /var/lib/osmperfmgr. Read only at start.", true },
	{ "state_interval", DURATION, AT(state_interval_ms), "60s", 10, YEAR,
	  "How often totals that have changed are saved.", false },
	{ "inherit_state_file", PATH, AT(inherit_file), "", 0, 0,
	  "Another manager's state file, read on becoming master; by osmperfd, at each enable.", false },
	{ "forget_after", DURATION, AT(forget_ms), "30d", 0, 10 * YEAR,
	  "How long the totals of a node that has gone are kept.", false },
	{ "discovery_interval", DURATION, AT(discovery_interval_ms), "60s", 100, YEAR,
	  "For osmperfd, or a standby or inactive SM: how often to discover the fabric, and\n"
	  "how long a discovery may go on without progress.", false },
	{ "discovery_timeout", DURATION, AT(discovery_timeout_ms), "60s", 1, 3600000, NULL, false },
	{ "max_outstanding_smps", NUMBER, AT(discovery_smps), "16", 1, PM_MAX_SMPS,
	  "The most SMPs that a discovery has on the wire at once.", false },
	{ "m_key", SECRET, AT(m_key), "0", 0, UINT64_MAX,
	  "The subnet's M_Key. With 0, the plugin uses opensm's. If you set it, let only\n"
	  "root read this file.", false },
	{ "node_name_map_name", PATH, AT(name_map), "", 0, 0,
	  "For osmperfd: a node name map in opensm's format. The plugin uses opensm's.", false },

	{ "control_socket", PATH, AT(control_socket), "", 0, 0,
	  "The socket for osmperf: a path, or off. Empty is /run/osmperfmgr/PORTGUID.sock.\n"
	  "Read only at start.", true },
	{ "control_group", WORD, AT(control_group), "", 0, 0,
	  "A group, by name or number, that may read through the socket.", false },

	{ "periodic_dump_file", PATH, AT(periodic_file), "", 0, 0,
	  "A file to replace after a sweep, at most once per interval. Empty or off is none.\n"
	  "The format is text, mach, json, csv or prometheus.", false },
	{ "periodic_dump_format", FORMAT, AT(periodic_format), "json", 0, 0, NULL, false },
	{ "periodic_dump_interval", DURATION, AT(periodic_interval_ms), "0s", 0, YEAR, NULL, false },

	{ "alert_degraded_links", BOOLEAN, AT(alert_degraded), "TRUE", 0, 0,
	  "Alert on a link that runs below the width or speed that both ends support.", false },
	{ "alert_down_host_links", BOOLEAN, AT(alert_host_links), "FALSE", 0, 0,
	  "Raise link_down for a host's cable too, and so for each host that is off or rebooting.",
	  false },
	{ "adapter_down_delay", DURATION, AT(adapter_down_ms), "5m", 0, YEAR,
	  "How long a host may have a cable down and another up, before that is adapter_down.", false },
	{ "alert_silent_nodes", BOOLEAN, AT(alert_silent), "TRUE", 0, 0,
	  "Alert on a node that has not answered two tries in a row.", false },
	{ "alert_raw_ber", RATE, AT(alert_raw_ber), "1e-5", 0, 0,
	  "Alert on a port whose raw bit error rate has reached this. It clears at half.", false },
	{ "alert_effective_ber", RATE, AT(alert_effective_ber), "1e-11", 0, 0,
	  "The same for what is left after correction: uncorrectable blocks, and from HDR up\n"
	  "the symbol errors of one alert_window, each over the bits that the link signalled.", false },
	{ "alert_symbol_ber", RATE, AT(alert_symbol_ber), "1e-14", 0, 0, NULL, false },
	{ "alert_window", DURATION, AT(alert_window_ms), "1h", 1000, YEAR,
	  "How long errors count as recent. A counter that grows by its threshold within\n"
	  "the window raises an alert, which clears at half of that. 0 or off is no alert.", false },
};
/* clang-format on */

/* The table is followed by a threshold for each alert that has one. */
#define ALL_OPTIONS (PM_ARRAY_SIZE(options) + PM_ALERTS)

static const char *const clears_names[] = { "master", "always", "never", "full" };
static const char *const vendor_names[] = { "never", "asked", "always" };
const char *const pm_format_names[PM_FORMATS] = { "text", "mach", "json", "csv", "prometheus" };

struct row {
	struct option option;
	char key[48], preset[8];
};

/* NULL for an index that has no option. */
static const struct option *option_at(size_t index, struct row *row)
{
	if (index < PM_ARRAY_SIZE(options))
		return &options[index];

	uint32_t id = (uint32_t)(index - PM_ARRAY_SIZE(options));

	if (!pm_alert_kinds[id].counts)
		return NULL;
	snprintf(row->key, sizeof(row->key), "alert_%s", pm_alert_name(id));
	snprintf(row->preset, sizeof(row->preset), "%u", pm_alert_kinds[id].preset);
	row->option = (struct option){ .key = row->key,
				       .type = THRESHOLD,
				       .offset = (uint32_t)(AT(alert_at) + id * sizeof(uint64_t)),
				       .preset = row->preset,
				       .most = UINT64_MAX };
	return &row->option;
}

static size_t size_of(const struct option *option)
{
	switch (option->type) {
	case BOOLEAN:
		return sizeof(bool);
	case RATE:
		return sizeof(double);
	case FORMAT:
	case WORD:
		return PM_WORD_SIZE;
	case PATH:
		return PM_PATH_SIZE;
	default:
		return sizeof(uint64_t);
	}
}

static bool find_word(const char *text, const char *const *words, size_t count, uint64_t *index)
{
	for (*index = 0; *index < count; ++*index)
		if (!strcasecmp(text, words[*index]))
			return true;
	return false;
}

static bool parse_boolean(const char *text, bool *field, struct pm_error *error)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };
	uint64_t index;

	if (!find_word(text, words, PM_ARRAY_SIZE(words), &index))
		return pm_fail(error, "TRUE or FALSE");
	*field = index % 2;
	return true;
}

static bool parse_quantity(const struct option *option, const char *text, uint64_t *field,
			   struct pm_error *error)
{
	uint64_t value = 0;

	if (option->type == CLEARS) {
		if (!find_word(text, clears_names, PM_ARRAY_SIZE(clears_names), &value))
			return pm_fail(error, "master, always, full or never");
	} else if (option->type == VENDOR) {
		if (!find_word(text, vendor_names, PM_ARRAY_SIZE(vendor_names), &value))
			return pm_fail(error, "never, asked or always");
	} else if (option->type == INTERVAL) {
		if (strcasecmp(text, PM_OFF) != 0 && strcmp(text, "0") != 0 &&
		    (!pm_parse_duration(text, 0, &value) || value > option->most))
			return pm_fail(error,
				       "a time with a unit (ms, s, m, h or d) up to %s, or off",
				       pm_duration_text(option->most).text);
	} else if (option->type == DURATION || option->type == SECONDS) {
		if (!pm_parse_duration(text, option->type == SECONDS ? 1000 : 0, &value) ||
		    value < option->least || value > option->most)
			return pm_fail(error, "%s (ms, s, m, h or d), from %s to %s",
				       option->type == SECONDS ? "seconds or a time with a unit" :
								 "a time with a unit",
				       pm_duration_text(option->least).text,
				       pm_duration_text(option->most).text);
	} else if (option->type != THRESHOLD || strcasecmp(text, "off") != 0) {
		if (!pm_parse_number(text, &value) || value < option->least || value > option->most)
			return pm_fail(error, "a whole number from %" PRIu64 " to %" PRIu64,
				       option->least, option->most);
	}
	*field = value;
	return true;
}

static bool parse_rate(const char *text, double *field, struct pm_error *error)
{
	char *end;
	double rate = strtod(text, &end);

	if (strcasecmp(text, PM_OFF) != 0 && (end == text || *end || !(rate >= 0 && rate <= 1)))
		return pm_fail(error, "a rate such as 1e-5, or off");
	*field = rate > 0 ? rate : 0;
	return true;
}

static bool parse_string(const struct option *option, const char *text, char *field,
			 struct pm_error *error)
{
	size_t size = size_of(option);

	if (option->type == FORMAT) {
		uint64_t format;

		if (!find_word(text, pm_format_names, PM_FORMATS, &format))
			return pm_fail(error, "text, mach, json, csv or prometheus");
		text = pm_format_names[format];
	} else if (!strcmp(text, "(null)")) {
		/* How opensm writes a value that is not set. */
		text = "";
	} else if (!strcasecmp(text, PM_OFF) && option->type == PATH) {
		text = PM_OFF;
	}
	if (strlen(text) >= size)
		return pm_fail(error, "at most %zu bytes", size - 1);
	memset(field, 0, size);
	memcpy(field, text, strlen(text) + 1);
	return true;
}

static bool set_option(struct pm_config *config, const struct option *option, const char *text,
		       struct pm_error *error)
{
	void *field = (char *)config + option->offset;
	char shown[PM_NAME_MAX + 1];
	struct pm_error wanted;
	bool done;

	if (option->type == BOOLEAN)
		done = parse_boolean(text, field, &wanted);
	else if (option->type == RATE)
		done = parse_rate(text, field, &wanted);
	else if (option->type >= FORMAT)
		done = parse_string(option, text, field, &wanted);
	else
		done = parse_quantity(option, text, field, &wanted);
	if (done)
		return true;
	if (option->type == SECRET)
		return pm_fail(error, "%s takes a number of 64 bits, such as 0x12ab", option->key);
	pm_name_clean(shown, text);
	return pm_fail(error, "%s takes %.200s, not \"%.60s\"", option->key, wanted.text, shown);
}

void pm_config_defaults(struct pm_config *config)
{
	struct pm_error unused;
	struct row row;

	memset(config, 0, sizeof(*config));
	for (size_t i = 0; i < ALL_OPTIONS; i++) {
		const struct option *option = option_at(i, &row);

		if (option)
			set_option(config, option, option->preset, &unused);
	}
}

bool pm_config_set(struct pm_config *config, const char *key, const char *value,
		   struct pm_error *error)
{
	char shown[PM_NAME_MAX + 1];
	struct row row;

	for (size_t i = 0; i < ALL_OPTIONS; i++) {
		const struct option *option = option_at(i, &row);

		if (option && !strcasecmp(key, option->key))
			return set_option(config, option, value, error);
	}
	/* The secret may have run into its key. */
	if (!strncasecmp(key, "m_key", 5))
		return pm_fail(error, "unknown key that begins with \"m_key\"");
	pm_name_clean(shown, key);
	return pm_fail(error, "unknown key \"%.60s\"", shown);
}

static const char *show(char text[SHOWN_SIZE], const struct pm_config *config,
			const struct option *option)
{
	const void *field = (const char *)config + option->offset;

	switch (option->type) {
	case BOOLEAN:
		return *(const bool *)field ? "TRUE" : "FALSE";
	case CLEARS:
		return clears_names[*(const uint64_t *)field];
	case VENDOR:
		return vendor_names[*(const uint64_t *)field];
	case NUMBER:
	case THRESHOLD:
		snprintf(text, SHOWN_SIZE, "%" PRIu64, *(const uint64_t *)field);
		return text;
	case SECRET:
		return *(const uint64_t *)field ? "(hidden)" : "0";
	case RATE:
		snprintf(text, SHOWN_SIZE, "%g", *(const double *)field);
		return *(const double *)field > 0 ? text : PM_OFF;
	case INTERVAL:
		snprintf(text, SHOWN_SIZE, "%s", pm_duration_text(*(const uint64_t *)field).text);
		return *(const uint64_t *)field ? text : PM_OFF;
	case DURATION:
	case SECONDS:
		snprintf(text, SHOWN_SIZE, "%s", pm_duration_text(*(const uint64_t *)field).text);
		return text;
	default:
		snprintf(text, SHOWN_SIZE, "\"%s\"", (const char *)field);
		return text;
	}
}

uint32_t pm_config_update(struct pm_config *live, const struct pm_config *before,
			  struct pm_config *after, FILE *out)
{
	char from[SHOWN_SIZE], to[SHOWN_SIZE];
	uint32_t changes = 0;
	struct row row;

	for (size_t i = 0; i < ALL_OPTIONS; i++) {
		const struct option *option = option_at(i, &row);

		if (!option)
			continue;

		const char *old = (const char *)before + option->offset;
		char *wanted = (char *)after + option->offset;

		if (!memcmp(old, wanted, size_of(option)))
			continue;
		changes++;
		fprintf(out, "%s: %s -> %s%s\n", option->key, show(from, live, option),
			show(to, after, option),
			option->needs_restart ? " (at the next start)" : "");
		if (option->needs_restart)
			memcpy(wanted, old, size_of(option));
		else
			memcpy((char *)live + option->offset, wanted, size_of(option));
	}
	return changes;
}

void pm_config_write_sample(FILE *out)
{
	struct row row;

	fputs("# Settings of osmperfmgr, each at its default. See osmperfmgr.conf(5).\n"
	      "# The file is optional, and belongs beside opensm.conf, or is /etc/osmperfmgr/osmperfd.conf.\n"
	      "# osmperfd reads the same keys; osmperfd(8) says where its defaults differ.\n"
	      "# \"osmperf reload\", or \"perfmgr reload\" on opensm's console, reads it again.\n",
	      out);
	for (size_t i = 0; i < ALL_OPTIONS; i++) {
		const struct option *option = option_at(i, &row);

		if (!option)
			continue;
		if (option->help)
			fputc('\n', out);
		for (const char *help = option->help; help && *help; help += *help == '\n') {
			size_t size = strcspn(help, "\n");

			fprintf(out, "# %.*s\n", (int)size, help);
			help += size;
		}
		fprintf(out, "#%s %s\n", option->key, *option->preset ? option->preset : "\"\"");
	}
}
