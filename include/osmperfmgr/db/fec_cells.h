/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The cells of bit error rates. Their "when" is 0. */
#ifndef OSMPERFMGR_DB_FEC_CELLS_H
#define OSMPERFMGR_DB_FEC_CELLS_H

/* These numbers are in state files. Kinds 48 to 63 are kept for this list. */
enum pm_fec_cell_kind {
	PM_CELL_FEC_RATE = 49, /* only in a snapshot: what struct pm_fec holds besides its totals */
	PM_CELL_FEC_TOP,       /* per FEC counter: its total from bit 48 up */
	PM_CELL_FEC_LANE,      /* per lane past the usual ones: its last reading */
	PM_CELL_FEC_DOUBTS,    /* low rates in a row that we put down to the master's clears */
	PM_CELL_EFFECTIVE = 60, /* see below */
				/* 61 and 62 are only in snapshots: see state/phy_snapshot.c. */
};

/* Its ids: the rate in parts per 10^18, and the blocks and time that are saved up for the next. */
enum { PM_EFFECTIVE_RATE, PM_EFFECTIVE_BLOCKS, PM_EFFECTIVE_MS };

#endif
