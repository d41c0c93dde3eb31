/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* QP0, QP1 and their completions. A send stays in its queue until the bridge takes it. */
#include "hca.h"

struct work {
	struct list_head list;
	struct ib_wc completion; /* with no QP if nobody waits for it */
	u8 *buffer;		 /* of a receive */
	struct fake_hca_packet packet;
};

struct hca_cq {
	struct ib_cq ib;
	struct list_head done;
	bool armed;
};

struct hca_ah {
	struct ib_ah ib;
	struct rdma_ah_attr address;
};

struct hca_qp {
	struct ib_qp ib;
};

static struct hca_cq *cq_of(struct ib_cq *cq)
{
	return container_of(cq, struct hca_cq, ib);
}

static struct rdma_ah_attr *address_of(struct ib_ah *ah)
{
	return &container_of(ah, struct hca_ah, ib)->address;
}

void hca_init_queues(struct hca *hca)
{
	spin_lock_init(&hca->lock);
	for (int qp = 0; qp < HCA_QPS; qp++) {
		INIT_LIST_HEAD(&hca->sends[qp]);
		INIT_LIST_HEAD(&hca->receives[qp]);
	}
}

static struct work *pop(struct list_head *queue)
{
	struct work *work = list_first_entry_or_null(queue, struct work, list);

	if (work)
		list_del(&work->list);
	return work;
}

/* Under the lock: ib_mad's handler only schedules work. It gives a QP one CQ for both ways. */
static void finish(struct work *work, enum ib_wc_status status)
{
	struct hca_cq *cq;

	if (!work->completion.qp) {
		kfree(work);
		return;
	}
	cq = cq_of(work->completion.qp->send_cq);
	work->completion.status = status;
	list_add_tail(&work->list, &cq->done);
	if (cq->armed) {
		cq->armed = false;
		cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
	}
}

static void queue_send(struct hca *hca, struct work *work)
{
	unsigned long flags;

	spin_lock_irqsave(&hca->lock, flags);
	if (hca->removed)
		finish(work, IB_WC_GENERAL_ERR);
	else
		list_add_tail(&work->list, &hca->sends[work->packet.local_qp]);
	spin_unlock_irqrestore(&hca->lock, flags);
	wake_up(&hca->changed);
}

int hca_tell_bridge(struct hca *hca, const struct fake_hca_packet *packet)
{
	struct work *work = kzalloc(sizeof(*work), GFP_KERNEL);

	if (!work)
		return -ENOMEM;
	work->packet = *packet;
	queue_send(hca, work);
	return 0;
}

int hca_take(struct hca *hca, unsigned int qp, struct fake_hca_packet *packet)
{
	struct work *work;

	spin_lock_irq(&hca->lock);
	work = pop(&hca->sends[qp]);
	if (work) {
		*packet = work->packet;
		finish(work, IB_WC_SUCCESS);
	}
	spin_unlock_irq(&hca->lock);
	return work ? 0 : -EAGAIN;
}

int hca_receive(struct hca *hca, const struct fake_hca_packet *packet)
{
	struct work *work;

	if (packet->local_qp >= HCA_QPS)
		return -EINVAL;
	spin_lock_irq(&hca->lock);
	work = pop(&hca->receives[packet->local_qp]);
	if (work) {
		memcpy(work->buffer + sizeof(struct ib_grh), packet->mad, sizeof(packet->mad));
		work->completion.byte_len = sizeof(struct ib_grh) + sizeof(packet->mad);
		work->completion.slid = packet->remote_lid;
		work->completion.src_qp = packet->remote_qp;
		work->completion.pkey_index = packet->pkey_index;
		finish(work, IB_WC_SUCCESS);
	}
	spin_unlock_irq(&hca->lock);
	return work ? 0 : -ENOBUFS;
}

/* Not IB_WC_WR_FLUSH_ERR, on which ib_mad would post each send again. */
void hca_flush(struct hca *hca)
{
	struct work *work, *next;
	LIST_HEAD(unsent);

	spin_lock_irq(&hca->lock);
	hca->removed = true;
	for (int qp = 0; qp < HCA_QPS; qp++)
		list_splice_tail_init(&hca->sends[qp], &unsent);
	list_for_each_entry_safe(work, next, &unsent, list)
		finish(work, IB_WC_GENERAL_ERR);
	spin_unlock_irq(&hca->lock);
	wake_up(&hca->changed);
}

/* An adapter with no DMA device is given kernel addresses. */
static void *memory_of(const struct ib_sge *piece)
{
	return (void *)(uintptr_t)piece->addr; /* NOLINT(performance-no-int-to-ptr) */
}

static void gather(u8 mad[FAKE_HCA_MAD_SIZE], const struct ib_send_wr *request)
{
	size_t filled = 0;

	for (int i = 0; i < request->num_sge; i++) {
		size_t size = request->sg_list[i].length;

		if (size > FAKE_HCA_MAD_SIZE - filled)
			size = FAKE_HCA_MAD_SIZE - filled;
		memcpy(mad + filled, memory_of(&request->sg_list[i]), size);
		filled += size;
	}
}

