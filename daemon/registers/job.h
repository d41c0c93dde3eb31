/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The job that osmperfmgr/manager/register_reader.h describes. */
#ifndef DAEMON_REGISTERS_JOB_H
#define DAEMON_REGISTERS_JOB_H

#include "osmperfmgr/manager/discovery.h"
#include "osmperfmgr/manager/register_reader.h"

enum pm_discovery_status read_registers(FILE *in, FILE *out);

#endif
