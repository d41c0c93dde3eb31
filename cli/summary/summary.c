/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf summary": the fabric on one screen, and over a span its report. */
#include "../common/command.h"
#include "../history/span.h"
#include "census.h"
#include "track_record.h"

#include "osmperfmgr/health/verdict.h"

#include <stdlib.h>

#define LABEL "%-19s"

struct summary {
	const struct pm_db *db;
	struct census census;
	struct pm_judgement verdict;
	struct track_record past; /* only if the DB is a span's */
};

static struct pm_short_text link_of(const struct cable_group *group)
{
	return group->link.state ? pm_human_link(&group->link) : pm_short_text("down");
}

static void write_count(FILE *out, const char *label, struct pm_cable_count count,
			const char *missing)
{
	fprintf(out, LABEL "%u", label, count.expected);
	if (count.up < count.expected)
		fprintf(out, ", of which %u %s", count.expected - count.up, missing);
	fputc('\n', out);
}

static void write_tiers(FILE *out, const struct census *census)
{
	const struct cable_group *group = census->groups, *end = group + census->group_count;

	for (uint32_t tier = 0; tier <= census->tiers; tier++) {
		const char *separator = tier ? "; cables onward: " : "";

		fprintf(out, LABEL, tier ? pm_short_text("  tier %u", tier).text : "  to hosts");
		if (tier)
			fprintf(out, "%u switch%s", census->switches_in[tier],
				census->switches_in[tier] == 1 ? "" : "es");
		for (; group != end && group->tier == tier; group++, separator = ", ")
			fprintf(out, "%s%u %s%s", separator, group->count,
				group->link.state ? "at " : "", link_of(group).text);
		fputc('\n', out);
	}
}

static struct pm_short_text as_share(double figure)
{
	return pm_human_share(figure, false);
}

static struct pm_short_text as_imbalance(double figure)
{
	return pm_short_text("%.1fx", figure);
}

static struct pm_short_text as_times(double figure)
{
	return pm_short_text("%.0f times", figure);
}

static void write_leaders(FILE *out, const char *label, const struct leaders *leaders,
			  struct pm_short_text (*text)(double), bool counted)
{
	if (!leaders->count && !counted)
		return;
	fprintf(out, LABEL "%s", label, leaders->count ? "" : "none");
	for (uint32_t i = 0; i < leaders->count; i++)
		fprintf(out, "%s%s %s", i ? ", " : "", leaders->name[i].text,
			text(leaders->figure[i]).text);
	if (counted && leaders->offered > leaders->count)
		fprintf(out, ", and %u more", leaders->offered - leaders->count);
	fputc('\n', out);
}

/* Rounded down, so that only a fabric with no outage shows 100%. */
static void write_availability(FILE *out, const char *label, double share)
{
	if (share >= 0)
		fprintf(out, LABEL "up %.3f%% of the time\n", label,
			(double)(uint32_t)(share * 1e5) / 1e3);
}

static void write_past(FILE *out, const struct track_record *past)
{
	fprintf(out, LABEL "%u raised, %u of them critical\n", "Alerts", past->alerts_raised,
		past->critical_raised);
	write_availability(out, "Switches' cables", past->switch_availability);
	write_availability(out, "Hosts' cables", past->host_availability);
	write_leaders(out, "Peak loads", &past->peaks, as_share, false);
	write_leaders(out, "Failing cables", &past->cables, as_times, true);
	write_leaders(out, "Failing switches", &past->switches, as_times, true);
}

static void write_verdict(FILE *out, const struct pm_judgement *verdict)
{
	uint32_t of_kind[PM_ALERTS] = { 0 };

	fprintf(out, LABEL "%s%s%s", "Verdict", pm_severity_name(verdict->severity),
		verdict->unknown ? ": " : "", verdict->unknown ? verdict->unknown : "");
	for (uint32_t i = 0; i < verdict->active; i++)
		of_kind[verdict->alerts[i].id]++;
	for (uint32_t id = 0; id < PM_ALERTS; id++)
		if (of_kind[id])
			fprintf(out, ", %u %s", of_kind[id], pm_alert_name(id));
	if (verdict->silenced)
		fprintf(out, ", %u silenced", verdict->silenced);
	if (verdict->stale + verdict->inactive)
		fprintf(out, ", %u ports stale or not active", verdict->stale + verdict->inactive);
	fputc('\n', out);
}

static void write_summary(FILE *out, const struct summary *summary)
{
	const struct census *census = &summary->census;
	const struct coverage *coverage = &summary->past.coverage;

	if (summary->db->of_span)
		fprintf(out, "From %s to %s. The fabric is as at the end, and loads are means.\n",
			pm_human_time((uint64_t)coverage->since_ms).text,
			pm_human_time((uint64_t)coverage->until_ms).text);
	else
		write_verdict(out, &summary->verdict);
	write_count(out, "Hosts", census->hosts, "off");
	write_count(out, "Adapters", census->adapters, "down");
	write_count(out, "Switches", census->switches, "lost");
	write_count(out, "Cables", census->cables, "down");
	write_tiers(out, census);
	if (census->oversubscribed.count)
		fprintf(out, LABEL "%.3g:1 at worst, at %s\n", "Oversubscription",
			census->oversubscribed.figure[0], census->oversubscribed.name[0].text);
	if (census->capacity > 0)
		fprintf(out, LABEL "%s of %s between switches\n", "Capacity lost",
			as_share(census->lost / census->capacity).text,
			pm_human_scaled(8 * census->capacity, "b/s").text);
	write_leaders(out, "Busiest uplinks", &census->busiest, as_share, false);
	write_leaders(out, "Least balanced", &census->least_balanced, as_imbalance, false);
	if (summary->db->of_span)
		write_past(out, &summary->past);
}

