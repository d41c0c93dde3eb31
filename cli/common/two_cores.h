/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* For work that is long on a large fabric, and falls into halves. */
#ifndef CLI_COMMON_TWO_CORES_H
#define CLI_COMMON_TWO_CORES_H

/* For the first member of a half, so that no two threads write to one cache line. */
#define OWN_CACHE_LINES _Alignas(64)

/* Runs the job for each half, and waits for both. With no second core, it runs them in turn. */
void run_on_two_cores(void *(*job)(void *half), void *first, void *second);

#endif
