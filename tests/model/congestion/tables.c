/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Prints the cables and the forwarding tables of a seed's fabric, to compare with opensm's. */
#include <stdlib.h>

#include "osmperfmgr/util/text.h"

#include "draw.h"

static void print_switch(const struct scene *scene, const struct model_node *node)
{
	for (uint32_t number = 1; number <= node->last_number; number++)
		printf("cable,%s,%u,%s,%u\n", node->name, number, node->ports[number].peer->name,
		       node->ports[number].peer_number);
	for (uint32_t i = 0; i < scene->host_count; i++)
		printf("route,%s,%u,%s\n", node->name,
		       flows_route(scene->flows, node, &scene->hosts[i]), scene->hosts[i].name);
}

int main(int argc, char **argv)
{
	const struct model_fabric *fabric;
	struct drawn drawn;
	uint64_t seed;

	if (argc != 2 || !pm_parse_number(argv[1], &seed)) {
		fprintf(stderr, "usage: %s SEED\n", argv[0]);
		return EXIT_FAILURE;
	}
	draw_fabric(&drawn, seed, NONE_PLANTED);
	fabric = &drawn.scene.world->fabric;
	for (uint32_t i = 0; i < fabric->node_count; i++)
		printf("node,%s,%u\n", fabric->nodes[i].name, fabric->nodes[i].last_number);
	for (uint32_t i = drawn.scene.host_count; i < fabric->node_count; i++)
		print_switch(&drawn.scene, &fabric->nodes[i]);
	scene_free(&drawn.scene);
	return EXIT_SUCCESS;
}
