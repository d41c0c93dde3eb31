/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One port's requests in one sweep, sent one at a time so that its readings are in order. */
#ifndef PLUGIN_CORE_SWEEP_PORT_POLL_H
#define PLUGIN_CORE_SWEEP_PORT_POLL_H

#include "reading.h"

/* The last three come for each attribute in turn. */
enum pm_step {
	PM_STEP_DONE,
	PM_STEP_GLANCE, /* see glance.h; no function here takes such a poll */
	PM_STEP_CAPABILITIES,
	PM_STEP_READ,
	PM_STEP_CLEAR,
	PM_STEP_VERIFY, /* only this reading shows whether the clear happened */
};

/* Why a request has no reply. */
enum pm_no_reply {
	PM_NO_REPLY_TIMEOUT,	/* the kernel sent it, so the node has failed to answer */
	PM_NO_REPLY_REFUSED,	/* the kernel would not send it */
	PM_NO_REPLY_UNREPORTED, /* the kernel may still send it */
};

struct pm_poll {
	struct pm_reading reading; /* what is not yet booked; its values outlast that */
	pm_set read;		   /* all counters read so far */
	pm_set changed;		   /* those of them that differ from their last reading */
	pm_set to_clear;	   /* of this attribute */
	pm_set unconfirmed;	   /* these fell in the last reply, which is being asked again */
	uint8_t number;
	uint8_t step;
	uint8_t attribute; /* enum pm_attribute_index */
	uint8_t tries;	   /* at this step */
	uint8_t capabilities;
	bool last_blank;    /* that reply was all zeros */
	bool second_pass;   /* only to clear */
	bool clear_pending; /* the Set was slow to leave, so it may lose far more than usual */
	bool incomplete;
	bool answered; /* a request for counters got some reply */
	bool timed_out;
	bool unreported;
	bool abandoned; /* its last request is still out */
};

void pm_poll_begin(struct pm_round *round, struct pm_poll *poll, struct pm_node *node,
		   struct pm_port *port, bool second_pass);

/* False if the poll turns out to be over. */
bool pm_poll_request(struct pm_round *round, struct pm_poll *poll, uint32_t tid,
		     struct pm_request *request);

void pm_poll_on_reply(struct pm_round *round, struct pm_poll *poll, const uint8_t *mad,
		      size_t length);
void pm_poll_on_no_reply(struct pm_round *round, struct pm_poll *poll, enum pm_no_reply cause);

/*
 * A device may ignore an optional attribute, so no sweep waits out the timeouts of such a request.
 * The poll ends without the reply. If that comes after all, we wait for the next one.
 */
bool pm_poll_may_abandon(const struct pm_poll *poll);
void pm_poll_abandon(struct pm_poll *poll);

/* "mad" is NULL if no reply came. */
void pm_poll_on_late_outcome(struct pm_round *round, const struct pm_poll *poll, const uint8_t *mad,
			     size_t length);

/* Stops expecting such late replies, which a new struct pm_sweep or a changed DB cannot match. */
void pm_poll_forget_abandoned(struct pm_round *round);

/* Books or holds what the poll found, however far it got. */
void pm_poll_end(struct pm_round *round, struct pm_poll *poll);

#endif
