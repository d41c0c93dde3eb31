/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "port_poll.h"

#include <string.h>

#include "address.h"
#include "clears.h"
#include "fec_plan.h"
#include "held.h"
#include "osmperfmgr/db/fec.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/db/redirect.h"
#include "osmperfmgr/util/trace.h"
#include "refusals.h"

/* For busy, bad, suspicious and redirected replies. The kernel retries if no reply comes. */
#define MOST_TRIES 3

static bool at_optional(const struct pm_poll *poll)
{
	return poll->step != PM_STEP_CAPABILITIES && poll->attribute >= PM_FIRST_OPTIONAL;
}

static bool attribute_due(const struct pm_round *round, const struct pm_poll *poll)
{
	const struct pm_attribute *attribute = &pm_attributes[poll->attribute];
	const struct pm_port *port = poll->reading.port;

	if (poll->second_pass)
		return attribute->counters & pm_cells_get(port->cells, PM_CELL_CLEAR_WANTED, 0);
	if (poll->attribute == PM_EXTENDED_SPEEDS_COUNTERS)
		return port->flags & PM_PORT_FEC_DUE ||
		       (attribute->trigger & poll->changed && pm_fec_wanted(round, port));
	if (!poll->reading.report_growth || attribute->every == 1)
		return attribute->every;
	/* Ports take their turns in different sweeps, so that all sweeps cost the same. */
	return attribute->trigger & poll->changed ||
	       (attribute->every &&
		(round->db->stat[PM_STAT_SWEEPS] + poll->number) % attribute->every == 0);
}

static void set_step(struct pm_poll *poll, enum pm_step step)
{
	poll->step = step;
	poll->tries = 0;
	poll->unconfirmed = 0;
	poll->last_blank = false;
}

/* Goes to the first attribute from this one on that the port needs. */
static void read_from(const struct pm_round *round, struct pm_poll *poll, uint32_t attribute)
{
	set_step(poll, PM_STEP_READ);
	poll->to_clear = 0;
	poll->clear_pending = false;
	for (poll->attribute = (uint8_t)attribute; poll->attribute < PM_ATTRIBUTES;
	     poll->attribute++)
		if (attribute_due(round, poll) && pm_may_ask(poll->reading.node, poll->attribute) &&
		    pm_attribute_counters(poll->attribute, poll->capabilities))
			return;
	poll->step = PM_STEP_DONE;
}

/* Growth since a saved reading counts too, unless it may be older than the alert window. */
static bool growth_is_news(const struct pm_round *round, const struct pm_port *port)
{
	return port->flags & PM_PORT_WATCHED ||
	       pm_read_within(port, round->now.wall_ms, round->config->alert_window_ms);
}

void pm_poll_begin(struct pm_round *round, struct pm_poll *poll, struct pm_node *node,
		   struct pm_port *port, bool second_pass)
{
	*poll = (struct pm_poll){ .reading = { .node = node,
					       .port = port,
					       .reread = second_pass ? UINT64_MAX : 0,
					       .report_growth = growth_is_news(round, port) },
				  .number = pm_port_number(round->db, node, port),
				  .step = PM_STEP_CAPABILITIES,
				  .capabilities = node->capabilities,
				  .second_pass = second_pass };
	port->flags |= PM_PORT_BUSY;
	if (!pm_needs_capabilities(round, node))
		read_from(round, poll, 0);
}

/* Books or holds what has been read so far. False if memory is short. */
static bool submit(struct pm_round *round, struct pm_poll *poll)
{
	struct pm_reading *reading = &poll->reading;

	if (!round->first_pass)
		reading->clear_later = 0;

	bool done = reading->held ? pm_held_add(round, reading) : pm_reading_book(round, reading);

	reading->reread |= reading->sample.counters;
	reading->sample.counters = reading->sample.wide = reading->then_cleared =
		reading->clear_later = 0;
	poll->incomplete |= !done;
	return done;
}