static int post_send(struct ib_qp *qp, const struct ib_send_wr *request,
		     const struct ib_send_wr **failed)
{
	for (; request; request = request->next) {
		const struct ib_ud_wr *datagram = ud_wr(request);
		struct work *work = kzalloc(sizeof(*work), GFP_ATOMIC);

		if (!work) {
			*failed = request;
			return -ENOMEM;
		}
		gather(work->packet.mad, request);
		work->packet.local_qp = qp->qp_num;
		work->packet.remote_qp = datagram->remote_qpn;
		work->packet.remote_lid = rdma_ah_get_dlid(address_of(datagram->ah));
		work->packet.pkey_index = datagram->pkey_index;
		work->completion =
			(struct ib_wc){ .wr_cqe = request->wr_cqe, .opcode = IB_WC_SEND, .qp = qp };
		queue_send(hca_of(qp->device), work);
	}
	return 0;
}

static int post_recv(struct ib_qp *qp, const struct ib_recv_wr *request,
		     const struct ib_recv_wr **failed)
{
	struct hca *hca = hca_of(qp->device);
	unsigned long flags;

	for (; request; request = request->next) {
		struct work *work = kzalloc(sizeof(*work), GFP_ATOMIC);

		if (!work) {
			*failed = request;
			return -ENOMEM;
		}
		work->buffer = memory_of(request->sg_list);
		work->completion = (struct ib_wc){
			.wr_cqe = request->wr_cqe, .opcode = IB_WC_RECV, .qp = qp, .port_num = 1
		};
		spin_lock_irqsave(&hca->lock, flags);
		list_add_tail(&work->list, &hca->receives[qp->qp_num]);
		spin_unlock_irqrestore(&hca->lock, flags);
	}
	return 0;
}

static int create_cq(struct ib_cq *cq, const struct ib_cq_init_attr *wanted, struct ib_udata *user)
{
	INIT_LIST_HEAD(&cq_of(cq)->done);
	return 0;
}

static int poll_cq(struct ib_cq *cq, int room, struct ib_wc *completions)
{
	struct hca *hca = hca_of(cq->device);
	struct work *work, *next;
	unsigned long flags;
	int count = 0;

	spin_lock_irqsave(&hca->lock, flags);
	list_for_each_entry_safe(work, next, &cq_of(cq)->done, list) {
		if (count == room)
			break;
		completions[count++] = work->completion;
		list_del(&work->list);
		kfree(work);
	}
	spin_unlock_irqrestore(&hca->lock, flags);
	return count;
}

static int req_notify_cq(struct ib_cq *cq, enum ib_cq_notify_flags wanted)
{
	struct hca *hca = hca_of(cq->device);
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&hca->lock, flags);
	cq_of(cq)->armed = true;
	missed = wanted & IB_CQ_REPORT_MISSED_EVENTS && !list_empty(&cq_of(cq)->done);
	spin_unlock_irqrestore(&hca->lock, flags);
	return missed;
}

static int create_qp(struct ib_qp *qp, struct ib_qp_init_attr *wanted, struct ib_udata *user)
{
	if (wanted->qp_type != IB_QPT_SMI && wanted->qp_type != IB_QPT_GSI)
		return -EOPNOTSUPP;
	qp->qp_num = wanted->qp_type == IB_QPT_GSI;
	return 0;
}

/* No completion may outlive its QP. */
static int destroy_qp(struct ib_qp *qp, struct ib_udata *user)
{
	struct hca *hca = hca_of(qp->device);
	struct list_head *done = &cq_of(qp->send_cq)->done;
	struct work *work, *next;

	spin_lock_irq(&hca->lock);
	list_splice_init(&hca->receives[qp->qp_num], done);
	list_for_each_entry_safe(work, next, done, list) {
		if (work->completion.qp == qp) {
			list_del(&work->list);
			kfree(work);
		}
	}
	spin_unlock_irq(&hca->lock);
	return 0;
}

static int create_ah(struct ib_ah *ah, struct rdma_ah_init_attr *wanted, struct ib_udata *user)
{
	*address_of(ah) = *wanted->ah_attr;
	return 0;
}

static int query_ah(struct ib_ah *ah, struct rdma_ah_attr *address)
{
	*address = *address_of(ah);
	return 0;
}

const struct ib_device_ops hca_queue_verbs = {
	.post_send = post_send,
	.post_recv = post_recv,
	.create_cq = create_cq,
	.poll_cq = poll_cq,
	.req_notify_cq = req_notify_cq,
	.create_qp = create_qp,
	.destroy_qp = destroy_qp,
	.create_ah = create_ah,
	.query_ah = query_ah,
	INIT_RDMA_OBJ_SIZE(ib_ah, hca_ah, ib),
	INIT_RDMA_OBJ_SIZE(ib_cq, hca_cq, ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, hca_qp, ib),
};
