/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Sets of small numbers: of counters, of alerts, of cell kinds. */
#ifndef OSMPERFMGR_UTIL_BITSET_H
#define OSMPERFMGR_UTIL_BITSET_H

#include <stdbool.h>
#include <stdint.h>

typedef uint64_t pm_set;

#define PM_SET_SIZE 64
#define PM_BIT(n) (UINT64_C(1) << (n))

/* The outer loop runs once. It only declares the 64-bit variable beside the 32-bit one. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define PM_FOR_EACH_BIT(id, set) \
	for (pm_set id##_rest = (set); id##_rest; id##_rest = 0) \
		for (uint32_t id; id##_rest && (id = (uint32_t)__builtin_ctzll(id##_rest), true); \
		     id##_rest &= id##_rest - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline uint32_t pm_set_count(pm_set set)
{
	return (uint32_t)__builtin_popcountll(set);
}

#endif
