/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The requests that one port needs in one sweep, one at a time. Only the sweep calls these. */
#ifndef PLUGIN_CORE_SWEEP_PORT_POLL_H
#define PLUGIN_CORE_SWEEP_PORT_POLL_H

#include "osmperfmgr/sweep/sweep.h"

/* What all polls share. */
struct pm_round {
	struct pm_db *db;
	const struct pm_config *config;
	const struct pm_observer *observer;
	enum pm_clear_policy policy;
	uint16_t *pkeys;
	uint32_t pkey_count;
	uint16_t default_pkey_index;
	bool clears_wanted; /* some port waits for a save */
	uint64_t lines_left, lines_dropped;
};

/* In the order in which they come. */
enum pm_step {
	PM_STEP_CAPABILITIES,
	PM_STEP_COUNTERS,
	PM_STEP_CLEAR,
	PM_STEP_VERIFY,
	PM_STEP_EXTENDED,
	PM_STEP_RCV_DETAILS,
	PM_STEP_XMIT_DETAILS,
	PM_STEP_DONE,
};

struct pm_poll {
	struct pm_node *node;
	struct pm_port *port;
	uint32_t read;	   /* the counters read so far */
	uint32_t to_clear; /* for PM_STEP_CLEAR */
	uint8_t number;
	uint8_t step;
	uint8_t tries; /* at this step */
	uint8_t capabilities;
	bool second_pass;   /* only to clear */
	bool report_growth; /* growth has happened while we watched */
	bool incomplete;
	bool answered; /* a request for counters got some reply */
	bool timed_out;
	uint64_t growth[PM_COUNTERS];
};

/* The index of a P_Key in the local table, full membership first; -1 if it is not there. */
int32_t pm_pkey_index(const struct pm_round *round, uint16_t pkey);

bool pm_needs_capabilities(const struct pm_round *round, const struct pm_node *node);

void pm_poll_begin(struct pm_round *round, struct pm_poll *poll, struct pm_node *node,
		   struct pm_port *port, bool second_pass);

/* False if the poll turns out to be over. */
bool pm_poll_request(struct pm_round *round, struct pm_poll *poll, uint32_t tid,
		     struct pm_request *request);

void pm_poll_on_reply(struct pm_round *round, struct pm_poll *poll, const uint8_t *mad,
		      size_t length);
void pm_poll_on_silence(struct pm_round *round, struct pm_poll *poll, bool timed_out);

/* Records and reports what the poll found, however far it got. */
void pm_poll_end(struct pm_round *round, struct pm_poll *poll, int64_t wall_ms);

/* Logs a line about this sweep, if the cap allows. */
void pm_round_log(struct pm_round *round, const char *format, ...) PM_PRINTF(2, 3);

/* Sets poll->to_clear after a reading of PortCounters, or notes the wish for after a save. */
void pm_clears_plan(struct pm_round *round, struct pm_poll *poll, const struct pm_sample *sample,
		    uint32_t fell);

/* Records that the Set is about to be sent. False if it must not be. */
bool pm_clears_commit(struct pm_round *round, struct pm_poll *poll);

#endif