/* The names, and the figure of the first. */
static void leader_fields(struct pm_records *records, const char *key, const char *figure_key,
			  const struct leaders *leaders)
{
	const char *names[LEADERS];

	for (uint32_t i = 0; i < leaders->count; i++)
		names[i] = leaders->name[i].text;
	pm_field_texts(records, key, names, leaders->count);
	pm_field_real(records, figure_key, leaders->count ? leaders->figure[0] : -1, 4);
}

static void count_fields(struct pm_records *records, const char *key, const char *missing_key,
			 struct pm_cable_count count)
{
	pm_field_number(records, key, true, count.expected);
	pm_field_number(records, missing_key, true, count.expected - count.up);
}

static void tier_fields(struct pm_records *records, const struct census *census)
{
	uint64_t switches[TIERS], tiers[MOST_GROUPS], counts[MOST_GROUPS];
	struct pm_short_text links[MOST_GROUPS];
	const char *texts[MOST_GROUPS];

	for (uint32_t i = 0; i < census->tiers; i++)
		switches[i] = census->switches_in[i + 1];
	for (uint32_t i = 0; i < census->group_count; i++) {
		tiers[i] = census->groups[i].tier;
		counts[i] = census->groups[i].count;
		links[i] = link_of(&census->groups[i]);
		texts[i] = links[i].text;
	}
	pm_field_numbers(records, "switches_by_tier", switches, census->tiers);
	pm_field_numbers(records, "cable_tiers", tiers, census->group_count);
	pm_field_texts(records, "cable_links", texts, census->group_count);
	pm_field_numbers(records, "cable_counts", counts, census->group_count);
}

static void summary_fields(struct pm_records *records, const void *item)
{
	static const struct summary blank;
	const struct summary *summary = item ? item : &blank;
	const struct census *census = &summary->census;
	const struct track_record *past = &summary->past;
	bool of_span = item && summary->db->of_span;

	pm_field_number(records, "time_ms", item, item ? summary->db->stat[PM_STAT_TAKEN_MS] : 0);
	pm_field_text(records, "verdict",
		      of_span ? NULL : pm_severity_name(summary->verdict.severity));
	pm_field_number(records, "alerts", !of_span, summary->verdict.active);
	pm_field_number(records, "silenced_alerts", !of_span, summary->verdict.silenced);
	count_fields(records, "hosts", "hosts_off", census->hosts);
	count_fields(records, "adapters", "adapters_down", census->adapters);
	count_fields(records, "switches", "switches_lost", census->switches);
	count_fields(records, "cables", "cables_down", census->cables);
	tier_fields(records, census);
	leader_fields(records, "most_oversubscribed", "oversubscription", &census->oversubscribed);
	pm_field_real(records, "capacity_bytes_per_second", census->capacity, 0);
	pm_field_real(records, "lost_bytes_per_second", census->lost, 0);
	leader_fields(records, "busiest_uplinks", "uplink_utilisation", &census->busiest);
	leader_fields(records, "least_balanced", "imbalance", &census->least_balanced);
	pm_field_number(records, "since_ms", of_span, (uint64_t)past->coverage.since_ms);
	pm_field_number(records, "alerts_raised", of_span, past->alerts_raised);
	pm_field_number(records, "critical_alerts_raised", of_span, past->critical_raised);
	pm_field_real(records, "switch_cable_availability",
		      of_span ? past->switch_availability : -1, 6);
	pm_field_real(records, "host_cable_availability", of_span ? past->host_availability : -1,
		      6);
	leader_fields(records, "peak_ports", "peak_utilisation", &past->peaks);
	leader_fields(records, "failing_cables", "most_cable_failures", &past->cables);
	leader_fields(records, "failing_switches", "most_switch_failures", &past->switches);
}

static bool query_summary(const struct request *request, struct result *result)
{
	struct summary *summary = result_allocate(result, 1, sizeof(*summary));

	if (!summary)
		return false;
	if (!request->span.asked)
		summary->db = span_load(request, result);
	else if (span_check_source(request, &result->error))
		summary->db = result_keep_db(result, track_record_read(&summary->past, request,
								       result->notes.stream,
								       &result->error));
	if (!summary->db)
		return false;
	if (!request->span.asked && !pm_judge(&summary->verdict, summary->db, NULL,
					      source_why_too_old(&request->source, summary->db)))
		return pm_fail(&result->error, "out of memory");
	result_keep(result, summary->verdict.alerts, free);
	census_take(&summary->census, summary->db);
	write_summary(result->above.stream, summary);
	result->rows = (struct pm_rows){ .source = summary,
					 .each = pm_only_row,
					 .fields = summary_fields };
	return true;
}

const struct command summary_command = {
	.name = "summary",
	.summary = "show the whole fabric on one screen",
	.more = "With --since 7d it is the weekly report: availability, peaks, and what keeps failing.\n",
	.query = query_summary,
	.options = OPTIONS(SPAN, ANY_SOURCE),
	.outputs = RECORDS,
};
