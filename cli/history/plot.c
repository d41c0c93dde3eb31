/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "plot.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "osmperfmgr/report/humanize.h"

#include "../common/clock.h"
#include "store/port_facts.h"

#define LABEL_WIDTH 9
#define BARS 8

/* The bars of BER are a decade each, from here up. */
#define LOWEST_BER_DECADE (-11)

static void put_bar(FILE *out, double height)
{
	static const char *const bars[BARS] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };

	fputs(height < 0  ? " " :
	      height == 0 ? "_" :
			    bars[(size_t)PM_MIN(height * BARS, BARS - 1)],
	      out);
}

/* From 0 to 1, of a point and the highest value in its row. Negative if unknown. */
typedef double height_fn(const struct point *point, double highest);

static void put_row(FILE *out, const char *label, const struct series *series,
		    const struct point *points, height_fn *height, double highest,
		    const char *summary)
{
	fprintf(out, "  %-*s", LABEL_WIDTH - 2, label);
	for (uint32_t i = 0; i < series->step_count; i++) {
		if (series->steps[i].recorded)
			put_bar(out, height(&points[i], highest));
		else
			fputs("·", out);
	}
	fprintf(out, " %s\n", summary);
}

static double load_height(const struct point *point, double highest)
{
	return point->utilisation.mean / highest;
}

static double stall_height(const struct point *point, double highest)
{
	return point->stall.mean / highest;
}

static double wait_height(const struct point *point, double highest)
{
	return point->wait_ticks.mean / highest;
}

static double error_height(const struct point *point, double highest)
{
	return point->unread ? -1 : (double)point->errors / highest;
}

static double ber_height(const struct point *point, double highest)
{
	double decades = log10(point->raw_ber) - LOWEST_BER_DECADE;

	return point->raw_ber > 0 ? PM_MAX(decades, 0.5) / highest : point->raw_ber;
}

struct summary {
	double sum, weight, peak;
	bool lower_bound;
};

static void add(struct summary *summary, struct figure figure, bool lower_bound,
		const struct step *step)
{
	double weight =
		figure.mean < 0 && !lower_bound ? 0 : (double)(step->until_ms - step->since_ms);

	summary->lower_bound |= lower_bound;
	summary->sum += PM_MAX(figure.mean, 0) * weight;
	summary->weight += weight;
	summary->peak = PM_MAX(summary->peak, figure.peak);
}

static bool is_known(const struct summary *summary)
{
	return summary->lower_bound ? summary->sum > 0 : summary->weight > 0;
}

static struct pm_short_text shares(const struct summary *summary)
{
	if (!is_known(summary))
		return pm_short_text("unknown");
	return pm_short_text(
		"mean %s, peak %s",
		pm_human_share(summary->sum / summary->weight, summary->lower_bound).text,
		pm_human_share(summary->peak, summary->lower_bound).text);
}

/* What a port counts while it is unread shows at its next reading, if the span has one. */
static struct pm_short_text error_total(const struct series *series, const struct point *points)
{
	bool known = false, lower_bound = false, ends_unread = false;
	uint64_t errors = 0;

	for (uint32_t i = 0; i < series->step_count; i++) {
		errors = pm_capped_sum(errors, points[i].errors);
		known |= !points[i].unread;
		lower_bound |= points[i].errors_lower_bound;
		if (series->steps[i].recorded)
			ends_unread = points[i].unread;
	}
	if (!known)
		return pm_short_text("unknown");
	return pm_short_text("%s in all",
			     pm_human_count(errors, true, lower_bound || ends_unread).text);
}

static double heat_height(const struct point *point, double highest)
{
	return point->heat ? PM_MAX(celsius_of_fact(point->heat), 1) / highest : -1;
}

/* From -15 dBm up. */
static double light_height(const struct point *point, double highest)
{
	return point->rx_loss ? PM_MAX(dbm_of_fact(point->rx_loss) + 15, 1) / highest : -1;
}

