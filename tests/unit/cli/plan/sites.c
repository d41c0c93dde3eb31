/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Plans as sites keep them, against a GPU cluster with NDR switches and their aggregation nodes. */
#include "suite.h"

#include "osmperfmgr/fabric/apply_topology.h"

#define AGGREGATOR "Mellanox Technologies Aggregation Node"

enum { RAIL, GPU_A, GPU_B, STORE, SHARP1, SHARP2, BLADE, SPINE_CHIP, LOGIN, NODES };

/* A node's GUID is 0x100 times its place here, counted from 1. */
static const struct {
	const char *name;
	uint8_t ports;
} nodes[NODES] = {
	{ "MF0;rail:MQM9700/U1", 65 },
	{ "dgx.example mlx5_0", 1 },
	{ "dgx.example mlx5_4", 1 },
	{ "store HCA-2", 2 },
	{ AGGREGATOR, 1 },
	{ AGGREGATOR, 1 },
	{ "MF0;core:MCS8500/L03/U2", 41 },
	{ "MF0;core:MCS8500/S01/U1", 41 },
	{ "login", 1 },
};

static const struct {
	uint8_t node, port;
} cables[][2] = {
	{ { RAIL, 1 }, { GPU_A, 1 } },	  { { RAIL, 4 }, { GPU_B, 1 } },
	{ { RAIL, 5 }, { STORE, 2 } },	  { { RAIL, 6 }, { LOGIN, 1 } },
	{ { RAIL, 64 }, { BLADE, 20 } },  { { RAIL, 65 }, { SHARP1, 1 } },
	{ { BLADE, 41 }, { SHARP2, 1 } }, { { BLADE, 21 }, { SPINE_CHIP, 1 } },
};

static uint64_t guid_of(uint32_t node)
{
	return UINT64_C(0x100) * (node + 1);
}

static struct pm_topology_port port_of(uint32_t node, uint8_t number)
{
	struct pm_topology_port port = { .guid = guid_of(node),
					 .link.state = PM_LINK_DOWN,
					 .number = number };

	for (size_t i = 0; i < 2 * PM_ARRAY_SIZE(cables); i++) {
		if (cables[i / 2][i % 2].node != node || cables[i / 2][i % 2].port != number)
			continue;
		port.peer_guid = guid_of(cables[i / 2][!(i % 2)].node);
		port.peer_number = cables[i / 2][!(i % 2)].port;
		port.link =
			(struct pm_link){ .state = PM_LINK_ACTIVE, .lanes = 4, .speed = PM_HDR };
	}
	return port;
}

static struct pm_db *cluster(void)
{
	struct pm_topology topology = { 0 };
	struct pm_db *db = pm_db_create();

	for (uint32_t node = 0; node < NODES; node++) {
		bool is_switch = nodes[node].ports > 2;

		pm_topology_add_node(&topology, guid_of(node),
				     is_switch ? PM_NODE_SWITCH : PM_NODE_CA, nodes[node].name);
		pm_topology_set_tick(&topology, is_switch ? PM_TICK_QUANTUM : 0);
		for (uint8_t number = 1; number <= nodes[node].ports; number++) {
			struct pm_topology_port port = port_of(node, number);

			pm_topology_add_port(&topology, &port);
		}
	}
	ck_assert(db && pm_db_apply(db, &topology, false, FIXTURE_NOW_MS));
	pm_topology_free(&topology);
	return db;
}

struct example {
	const char *plan, *outcome, *pattern;
};

static const char *outcome(const char *plan, const char *pattern)
{
	struct pm_db *db = cluster();
	const char *text = verify_part(db, plan, strlen(plan), (struct rate){ 0 }, pattern);

	pm_db_destroy(db);
	return text;
}

#define HEADING "name,port,peer_name,peer_port\n"
#define OTHERS "rail,5,store,2\nrail,6,login,1\nrail,64,core,Blade 3_Port 2/20\n"
#define ROWS "rail,1,dgx,mlx5_0\nrail,4,dgx,mlx5_4\n" OTHERS

static const char *const headings[] = {
	"Source Device,Source Port,Destination Device,Destination Port",
	"#StartDevice,StartPort,EndDevice,EndPort,LinkType",
	"side_a_device,side_a_name,side_b_device,side_b_name,side_a_type,side_b_type",
	"Device A,Termination A,Device B,Termination B,Name,Label",
	"A-Node Name,A-Port,Z-Node Name,Z-Port",
	"From,Port,To,Port",
	"Switch,Switch Port,Host,Host Port",
	"Switch,Port,Server,Interface",
	"Name,Port,Name,Port",
	"node1,port1,node2,port2",
	"Device,Port,Remote Device,Remote Port",
	"name,port,peer,peer port",
	"name,port,peer_name,peer_port,Host,Source Port,HCA,Link Speed",
};