/* Book the reading before sending the Set that clears those counts from the hardware. */
static bool prepare_clear(struct pm_round *round, struct pm_poll *poll)
{
	if (round->policy < PM_CLEAR_AT_ONCE)
		return false;
	poll->reading.then_cleared = poll->to_clear;
	if (!submit(round, poll))
		return false;
	pm_clears_count_try(round, poll->reading.port, poll->to_clear);
	return true;
}

static uint16_t attribute_id(const struct pm_poll *poll)
{
	return poll->step == PM_STEP_CAPABILITIES ? PM_CLASS_PORT_INFO :
						    pm_attributes[poll->attribute].id;
}

bool pm_poll_request(struct pm_round *round, struct pm_poll *poll, uint32_t tid,
		     struct pm_request *request)
{
	if (poll->step == PM_STEP_CLEAR && !prepare_clear(round, poll))
		read_from(round, poll, poll->attribute + 1U);
	if (poll->step == PM_STEP_DONE)
		return false;
	pm_address_of(&request->to, round, poll->reading.port);
	request->timeout_ms = (uint32_t)round->config->mad_timeout_ms;
	request->retries = (uint32_t)round->config->mad_retries;
	if (poll->step == PM_STEP_CLEAR) {
		/* A retry could clear twice, with no reading between. */
		request->retries = 0;
		pm_mad_clear(request->mad, tid, poll->number, poll->to_clear);
		PM_TRACE(counter_clear, poll->reading.node->guid, poll->number, poll->to_clear);
	} else {
		pm_mad_get(request->mad, tid, attribute_id(poll), poll->number);
	}
	round->db->stat[PM_STAT_MADS]++;
	PM_TRACE(mad_send, poll->reading.node->guid, poll->number, tid, attribute_id(poll));
	return true;
}

static void set_capabilities(const struct pm_round *round, struct pm_poll *poll,
			     uint8_t capabilities)
{
	poll->capabilities = poll->reading.node->capabilities = capabilities;
	poll->reading.node->flags |= PM_NODE_CAPS_FRESH;
	pm_fec_plan_node(round, poll->reading.node);
}

/* Fall back only if no port has ever answered PortCountersExtended. */
static bool lacks_extended(const struct pm_round *round, const struct pm_poll *poll)
{
	if (poll->step != PM_STEP_READ || poll->attribute != PM_PORT_COUNTERS_EXTENDED)
		return false;
	PM_FOR_EACH_PORT(port, round->db, poll->reading.node)
		if (port->flags & PM_PORT_WIDE_DATA)
			return false;
	return poll->number != 0;
}

/* A switch may have FEC counters at some ports and refuse them at others. */
static void note_refusal(const struct pm_poll *poll, bool outright)
{
	bool of_port = outright && poll->attribute == PM_EXTENDED_SPEEDS_COUNTERS;

	if (of_port)
		pm_port_note(poll->reading.port, PM_NOTE_NO_FEC, true);
	if (outright && !of_port)
		pm_set_refusals(poll->reading.node, poll->attribute, PM_MOST_REFUSALS);
	else
		pm_count_refusal(poll->reading.node, poll->attribute);
}

static void give_up_step(struct pm_round *round, struct pm_poll *poll, bool unsupported)
{
	if (poll->step == PM_STEP_CLEAR) {
		set_step(poll, PM_STEP_VERIFY);
	} else if (poll->step == PM_STEP_CAPABILITIES && !unsupported) {
		poll->incomplete = true;
		poll->step = PM_STEP_DONE;
	} else if (poll->step == PM_STEP_CAPABILITIES) {
		set_capabilities(round, poll, poll->capabilities);
		read_from(round, poll, 0);
	} else if (unsupported && lacks_extended(round, poll)) {
		set_capabilities(round, poll,
				 poll->capabilities &
					 ~(PM_CAP_WIDE_DATA | PM_CAP_UNICAST | PM_CAP_WIDE_ERRORS));
		read_from(round, poll, 0);
	} else {
		if (!at_optional(poll))
			poll->incomplete = true;
		else
			note_refusal(poll, unsupported);
		read_from(round, poll, poll->attribute + 1U);
	}
}

