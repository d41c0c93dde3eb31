/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What ib_core asks about the adapter and its port. */
#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>

#include "hca.h"

#define DEFAULT_GID_PREFIX 0xfe80000000000000ULL

struct hca_pd {
	struct ib_pd ib;
};

static int query_device(struct ib_device *device, struct ib_device_attr *attributes,
			struct ib_udata *user)
{
	attributes->kernel_cap_flags = IBK_LOCAL_DMA_LKEY;
	attributes->sys_image_guid = device->node_guid;
	attributes->max_pkeys = FAKE_HCA_PKEYS;
	return 0;
}

static int query_port(struct ib_device *device, u32 number, struct ib_port_attr *attributes)
{
	const struct fake_hca_port *port = &hca_of(device)->port;

	*attributes = (struct ib_port_attr){ .lid = port->lid,
					     .sm_lid = port->sm_lid,
					     .state = port->state,
					     .phys_state = port->physical_state,
					     .port_cap_flags = port->capabilities,
					     .gid_tbl_len = 1,
					     .pkey_tbl_len = FAKE_HCA_PKEYS,
					     .max_mtu = IB_MTU_4096,
					     .active_mtu = IB_MTU_4096,
					     .active_width = IB_WIDTH_4X,
					     .active_speed = IB_SPEED_EDR };
	return 0;
}

static int get_port_immutable(struct ib_device *device, u32 number, struct ib_port_immutable *port)
{
	*port = (struct ib_port_immutable){ .gid_tbl_len = 1,
					    .pkey_tbl_len = FAKE_HCA_PKEYS,
					    .core_cap_flags = RDMA_CORE_PORT_IBA_IB,
					    .max_mad_size = IB_MGMT_MAD_SIZE };
	return 0;
}

static int query_gid(struct ib_device *device, u32 number, int index, union ib_gid *gid)
{
	gid->global.subnet_prefix = cpu_to_be64(DEFAULT_GID_PREFIX);
	gid->global.interface_id = hca_of(device)->port.port_guid;
	return 0;
}

static int query_pkey(struct ib_device *device, u32 number, u16 index, u16 *pkey)
{
	if (index >= FAKE_HCA_PKEYS)
		return -EINVAL;
	*pkey = hca_of(device)->port.pkeys[index];
	return 0;
}

static int modify_port(struct ib_device *device, u32 number, int mask,
		       struct ib_port_modify *change)
{
	struct fake_hca_packet packet = { 0 };

	if (change->set_port_cap_mask & IB_PORT_SM)
		packet.kind = FAKE_HCA_SM_STARTED;
	else if (change->clr_port_cap_mask & IB_PORT_SM)
		packet.kind = FAKE_HCA_SM_ENDED;
	else
		return 0;
	return hca_tell_bridge(hca_of(device), &packet);
}

/* Sleeps, as a command to firmware does. */
static bool ask_bridge(struct hca *hca, const struct ib_mad *request, struct ib_mad *reply)
{
	struct fake_hca_packet packet = { .remote_lid = be16_to_cpu(IB_LID_PERMISSIVE) };
	bool answered;

	memcpy(packet.mad, request, sizeof(packet.mad));
	mutex_lock(&hca->local_lock);
	hca->answered = false;
	if (!hca_tell_bridge(hca, &packet))
		wait_event(hca->changed, hca->answered || hca->removed);
	spin_lock_irq(&hca->lock);
	answered = hca->answered;
	memcpy(reply, hca->answer, sizeof(hca->answer));
	spin_unlock_irq(&hca->lock);
	mutex_unlock(&hca->local_lock);
	return answered;
}

/* ibsim is this port's SMA. It has seen all that came by the wire, which has room for a GRH. */
static int process_mad(struct ib_device *device, int flags, u32 number, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *request, struct ib_mad *reply,
		       size_t *size, u16 *pkey_index)
{
	const struct ib_mad_hdr *header = &request->mad_hdr;

	if (grh || header->mgmt_class != IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE ||
	    header->attr_id == IB_SMP_ATTR_SM_INFO || header->method & IB_MGMT_METHOD_RESP)
		return IB_MAD_RESULT_SUCCESS;
	if (!ask_bridge(hca_of(device), request, reply))
		return IB_MAD_RESULT_FAILURE;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

/* ib_core insists on the rest, though this adapter has nothing to do for them. */

static int accept_pd(struct ib_pd *pd, struct ib_udata *user)
{
	return 0;
}

static int destroy_ah(struct ib_ah *ah, u32 flags)
{
	return 0;
}

static int destroy_cq(struct ib_cq *cq, struct ib_udata *user)
{
	return 0;
}

static int modify_qp(struct ib_qp *qp, struct ib_qp_attr *change, int mask, struct ib_udata *user)
{
	return 0;
}

static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 address, int access,
				 struct ib_udata *user)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static int dereg_mr(struct ib_mr *mr, struct ib_udata *user)
{
	return 0;
}

const struct ib_device_ops hca_verbs = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_UNKNOWN,
	.query_device = query_device,
	.query_port = query_port,
	.get_port_immutable = get_port_immutable,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.modify_port = modify_port,
	.process_mad = process_mad,
	.alloc_pd = accept_pd,
	.dealloc_pd = accept_pd,
	.destroy_ah = destroy_ah,
	.destroy_cq = destroy_cq,
	.modify_qp = modify_qp,
	.get_dma_mr = get_dma_mr,
	.reg_user_mr = reg_user_mr,
	.dereg_mr = dereg_mr,
	INIT_RDMA_OBJ_SIZE(ib_pd, hca_pd, ib),
};