START_TEST(headings_that_mean_the_same_are_read)
{
	char plan[512];

	snprintf(plan, sizeof(plan), "%s\n" ROWS "%s\n", headings[_i], headings[_i]);
	ck_assert_str_eq(outcome(plan, NULL), "");
}
END_TEST

#define UP "[  ] ==( 4X 53.125 Gbps Active/  LinkUp)==> "
#define RAIL_NODE "Switch: 0x0000000000000100 MF0;rail:MQM9700/U1:\n"
#define TOPOLOGY_OTHERS \
	" P5 -> HCA_2 store U2/P2\n P6 -> HCA login P1\n P32/2 -> MCS8500 core L03/U2/P20\n"

static const struct example examples[] = {
	{ HEADING
	  "rail,1/1,dgx,mlx5_0/P1\nrail,Port 2/2,DGX,DGX mlx5_4\nrail,IB1/3/1,store,HCA-2:2\n"
	  "rail,sw3p2,login,mlx5_0\nrail,P64,core,L3/U2/P20\n",
	  "", NULL },
	{ HEADING "rail,1,dgx mlx5_0,mlx5_0\nrail,4,dgx mlx5_4,1\n" OTHERS, "", NULL },
	{ "Rack,U,Name,HCA/Port,Rack,U,Name,Port\nr,1,dgx,1,n,2,rail,1/1\nr,1,dgx,5,n,2,rail,2/2\n"
	  "r,1,store,HCA-2/2,n,2,rail,3/1\nr,1,login,1,n,2,rail,6\n"
	  "n,2,rail,64,n,1,core,Blade 3_Port 2/20\n",
	  "", NULL },
	{ "Host,HCA,Port,Switch,Port\ndgx,mlx5_0,,rail,1\ndgx,5,1,rail,4\nstore,2,2,rail,5\nlogin,,1,rail,6\n"
	  "rail,,64,core,Blade 3_Port 2/20\n",
	  "", NULL },
	{ "# As built\nMQM9700 rail CFG: main=4x\n P1 -4x-50G-> HCA_5 dgx mlx5_0/P1 # red\n"
	  " P4 -> HCA_5 dgx U5/P1\n" TOPOLOGY_OTHERS
	  "\nHCA login\n P1 -4x-> MQM9700 S0000000000000100 P6\n",
	  "", NULL },
	{ "MQM9700 rail\n P1 -4x-100G-> HCA_5 dgx mlx5_0/P1\n P4 -> HCA_5 dgx U5/P1\n" TOPOLOGY_OTHERS,
	  "slow MF0;rail:MQM9700/U1:1 dgx.example mlx5_0:1 dgx.example mlx5_0:1\n", NULL },
	{ "Port,Name,HCA/Port,Name\n2/2,rail,5,dgx\n1/1,rail,1,dgx\n", "", "dgx" },

	/* Aggregation nodes, whether they are there or not. */
	{ HEADING ROWS "rail,65," AGGREGATOR ",1\nrail9,65," AGGREGATOR ",1\nrail,65,0x500,1\n", "",
	  NULL },
	{ HEADING ROWS "rail,65,dgx2,1\n", "missing MF0;rail:MQM9700/U1:65 - dgx2:1\n", NULL },

	/* An adapter, a switch or a blade that is not there. */
	{ HEADING ROWS "rail,4/1,dgx,mlx5_1\n", "missing MF0;rail:MQM9700/U1:7 - dgx mlx5_1:1\n",
	  NULL },
	{ HEADING ROWS "rail9,1/1,dgx2,mlx5_0\nrail9,1/2,dgx2,mlx5_1\n",
	  "missing dgx2 mlx5_0:1 - rail9:1/1\nmissing dgx2 mlx5_1:1 - rail9:1/2\n", NULL },
	{ HEADING ROWS "rail,63,core,Blade 4_Port 1/2\n",
	  "missing MF0;rail:MQM9700/U1:63 - core L04/U1:2\n", NULL },

	/* Only the nodes of a pattern. */
	{ HEADING "rail,6,login,1\nrail,9,dgx2,1\n", "", "login" },
	{ HEADING "rail,1,dgx,mlx5_0\n", "extra MF0;rail:MQM9700/U1:4 dgx.example mlx5_4:1 -\n",
	  "dgx" },
	{ HEADING "rail,1,dgx,mlx5_0\n", "", "rail:1/1" },
	{ HEADING "rail,9,DGX2,mlx5_0\nrail,8,dgx3,1\n",
	  "missing MF0;rail:MQM9700/U1:9 - DGX2 mlx5_0:1\n", "dgx2" },
	{ HEADING "rail,6,login,1\nrail,9,dgx2,1\n", "missing MF0;rail:MQM9700/U1:9 - dgx2:1\n",
	  "login,dgx2" },
	{ HEADING "rail,6,dgx2,1\n", "miswired MF0;rail:MQM9700/U1:6 login:1 dgx2:1\n", "login" },
	{ HEADING ROWS, "osmperf: nothing matches \"lgoin\"\n", "dgx,lgoin" },
	{ HEADING ROWS, "Node lgoin not found\n", "lgoin" },
	{ HEADING ROWS, "the pattern matches no cable, in the plan or in the fabric\n", "rail:9" },

	/* In iblinkinfo's output a peer is known by its own line's GUID, or else by name. */
	{ "ibwarn: a warning\n" RAIL_NODE " 1 6" UP "9 1[  ] \"old name\" ( )\n"
	  " 1 7[  ] ==(  Down/ Polling)==>   [  ] \"\" ( )\n"
	  "CA: old name:\n 0x0000000000000900 9 1" UP "1 6[  ] \"MF0;rail:MQM9700/U1\" ( )\n",
	  "", "login" },
	{ RAIL_NODE "\u00a01\u00a06" UP "9 1[  ] \"login\" ( Could be 106.25 Gbps)\n", "",
	  "login" },
	{ "0x0000000000000900 \"   a \"b\"\" 9 1[  ] ==( 4X 106.25 Gbps Active/  LinkUp)==> 0x0000000000000100 1 6[ 3] \"c\" ( )\n",
	  "slow MF0;rail:MQM9700/U1:6 login:1 login:1\n", "login" },
};

