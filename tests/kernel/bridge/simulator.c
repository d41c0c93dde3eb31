/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* ibsim 0.10's protocol: datagrams on abstract sockets. Debian ships no header for it. */
#include "simulator.h"

#include <endian.h>
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "mad.h"

#define CONTROL_MAGIC 0xdeadbeef
#define PERMISSIVE_LID 0xffff

enum call { REFUSED = 0, ATTACH = 1, NODE_INFO = 7, PORT_INFO = 8, SET_SM = 9, PKEY_TABLE = 10 };

/* Byte offsets in the two attributes. */
enum { NODE_GUID = 12 };
enum { LID = 16, SM_LID = 18, CAPABILITIES = 20, STATE = 32, PHYSICAL_STATE = 33 };

/* In host order. The reply has the same form. */
struct control_message {
	uint32_t magic, client, call, size;
	uint8_t body[UMAD_LEN_SMP_DATA];
};

struct attachment {
	uint32_t id; /* our process in the call, and our client number in the reply */
	uint32_t qp, is_sm;
	char node[32];
};

/* In network order. A LID takes the first half of a word. */
struct data_message {
	uint16_t to_lid, unused1, from_lid, unused2;
	uint32_t to_qp, from_qp, status, unused3;
	uint64_t size;
	uint8_t mad[FAKE_HCA_MAD_SIZE];
};

struct address {
	struct sockaddr_un name;
	socklen_t size;
};

/* ibsim counts the final NUL as part of a name. A negative number is left out. */
static struct address address_of(const char *socket_name, const char *role, long number)
{
	struct address address = { .name.sun_family = AF_UNIX };
	char *text = address.name.sun_path + 1;
	size_t room = sizeof(address.name.sun_path) - 1;

	if (number < 0)
		snprintf(text, room, "%s:%s", socket_name, role);
	else
		snprintf(text, room, "%s:%s%ld", socket_name, role, number);
	address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(text) + 2);
	return address;
}

static int open_socket(struct address own)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM, 0);

	if (fd < 0 || bind(fd, (struct sockaddr *)&own.name, own.size))
		err(1, "cannot bind to %s", own.name.sun_path + 1);
	return fd;
}

static void connect_socket(int fd, struct address peer)
{
	if (connect(fd, (struct sockaddr *)&peer.name, peer.size))
		err(1, "cannot connect to %s", peer.name.sun_path + 1);
}

static void call(const struct simulator *simulator, enum call what, void *body, uint32_t size)
{
	struct control_message message = {
		.magic = CONTROL_MAGIC, .client = simulator->client, .call = what, .size = size
	};

	memcpy(message.body, body, size);
	if (write(simulator->control, &message, sizeof(message)) < 0 ||
	    read(simulator->control, &message, sizeof(message)) < 0)
		err(1, "ibsim is gone");
	if (message.call == REFUSED)
		errx(1, "ibsim refuses call %d", what);
	memcpy(body, message.body, size);
}

void simulator_attach(struct simulator *simulator, const char *socket_name, const char *node)
{
	struct attachment attachment = { .id = (uint32_t)getpid() };

	*simulator = (struct simulator){
		.control = open_socket(address_of(socket_name, "ctl", getpid())),
		.data = open_socket(address_of(socket_name, "in", getpid())),
	};
	connect_socket(simulator->control, address_of(socket_name, "ctl", -1));
	snprintf(attachment.node, sizeof(attachment.node), "%s", node);
	call(simulator, ATTACH, &attachment, sizeof(attachment));
	simulator->client = attachment.id;
	connect_socket(simulator->data, address_of(socket_name, "out", simulator->client));
}

void simulator_read_port(const struct simulator *simulator, struct fake_hca_port *port)
{
	uint8_t node[UMAD_LEN_SMP_DATA] = { 0 }, info[UMAD_LEN_SMP_DATA] = { 0 };

	call(simulator, NODE_INFO, node, sizeof(node));
	call(simulator, PORT_INFO, info, sizeof(info));
	call(simulator, PKEY_TABLE, port->pkeys, sizeof(port->pkeys));

	uint64_t guid = big_endian(node + NODE_GUID, 8);

	port->node_guid = htobe64(guid);
	port->port_guid = htobe64(guid + 1); /* ibsim's rule for port 1 */
	port->lid = (uint16_t)big_endian(info + LID, 2);
	port->sm_lid = (uint16_t)big_endian(info + SM_LID, 2);
	port->capabilities = (uint32_t)big_endian(info + CAPABILITIES, 4);
	port->state = info[STATE] & 0xf;
	port->physical_state = info[PHYSICAL_STATE] >> 4;
	for (size_t i = 0; i < FAKE_HCA_PKEYS; i++)
		port->pkeys[i] = be16toh(port->pkeys[i]);
}

void simulator_set_sm(const struct simulator *simulator, bool is_sm)
{
	uint32_t value = is_sm;

	call(simulator, SET_SM, &value, sizeof(value));
}

void simulator_send(const struct simulator *simulator, const struct fake_hca_packet *packet)
{
	/* ibsim puts our LID in place of 0. */
	struct data_message message = {
		.to_lid = htobe16(packet->remote_lid),
		.from_lid = packet->remote_lid == PERMISSIVE_LID ? PERMISSIVE_LID : 0,
		.to_qp = htobe32(packet->remote_qp),
		.from_qp = htobe32(packet->local_qp),
		.size = htobe64(sizeof(message.mad)),
	};

	memcpy(message.mad, packet->mad, sizeof(message.mad));
	/* The kernel has made the first hop, and ibsim wants to make them all. */
	if (mad_is_directed(packet))
		MAD_FIELD(&message, hop_ptr) = 0;
	if (write(simulator->data, &message, sizeof(message)) < 0)
		err(1, "cannot send to ibsim");
}

bool simulator_receive(const struct simulator *simulator, struct fake_hca_packet *packet,
		       bool *lost)
{
	struct data_message message;

	if (recv(simulator->data, &message, sizeof(message), MSG_DONTWAIT) < 0) {
		if (errno != EAGAIN)
			err(1, "cannot receive from ibsim");
		return false;
	}
	*lost = message.status;
	*packet = (struct fake_hca_packet){ .remote_lid = be16toh(message.from_lid),
					    .remote_qp = be32toh(message.from_qp) };
	memcpy(packet->mad, message.mad, sizeof(packet->mad));
	packet->local_qp = !mad_is_smp(packet);
	/* ibsim has written our client number over the top of the TID, which was 0. */
	if (mad_is_reply(packet))
		memset(&MAD_FIELD(packet, tid), 0, 2);
	/* The kernel expects the pointer as the last switch would leave it. */
	if (mad_is_directed(packet) && !mad_is_local(packet))
		MAD_FIELD(packet, hop_ptr) = mad_is_reply(packet) ? 1 : MAD_FIELD(packet, hop_cnt);
	return true;
}