static void ask_again(struct pm_round *round, struct pm_poll *poll)
{
	if (++poll->tries == MOST_TRIES)
		give_up_step(round, poll, false);
}

static void take_capabilities(struct pm_round *round, struct pm_poll *poll, const uint8_t *mad)
{
	if (pm_mad_blank(mad) && !poll->last_blank) {
		poll->last_blank = true;
		ask_again(round, poll);
		return;
	}
	set_capabilities(round, poll, pm_mad_capabilities(mad));
	read_from(round, poll, 0);
}

/* Returns the counters that have fallen since their last reading, and notes those that differ. */
static pm_set compare(const struct pm_poll *poll, const struct pm_sample *sample, pm_set *changed)
{
	/* The baselines of errors are in cells. */
	pm_set still_zero =
		poll->reading.port->cells ? 0 : sample->zeros & ~PM_TRAFFIC_SET & ~poll->read;
	pm_set fell = 0;

	PM_FOR_EACH_BIT(id, sample->counters & PM_TOTAL_SET & ~PM_FEC_SET & ~still_zero) {
		uint64_t last = poll->read & PM_BIT(id) ? poll->reading.sample.value[id] :
							  pm_port_baseline(poll->reading.port, id);

		fell |= sample->value[id] < last ? PM_BIT(id) : 0;
		*changed |= sample->value[id] && sample->value[id] != last ? PM_BIT(id) : 0;
	}
	return fell;
}

static pm_set fec_falls(const struct pm_round *round, const struct pm_poll *poll,
			const struct pm_sample *sample)
{
	const struct pm_fec *fec = pm_fec_find(round->db, poll->reading.port);
	pm_set fell = 0;

	PM_FOR_EACH_BIT(id, PM_FEC_SET) {
		uint64_t booked = fec ? fec->baseline[id - PM_FIRST_FEC] : 0;

		if (sample->value[id] <
		    (poll->read & PM_BIT(id) ? poll->reading.sample.value[id] : booked))
			fell |= PM_BIT(id);
	}
	return fell;
}

/* With no baseline, a false reply of zeros shows no fall, and would make old counts look new. */
static bool lacks_baselines(const struct pm_round *round, const struct pm_poll *poll)
{
	uint16_t flags = poll->reading.port->flags;

	if (poll->attribute == PM_EXTENDED_SPEEDS_COUNTERS)
		return !(poll->read & PM_FEC_SET) && !pm_fec_known(round->db, poll->reading.port);
	return !at_optional(poll) && (flags & PM_PORT_INHERITED ||
				      (flags & PM_PORT_LINKED && !(flags & PM_PORT_SOURCES)));
}

/* Skips FEC counters that read all zeros, once. The rest of the poll still counts. */
static bool skip_blank_fec_reply(const struct pm_round *round, struct pm_poll *poll)
{
	struct pm_fec *fec = pm_fec_find(round->db, poll->reading.port);

	if (!fec || fec->blank)
		return false;
	fec->blank = true;
	read_from(round, poll, poll->attribute + 1U);
	return true;
}

/* A port that has carried traffic shows only zeros if its PMA is not ready, or after a reset. */
static bool skip_blank_reply(const struct pm_round *round, struct pm_poll *poll)
{
	struct pm_port *port = poll->reading.port;

	if (poll->attribute == PM_EXTENDED_SPEEDS_COUNTERS)
		return skip_blank_fec_reply(round, poll);
	if ((port->flags & PM_PORT_BLANK && !round->spot) || !pm_port_baseline(port, PM_RCV_DATA))
		return false;
	/* Zeros must last from one sweep to the next, and not just for seconds. */
	if (!round->spot)
		port->flags |= PM_PORT_BLANK;
	poll->incomplete = true;
	poll->step = PM_STEP_DONE;
	return true;
}

/*
 * A false fall would count the old value twice. So one that we did not cause, or that comes in a
 * reply of zeros, is believed only when the next reply shows it too.
 */