START_TEST(a_sites_plan_gives_exactly_its_mismatches)
{
	ck_assert_str_eq(outcome(examples[_i].plan, examples[_i].pattern), examples[_i].outcome);
}
END_TEST

static const struct {
	const char *plan, *cause;
} doubts[] = {
	{ HEADING "rail,1,dgx,1\n", "line 2: \"dgx\" is ambiguous" },
	{ HEADING "rail,1,dgx,ib0\n", "line 2: \"ib0\" is not how that host names its adapters" },
	{ HEADING "rail,5,store,mlx5_1\n", "it has \"store HCA-2\"" },
	{ HEADING "rail,Jan-02,login,1\n", "line 2: \"Jan-02\" is no port of the switch" },
	{ HEADING "rail,2-Jan,login,1\n", "turns 1/2 into a date" },
	{ HEADING "rail,1/2/2027,login,1\n", "turns 1/2 into a date" },
	{ HEADING "rail,Port 0,login,1\n", "line 2: port \"Port 0\" is not a port number" },
	{ HEADING "rail,33/1,login,1\n", "its labels are 1/1 to 32/2" },
	{ HEADING "rail,1/2/1,login,1\n", "its ports are not split" },
	{ HEADING "core L03/U2,1/2,login,1\n", "labels are known only for NDR" },
	{ HEADING "rail,64,core,20\n", "line 2: \"core\" is ambiguous" },
	{ HEADING "rail,1/2,login,1\nrail,2,store,2\n",
	  "line 3: rail:2 goes to store:2 here, but to login:1 in line 2" },
	{ "Host,HCA,Switch,Port\ndgx,0,rail,1\n", "line 2: HCA \"0\" is not an adapter" },
	{ "Host,Switch,Port,Port\nlogin,rail,6,1\n", "line 1 is unclear: columns 3 and 4" },
	{ "Name,Port,Name,Name,Port\nlogin,1,a,rail,6\n", "line 1: columns 3 and 4" },
	{ "MQM9700 rail\n P6 -> HCA login P1\n P5 -> store P2\n", "line 3: expected TYPE NAME" },
	{ " P6 -> HCA login P1\n", "line 1: expected TYPE NAME" },
	{ "MQM9700 rail\n P6 -4x-7G-> HCA login P1\n", "line 2: the arrow is not" },
	{ RAIL_NODE " 1 6" UP "9 1[  ] \"log", "line 2: the port's line is cut short" },
	{ RAIL_NODE " 1 6[  ] =", "line 2: the port's line is cut short" },
};

START_TEST(what_is_in_doubt_gets_its_line_and_its_cause)
{
	const char *text = outcome(doubts[_i].plan, NULL);

	ck_assert_msg(strstr(text, doubts[_i].cause) && !strstr(text, "extra"), "%s", text);
}
END_TEST

void add_site_tests(TCase *tests)
{
	tcase_add_loop_test(tests, headings_that_mean_the_same_are_read, 0,
			    PM_ARRAY_SIZE(headings));
	tcase_add_loop_test(tests, a_sites_plan_gives_exactly_its_mismatches, 0,
			    PM_ARRAY_SIZE(examples));
	tcase_add_loop_test(tests, what_is_in_doubt_gets_its_line_and_its_cause, 0,
			    PM_ARRAY_SIZE(doubts));
}