static void plot_module(FILE *out, const struct series *series, const struct point *points)
{
	uint64_t heat = 0, loss = 0;

	for (uint32_t i = 0; i < series->step_count; i++) {
		heat = PM_MAX(heat, points[i].heat);
		loss = PM_MAX(loss, points[i].rx_loss);
	}
	if (heat)
		put_row(out, "heat", series, points, heat_height, 100,
			pm_short_text("peak %g C", celsius_of_fact(heat)).text);
	if (loss)
		put_row(out, "light", series, points, light_height, 20,
			pm_short_text("least %g dBm", dbm_of_fact(loss)).text);
}

void plot_port(FILE *out, const struct series *series, const struct point *points)
{
	struct summary load = { 0 }, stall = { 0 }, wait = { 0 };
	uint64_t most_errors = 1;
	const char *ber_mark = "";
	double ber = -1;

	for (uint32_t i = 0; i < series->step_count; i++) {
		add(&load, points[i].utilisation, points[i].load_lower_bound, &series->steps[i]);
		add(&stall, points[i].stall, points[i].wait_lower_bound, &series->steps[i]);
		add(&wait, points[i].wait_ticks, points[i].wait_lower_bound, &series->steps[i]);
		most_errors = PM_MAX(most_errors, points[i].errors);
		ber = PM_MAX(ber, points[i].raw_ber);
		if (points[i].ber_lower_bound)
			ber_mark = ">=";
	}
	put_row(out, "load", series, points, load_height, 1, shares(&load).text);
	if (!is_known(&stall) && is_known(&wait))
		put_row(out, "wait", series, points, wait_height, PM_MAX(wait.peak, 1),
			pm_short_text("peak %s%s ticks/s", pm_bound_mark(wait.lower_bound),
				      pm_human_scaled(wait.peak, "").text)
				.text);
	else
		put_row(out, "stall", series, points, stall_height, 1, shares(&stall).text);
	put_row(out, "errors", series, points, error_height, (double)most_errors,
		error_total(series, points).text);
	put_row(out, "BER", series, points, ber_height, BARS,
		ber < 0 ? "unknown" : pm_short_text("peak %s%.1e", ber_mark, ber).text);
	plot_module(out, series, points);
}

static struct pm_short_text label_of(const struct series *series, uint32_t step)
{
	int64_t length_ms = series->step_ms * series->step_count;
	struct pm_short_text label = pm_short_text("|");
	struct tm local = { 0 };

	localtime_r(&(time_t){ series->steps[step].since_ms / 1000 }, &local);
	strftime(label.text + 1, sizeof(label.text) - 1,
		 length_ms > 2 * DAY_MS	 ? "%b %d %R" :
		 series->step_ms < 60000 ? "%T" :
					   "%R",
		 &local);
	return label;
}

void plot_axis(FILE *out, const struct series *series)
{
	int every = strlen(label_of(series, 0).text) > 10 ? 16 : 12;

	fprintf(out, "%*s", LABEL_WIDTH, "");
	for (uint32_t step = 0; step < series->step_count; step += (uint32_t)every)
		fprintf(out, "%-*s", step + (uint32_t)every < series->step_count ? every : 0,
			label_of(series, step).text);
	fputc('\n', out);
}

void plot_legend(FILE *out, const struct series *series)
{
	fprintf(out,
		"From %s to %s. A column is %s.\n"
		"Load and stall are of sending, up to 100%%; BER is from 1e%d to 1e%d.\n"
		"\"_\" is 0, a blank is unknown, and \"·\" was not recorded.\n",
		pm_human_time((uint64_t)series->steps[0].since_ms).text,
		pm_human_time((uint64_t)series->steps[series->step_count - 1].until_ms).text,
		pm_duration_text((uint64_t)series->step_ms).text, LOWEST_BER_DECADE,
		LOWEST_BER_DECADE + BARS);
}
