/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef TESTS_UNIT_REPORT_METRICS_SUITES_H
#define TESTS_UNIT_REPORT_METRICS_SUITES_H

#include <check.h>

TCase *text_tests(void);
TCase *export_tests(void);

#endif
