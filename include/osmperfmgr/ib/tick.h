/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The length of XmitWait's tick, as the bytes that a port could have sent in it. */
#ifndef OSMPERFMGR_IB_TICK_H
#define OSMPERFMGR_IB_TICK_H

#include "osmperfmgr/util/base.h"

/* A tick is a number of bytes, 0 if unknown, and perhaps this flag. It is in state files. */
#define PM_TICK_BYTES 0x1ff
#define PM_TICK_WHOLE_PORT 0x200 /* else so many on each lane */
#define PM_TICK_BITS 10

#define PM_TICK_QUANTUM (8 | PM_TICK_WHOLE_PORT)
#define PM_TICK_SWITCH_IB 32

#define PM_NVIDIA 0x2c9

/* By NodeInfo's VendorID and DeviceID. */
uint16_t pm_tick_of_device(uint32_t vendor, uint16_t device);

#endif