static bool confirm_falls(struct pm_round *round, struct pm_poll *poll, const uint8_t *mad,
			  pm_set fell)
{
	pm_set ours =
		poll->to_clear | pm_cells_get(poll->reading.port->cells, PM_CELL_CLEAR_SENT, 0);
	bool blank = pm_mad_blank(mad);
	pm_set unconfirmed = blank ? fell : fell & ~ours;

	if (unconfirmed & ~poll->unconfirmed || (blank && !poll->last_blank)) {
		poll->unconfirmed = unconfirmed;
		poll->last_blank = blank;
		ask_again(round, poll);
		return false;
	}
	if (blank && fell & ~ours && skip_blank_reply(round, poll))
		return false;
	poll->reading.fell |= (fell & ~ours) != 0;
	pm_clears_note_falls(poll->reading.port, fell);
	if (poll->clear_pending)
		pm_port_mark(poll->reading.port, fell & poll->to_clear);
	return true;
}

static void keep_sample(struct pm_round *round, struct pm_poll *poll,
			const struct pm_sample *sample, uint32_t tid)
{
	struct pm_reading *reading = &poll->reading;

	/* The values begin as zeros. */
	PM_FOR_EACH_BIT(id, sample->counters & (~sample->zeros | poll->read))
		reading->sample.value[id] = sample->value[id];
	if (sample->counters & PM_FEC_SET)
		memcpy(reading->sample.lane, sample->lane, sizeof(sample->lane));
	reading->sample.counters |= sample->counters;
	reading->sample.wide |= sample->wide;
	reading->sample.zeros = (reading->sample.zeros & ~sample->counters) | sample->zeros;
	reading->tids[poll->attribute] = tid;
	reading->mono_us = round->now.mono_us;
	poll->read |= sample->counters;
}

static void take_counters(struct pm_round *round, struct pm_poll *poll, const uint8_t *mad)
{
	struct pm_sample sample;
	pm_set changed = 0;

	pm_mad_sample(mad, poll->attribute, poll->capabilities, &sample);

	pm_set fell = compare(poll, &sample, &changed);

	if (sample.counters & PM_FEC_SET) {
		if (!pm_mad_sample_lanes(mad, poll->reading.port->link.speed, &sample)) {
			round->db->stat[PM_STAT_FAILURES]++;
			give_up_step(round, poll, false);
			return;
		}
		fell = fec_falls(round, poll, &sample);
	}
	if ((fell || lacks_baselines(round, poll)) && !confirm_falls(round, poll, mad, fell))
		return;
	keep_sample(round, poll, &sample, pm_mad_tid(mad));
	poll->changed |= changed;
	if (at_optional(poll) &&
	    pm_refusals(poll->reading.node, poll->attribute) != PM_ANSWERS_SLOWLY)
		pm_set_refusals(poll->reading.node, poll->attribute, 0);
	if (poll->step == PM_STEP_VERIFY) {
		pm_clears_report(round, &poll->reading, poll->to_clear);
	} else if (pm_attributes[poll->attribute].clear != PM_CLEAR_NEVER) {
		poll->to_clear =
			pm_clears_plan(round, &poll->reading, sample.counters, poll->second_pass);
		if (poll->to_clear) {
			set_step(poll, PM_STEP_CLEAR);
			return;
		}
	}
	read_from(round, poll, poll->attribute + 1U);
}

void pm_poll_on_reply(struct pm_round *round, struct pm_poll *poll, const uint8_t *mad,
		      size_t length)
{
	enum pm_verdict verdict = pm_mad_check(mad, length, attribute_id(poll));

	/* Its baselines can come from memory while the reply is decoded. */
	__builtin_prefetch(poll->reading.port->traffic);
	__builtin_prefetch(&poll->reading.port->cells);
	PM_TRACE(mad_reply, poll->reading.node->guid, poll->number, pm_mad_tid(mad), verdict);
	poll->reading.held |= round->lids_doubted;
	if (verdict == PM_REPLY_GOOD) {
		poll->answered |= poll->step != PM_STEP_CAPABILITIES;
		if (poll->step == PM_STEP_CAPABILITIES)
			take_capabilities(round, poll, mad);
		else if (poll->step == PM_STEP_CLEAR)
			set_step(poll, PM_STEP_VERIFY);
		else
			take_counters(round, poll, mad);
		return;
	}

	bool redirected =
		verdict == PM_REPLY_REDIRECT && pm_address_redirect(round, poll->reading.port, mad);
	bool unsupported = verdict == PM_REPLY_UNSUPPORTED;
	bool declined = unsupported && at_optional(poll);

	if (!redirected && !declined)
		round->db->stat[PM_STAT_FAILURES]++;
	/* A Set is never repeated without a reading first: it may have run. */
	if (++poll->tries == MOST_TRIES || poll->step == PM_STEP_CLEAR || declined ||
	    (verdict == PM_REPLY_REDIRECT && !redirected))
		give_up_step(round, poll, unsupported);
}

