/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* For a module that stands in front of a library's functions. */
#ifndef TESTS_SUPPORT_PRELOADS_PRELOAD_H
#define TESTS_SUPPORT_PRELOADS_PRELOAD_H

#include <dlfcn.h>

#define EXPORTED __attribute__((visibility("default")))
#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

#endif
