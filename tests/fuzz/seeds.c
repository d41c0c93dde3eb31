/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Writes good inputs for the targets to start from, into their folders in the present one. */
#include <err.h>
#include <string.h>

#include "../model/world/fabric.h"
#include "osmperfmgr/manager/commands.h"
#include "osmperfmgr/state/snapshot.h"
#include "sweeping.h"

static FILE *create(const char *target)
{
	static uint32_t number;
	char path[64];

	snprintf(path, sizeof(path), "%s/seed%u", target, number++);

	FILE *out = fopen(path, "we");

	if (!out)
		err(EXIT_FAILURE, "%s", path);
	return out;
}

/* One seed for each line of the text that holds a word, from there on and up to "end". */
static void split(void (*write)(FILE *out), const char *target, const char *end)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	write(out);
	fclose(out);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		line += strspn(line, "# ");
		if (*line < 'a' || *line > 'z')
			continue;
		out = create(target);
		fprintf(out, "%.*s\n", (int)strcspn(line, end), line);
		fclose(out);
	}
	free(text);
}

static void write_arguments(FILE *out)
{
	fputs("pc leaf:1\npe 0x0002c9030000a700\npc *host\ndump_redir 3\nlinks load 2\nsweep wait\n"
	      "sweep_time 1.5s\ndump_counters json\nsnapshot\nsnapshot status\n"
	      "clear leaf:[1-2],*host\nforget leaf\nunsilence * --alert link_flaps\n"
	      "silence \"leaf\":1 --for 2h --alert=degraded_link --reason new cable\n",
	      out);
}

static void write_actions(FILE *out)
{
	fputs("r[1-2]-gpu[08-10],host[1,10-12]:1\nh*[[:digit:]]?,0x2000001\n"
	      "leaf[1-2]:3 --for ever --alert degraded_link --reason 'it\\'s 2x'\n"
	      "host2:1,leaf1 --for=1.5h\n",
	      out);
}

static void write_plans(void)
{
	static const char *const plans[] = {
		"name,port,guid,peer_name,peer_port,peer_guid,width,speed,state,cable_recent_errors\n"
		"leaf1,1,0x2000001,\"host2 mlx5_1\",1,0x7,4x,HDR,down,0\nhost3,1.0,,leaf1,2,,,\r\n",
		"Switch 3 \"S-0000000002000001\" # \"leaf1\" base port 0 lid 2 lmc 0\n"
		"[2] \"H-0000000003000003\"[1](3000003) # \"host3\" lid 4 4xEDR\n",
		"SW 2 2 0x0000000002000001 4x EDR - CA 4 1 0x0000000003000002 ( 'leaf1' - 'host2' )\n",
		"Name,HCA/Port,Source Port,Z-Node,Port B\nhost2,2,,leaf1,Port 1\nhost2,mlx5_1/P1,1,x,1/2\n"
		"x,Blade 1_Port 2/3,,y,sw1p2\n",
		"Switch: 0x0000000002000001 leaf1:\n"
		" 2 2[  ] ==( 4X 25.78125 Gbps Active/ LinkUp)==> 4 1[  ] \"host2\" ( )\n",
		"MQM9700 leaf1 CFG: a=b\n P1 -4x-25G-> HCA_2 host2 U2/P1\n",
	};

	for (size_t i = 0; i < PM_ARRAY_SIZE(plans); i++) {
		FILE *out = create("plan");

		fputs(plans[i], out);
		fclose(out);
	}
}

static void write_swept(size_t sweep_bytes)
{
	static const uint8_t nothing_wrong[64];
	struct pm_db *db = pm_db_create();
	FILE *out = create("snapshot");

	fuzz_sweep(db, nothing_wrong, sweep_bytes);
	pm_snapshot_write(out, db);
	fclose(out);
	out = create("plan");
	pm_snapshot_write(out, db);
	fclose(out);
	pm_db_destroy(db);
	out = create("replies");
	fwrite(nothing_wrong, 1, sweep_bytes, out);
	fclose(out);
}

static void write_session(void)
{
	FILE *out = create("console");

	fputs("perfmgr\r\npm pc leaf*:1\nhelp pm\nupdate_desc\nloop\npm enable\nq\nquit\npm links 3",
	      out);
	fclose(out);
}

int main(void)
{
	static struct model_fabric fabric;
	struct pm_topology topology = { 0 };

	split(pm_config_write_sample, "settings", "");
	split(pm_command_help, "commands", " (");
	split(write_arguments, "commands", "");
	split(write_actions, "actions", "");
	write_plans();
	write_session();
	write_swept(1);
	write_swept(64);
	model_fabric_init(&fabric, 0);
	model_small_fabric(&fabric);
	model_describe(&fabric, &topology);

	FILE *out = create("topology");

	pm_topology_write(&topology, out);
	pm_topology_free(&topology);
	return fclose(out);
}
