/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The character device through which the bridge plugs, feeds and removes an adapter. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "hca.h"

static int open_hca(struct inode *inode, struct file *file)
{
	struct hca *hca = ib_alloc_device(hca, ib);

	if (!hca)
		return -ENOMEM;
	hca_init_queues(hca);
	mutex_init(&hca->local_lock);
	init_waitqueue_head(&hca->changed);
	hca->ib.node_type = RDMA_NODE_IB_CA;
	hca->ib.phys_port_cnt = 1;
	hca->ib.num_comp_vectors = 1;
	ib_set_device_ops(&hca->ib, &hca_verbs);
	ib_set_device_ops(&hca->ib, &hca_queue_verbs);
	file->private_data = hca;
	return 0;
}

static int remove_hca(struct inode *inode, struct file *file)
{
	struct hca *hca = file->private_data;

	hca_flush(hca);
	if (hca->registered)
		ib_unregister_device(&hca->ib);
	ib_dealloc_device(&hca->ib);
	return 0;
}

static int plug(struct hca *hca, const struct fake_hca_port *port)
{
	int error;

	if (hca->registered || !memchr(port->name, 0, sizeof(port->name)))
		return -EINVAL;
	hca->port = *port;
	hca->ib.node_guid = port->node_guid;
	error = ib_register_device(&hca->ib, port->name, NULL);
	hca->registered = !error;
	return error;
}

static void announce(struct hca *hca, enum ib_event_type type)
{
	struct ib_event event = { .device = &hca->ib, .element.port_num = 1, .event = type };

	ib_dispatch_event(&event);
}

static int update(struct hca *hca, const struct fake_hca_port *port)
{
	struct fake_hca_port old = hca->port;
	bool active = port->state == IB_PORT_ACTIVE;

	if (!hca->registered)
		return -ENODEV;
	hca->port = *port;
	if (old.lid != port->lid)
		announce(hca, IB_EVENT_LID_CHANGE);
	if (old.sm_lid != port->sm_lid)
		announce(hca, IB_EVENT_SM_CHANGE);
	if (memcmp(old.pkeys, port->pkeys, sizeof(old.pkeys)) != 0)
		announce(hca, IB_EVENT_PKEY_CHANGE);
	if (active != (old.state == IB_PORT_ACTIVE))
		announce(hca, active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
	return 0;
}

static int answer(struct hca *hca, const struct fake_hca_packet *packet)
{
	spin_lock_irq(&hca->lock);
	memcpy(hca->answer, packet->mad, sizeof(hca->answer));
	hca->answered = true;
	spin_unlock_irq(&hca->lock);
	wake_up(&hca->changed);
	return 0;
}

static int take(struct hca *hca, unsigned int qp, void __user *to)
{
	struct fake_hca_packet packet;
	int error = hca_take(hca, qp, &packet);

	if (error)
		return error;
	return copy_to_user(to, &packet, sizeof(packet)) ? -EFAULT : 0;
}

static long control_hca(struct file *file, unsigned int command, unsigned long argument)
{
	void __user *user = (void __user *)argument; /* NOLINT(performance-no-int-to-ptr) */
	struct hca *hca = file->private_data;
	struct fake_hca_packet packet;
	struct fake_hca_port port;

	switch (command) {
	case FAKE_HCA_PLUG:
		return copy_from_user(&port, user, sizeof(port)) ? -EFAULT : plug(hca, &port);
	case FAKE_HCA_UPDATE:
		return copy_from_user(&port, user, sizeof(port)) ? -EFAULT : update(hca, &port);
	case FAKE_HCA_TAKE_QP0:
		return take(hca, 0, user);
	case FAKE_HCA_TAKE_QP1:
		return take(hca, 1, user);
	case FAKE_HCA_RECEIVE:
		return copy_from_user(&packet, user, sizeof(packet)) ? -EFAULT :
								       hca_receive(hca, &packet);
	case FAKE_HCA_ANSWER:
		return copy_from_user(&packet, user, sizeof(packet)) ? -EFAULT :
								       answer(hca, &packet);
	default:
		return -ENOTTY;
	}
}

static __poll_t poll_hca(struct file *file, poll_table *table)
{
	struct hca *hca = file->private_data;

	poll_wait(file, &hca->changed, table);
	return (list_empty(&hca->sends[0]) ? 0 : EPOLLIN) |
	       (list_empty(&hca->sends[1]) ? 0 : EPOLLPRI);
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = open_hca,
	.release = remove_hca,
	.unlocked_ioctl = control_hca,
	.poll = poll_hca,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = FAKE_HCA_DEVICE,
	.fops = &operations,
};

module_misc_device(device);
MODULE_DESCRIPTION("An InfiniBand adapter that carries only MADs, for tests");
MODULE_LICENSE("Dual BSD/GPL");
