/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What the bridge and the module say to each other. Each open of the device is one adapter with one
 * port, and closing it is a hot removal. It polls as POLLIN while FAKE_HCA_TAKE_QP0 has a packet,
 * and as POLLPRI while FAKE_HCA_TAKE_QP1 has.
 */
#ifndef FAKE_HCA_INTERFACE_H
#define FAKE_HCA_INTERFACE_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define FAKE_HCA_DEVICE "fake_hca"
#define FAKE_HCA_MAD_SIZE 256
#define FAKE_HCA_PKEYS 32

struct fake_hca_port {
	char name[32]; /* of the adapter */
	__be64 node_guid, port_guid;
	__u32 capabilities;
	__u16 lid, sm_lid;
	__u16 pkeys[FAKE_HCA_PKEYS];
	__u8 state, physical_state;
};

enum fake_hca_kind {
	FAKE_HCA_MAD,
	FAKE_HCA_SM_STARTED, /* these two carry no MAD: the port's IsSM bit is to change */
	FAKE_HCA_SM_ENDED,
};

struct fake_hca_packet {
	__u8 mad[FAKE_HCA_MAD_SIZE];
	__u32 local_qp, remote_qp;
	__u16 remote_lid, pkey_index;
	__u32 kind;
};

/* Registers the adapter with ib_core. */
#define FAKE_HCA_PLUG _IOW('f', 0, struct fake_hca_port)
/* Changes the port, with the events that a driver would send. */
#define FAKE_HCA_UPDATE _IOW('f', 1, struct fake_hca_port)
/* Each completes the oldest send of a queue, or fails with EAGAIN. */
#define FAKE_HCA_TAKE_QP0 _IOR('f', 2, struct fake_hca_packet)
#define FAKE_HCA_TAKE_QP1 _IOR('f', 3, struct fake_hca_packet)
/* A packet from the wire. Fails with ENOBUFS if no receive is posted. */
#define FAKE_HCA_RECEIVE _IOW('f', 4, struct fake_hca_packet)
/* The reply to a directed SMP of no hops, whose sender sleeps until then. */
#define FAKE_HCA_ANSWER _IOW('f', 5, struct fake_hca_packet)

#endif
