/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Compares how much ports wait to send, where some give a share of time and others only ticks. */
#ifndef OSMPERFMGR_DB_WAITING_H
#define OSMPERFMGR_DB_WAITING_H

#include "osmperfmgr/db/view.h"

/*
 * A figure to sort by, negative if nothing is known. Stalls of 1% and more come first. Ticks of an
 * unknown length may be any share, so they follow, ahead of the stalls that are known to be small.
 */
double pm_waiting_rank(const struct pm_port_view *view);

#endif