void pm_poll_on_no_reply(struct pm_round *round, struct pm_poll *poll, enum pm_no_reply cause)
{
	bool was_sent = cause == PM_NO_REPLY_TIMEOUT;

	round->db->stat[PM_STAT_FAILURES]++;
	round->db->stat[PM_STAT_TIMEOUTS] += cause != PM_NO_REPLY_REFUSED;
	/* A Set that is still queued may run at any time, and clear counts that we never read. */
	if (poll->clear_pending && !was_sent)
		pm_port_mark(poll->reading.port, poll->to_clear);
	poll->clear_pending = poll->step == PM_STEP_CLEAR && cause == PM_NO_REPLY_UNREPORTED;
	if (poll->step == PM_STEP_CLEAR || (at_optional(poll) && was_sent)) {
		give_up_step(round, poll, false);
		return;
	}
	/* The redirect may have ended. Drop it for all ports, or each would time out in turn. */
	if (was_sent)
		PM_FOR_EACH_PORT(port, round->db, poll->reading.node)
			pm_redirect_drop(port);
	poll->timed_out = was_sent;
	poll->unreported = cause == PM_NO_REPLY_UNREPORTED;
	poll->incomplete |= !at_optional(poll);
	poll->step = PM_STEP_DONE;
}

bool pm_poll_may_abandon(const struct pm_poll *poll)
{
	return poll->attribute >= PM_FIRST_OPTIONAL && poll->step == PM_STEP_READ &&
	       !poll->second_pass &&
	       pm_refusals(poll->reading.node, poll->attribute) != PM_ANSWERS_SLOWLY;
}

void pm_poll_abandon(struct pm_poll *poll)
{
	struct pm_node *node = poll->reading.node;

	pm_count_refusal(node, poll->attribute);
	pm_set_refusals(node, poll->attribute,
			pm_refusals(node, poll->attribute) | PM_ANSWERS_SLOWLY);
	poll->abandoned = true;
	poll->step = PM_STEP_DONE;
}

void pm_poll_on_late_outcome(struct pm_round *round, const struct pm_poll *poll, const uint8_t *mad,
			     size_t length)
{
	if (mad && pm_mad_check(mad, length, pm_attributes[poll->attribute].id) == PM_REPLY_GOOD) {
		pm_set_refusals(poll->reading.node, poll->attribute, PM_ANSWERS_SLOWLY);
		return;
	}
	round->db->stat[PM_STAT_FAILURES]++;
	round->db->stat[PM_STAT_TIMEOUTS] += !mad;
	pm_stop_awaiting(poll->reading.node, poll->attribute);
}

void pm_poll_forget_abandoned(struct pm_round *round)
{
	PM_FOR_EACH_NODE(node, round->db)
		for (uint32_t attribute = PM_FIRST_OPTIONAL; attribute < PM_ATTRIBUTES; attribute++)
			pm_stop_awaiting(node, attribute);
}

void pm_poll_end(struct pm_round *round, struct pm_poll *poll)
{
	struct pm_reading *reading = &poll->reading;

	reading->last = true;
	reading->whole = !poll->second_pass && !poll->incomplete && poll->read & PM_DATA_SET;
	if (!submit(round, poll))
		reading->port->flags &= ~PM_PORT_BUSY;
}
