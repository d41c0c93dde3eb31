/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* USDT probes of the provider "osmperfmgr". docs/tracing.md lists them and their arguments. */
#ifndef OSMPERFMGR_UTIL_TRACE_H
#define OSMPERFMGR_UTIL_TRACE_H

#ifdef PM_NO_PROBES
#define PM_TRACE(...) ((void)0)
#else
#define SDT_USE_VARIADIC
#include <sys/sdt.h>
#define PM_TRACE(...) STAP_PROBEV(osmperfmgr, __VA_ARGS__)
#endif

#endif
