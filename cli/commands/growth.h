/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a port counted between two states, as far as that can be known. */
#ifndef CLI_COMMANDS_GROWTH_H
#define CLI_COMMANDS_GROWTH_H

#include "osmperfmgr/health/view.h"

enum change {
	CHANGE_NONE,
	CHANGE_GREW,
	CHANGE_CLEARED,	  /* by clear or clear_counters: what came before that is lost */
	CHANGE_RESTARTED, /* the totals began again from the hardware's, whose age is unknown */
	CHANGE_NEW,	  /* a first reading: when its counts happened is unknown */
	CHANGE_GONE,
	CHANGE_BACK,
	CHANGE_UNSURE, /* no growth was seen, but some may have been missed */
	CHANGE_DOWN,
	CHANGE_UP,
	CHANGE_RECABLED,  /* it has another peer */
	CHANGE_RETRAINED, /* its link has another width or speed */
};

struct growth {
	/* The port's latest view, but total[], known, lower_bound and stale are the growth's. */
	struct pm_port_view view;
	struct pm_port_view old;
	int64_t interval_ms; /* between the two readings; -1 if there are not two */
	enum change change;
};

const char *change_name(enum change change);

/* The port must be in one of the two at least. */
void growth_measure(struct growth *growth, const struct pm_db *before, const struct pm_db *after,
		    uint64_t guid, uint8_t number);

#endif
