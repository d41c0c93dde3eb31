/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Plans as people and programs write them, against a small fabric. */
#include "suite.h"

#include "osmperfmgr/state/snapshot.h"

/* leaf1 has host1 and host2 on its ports 1 and 2, and its port 3 goes to port 1 of spine1. */
#define TREE ((struct tree){ .leaves = 1, .spines = 1, .hosts = 2 })

#define HEADING "name,port,peer_name,peer_port\n"
#define RATED "name,port,peer_name,peer_port,width,speed\n"
#define OTHERS "leaf1,2,host2,1\nleaf1,3,spine1,1\n"
#define ROWS "leaf1,1,host1,1\n" OTHERS

#define LEAF "Switch\t3 \"S-0000000002000001\"\t\t# \"leaf1\" base port 0 lid 2 lmc 0\n"
#define LEAF_OTHERS \
	"[2]\t\"H-0000000003000002\"[1](3000002) \t\t# \"host2\" lid 4 4xEDR\n" \
	"[3]\t\"S-0000000001000001\"[1]\t\t# \"spine1\" lid 1 4xEDR\n"
#define PORT_OTHERS \
	"SW     2  2 0x0000000002000001 4x EDR - CA     4  1 0x0000000003000002 ( 'leaf1' - 'host2' )\n" \
	"SW     2  3 0x0000000002000001 4x EDR - SW     1  1 0x0000000001000001 ( 'leaf1' - 'spine1' )\n"

struct example {
	const char *host1, *plan, *outcome;
};

static const char *outcome_of(const char *host1, const char *plan, size_t size, struct rate expect)
{
	struct tree tree = TREE;

	tree.host1_name = host1;

	struct pm_db *db = fixture_create(tree);
	const char *outcome = verify(db, plan, size, expect);

	pm_db_destroy(db);
	return outcome;
}

static const char *outcome(const struct example *example)
{
	return outcome_of(example->host1, example->plan, strlen(example->plan), (struct rate){ 0 });
}

static const struct example matches[] = {
	{ .plan = HEADING ROWS },
	{ .plan = "\ufeff\"name\",port,peer_name,peer_port\r\nleaf1,1,host1,1\r\n\r\n,,,\r\n" OTHERS },
	{ .plan = "name,port,peer_name,peer_port\rleaf1,1,host1,1\rleaf1,2,host2,1\rleaf1,3,spine1,1" },
	{ .plan = "sep=;\nname;port;peer_name;peer_port;length\n"
		  "leaf1;1,0;host1;1;1,5\nleaf1;2;host2;1;2\nleaf1;3;spine1;1;3\n" },
	{ .plan = "name\tport\tpeer_name\tpeer_port\tnote\n"
		  "leaf1\t1\thost1\t1\ta, b\nleaf1\t2\thost2\t1\t\nleaf1\t3\tspine1\t1\n" },
	{ .plan = "Hall 2, as built\n\n Name , PORT,\"Peer\nName\",Peer-Port\n" ROWS },
	{ .plan = "label,peer_port,peer_name,state,port,name\n\"A \"\"1\"\"\nred\",1,host1,down,1,leaf1\n"
		  "3\" slack,1,host2,,2,leaf1\n,1,spine1,,3,leaf1\n" },
	{ .plan = HEADING " leaf1\u00a0,1.0, Host1 ,01\n" OTHERS },
	{ .plan = HEADING "host1,1,leaf1,1\n" ROWS HEADING OTHERS },
	{ .plan = HEADING "Rack 1\nleaf1,4,,\nleaf1,5,spare,-\n" ROWS },
	{ .plan = HEADING "0x2000001,1,0000:0000:0300:0001,1\n" OTHERS },
	{ .plan = RATED
	  "leaf1,1,host1,1,4.0,edr\nleaf1,2,host2,1,x1,\nleaf1,3,spine1,1,,4X FDR10\n" },
	{ "r1-n1", HEADING "leaf1.,\uff11,\uff521\u2013n1,1\n" OTHERS, NULL },
	{ "host1 mlx5_0", HEADING ROWS, NULL },
	{ "host1.hpc.example HCA-1", HEADING ROWS, NULL },
	{ "MF0;host1:SX6036/U1", HEADING ROWS, NULL },
	{ "host2 mlx5_1", HEADING "leaf1,1,host2  mlx5_1,1\n" OTHERS, NULL },
	{ "HOST2", HEADING "leaf1,1,HOST2,1\n" OTHERS, NULL },
	{ "=a,b", HEADING "leaf1,1,\"'=a,b\",1\n" OTHERS, NULL },
	{ "host2",
	  "name,port,peer_name,peer_port,peer_guid\nleaf1,1,host2,1,0x3000001\n"
	  "leaf1,2,host2,1,0x3000002\nleaf1,3,spine1,1,\n",
	  NULL },
	{ .plan = "ibwarn: [7] a warning\n#\nvendid=0x2c9\n" LEAF
		  "[1][ext 7]\t\"H-0000000003000001\"[1](3000001) # \"a \"b\" 12xXDR\" lid 3 4xEDR s=4\n" LEAF_OTHERS
		  "\nCa\t1 \"H-0000000003000001\"\t\t# \"host1\"\n"
		  "[1](3000001) \t\"S-0000000002000001\"[1]\t\t# lid 3 lmc 0 \"leaf1\" lid 2 4x???\n" },
	{ .plan = "Switch 3 \"leaf1\"\n[1] \"host1\"[1]\n[2] \"host2\"[1]\n[3] \"spine1\"[1]\n" },
	{ .plan = "SW     2  4 0x0000000002000001 4x SDR                   'leaf1'\r\n"
		  "CA     3  1 0x0000000003000001 4x EDR - SW     2  1 0x0000000002000001 ( 'it's' - 'leaf1' )\r\n" PORT_OTHERS },
	{ ",name,port,peer_name,peer_port,",
	  "CA     3  1 0x0000000003000001 4x EDR - SW     2  1 0x0000000002000001 ( ',name,port,peer_name,peer_port,' - 'leaf1' )\n" PORT_OTHERS,
	  NULL },
	{ "|name|port|peer_name|peer_port|",
	  "Ca 1 \"H-0000000003000001\" # \"|name|port|peer_name|peer_port|\"\n"
	  "[1](3000001) \"S-0000000002000001\"[1] # \"leaf1\" lid 2 4xEDR\n" LEAF LEAF_OTHERS,
	  NULL },
	{ .plan = "SW1 2 (hall 3)\n" HEADING "\"Racks 1, 2, 3, 4\"\n" ROWS },
	/* The adapter has been replaced: it is known by its name, or else by its place. */
	{ .plan = LEAF "[1] \"H-00000000000000aa\"[1](ab) # \"host1\" lid 3 4xEDR\n" LEAF_OTHERS },
	{ "host2", LEAF "[1] \"H-00000000000000aa\"[1](ab) # \"host2\" lid 3 4xEDR\n" LEAF_OTHERS,
	  NULL },
};

START_TEST(a_plan_matches_however_it_is_written)
{
	ck_assert_str_eq(outcome(&matches[_i]), "");
}
END_TEST

static const struct example differences[] = {
	{ NULL, HEADING OTHERS, "extra leaf1:1 host1:1 -\n" },
	{ NULL, HEADING ROWS "spine2,1,leaf1,4\nleaf1,4,SPINE2,1\n",
	  "missing leaf1:4 - spine2:1\n" },
	{ NULL, HEADING ROWS "leaf2,1,host3,1\n", "missing host3:1 - leaf2:1\n" },
	{ NULL, HEADING "leaf1,2,host1,1\nhost2,1,leaf1,1\nleaf1,3,spine1,1\n",
	  "miswired leaf1:1 host1:1 host2:1\nmiswired leaf1:2 host2:1 host1:1\n" },
	{ NULL, HEADING "leaf1,9,host1,1\n" OTHERS, "miswired host1:1 leaf1:1 leaf1:9\n" },
	{ NULL, HEADING "leaf1,1,host1,2\n" OTHERS, "miswired leaf1:1 host1:1 host1:2\n" },
	{ NULL, HEADING "leaf1,1,hots1,1\n" OTHERS, "miswired leaf1:1 host1:1 hots1:1\n" },
	/* host1 is in the place of host0, which is off. */
	{ NULL, HEADING "leaf1,1,host0,1\nleaf1,9,host1,1\n" OTHERS,
	  "miswired host1:1 leaf1:1 leaf1:9\nmissing leaf1:1 - host0:1\n" },
	{ NULL, RATED "leaf1,1,host1,1,4,HDR\n" OTHERS, "slow leaf1:1 host1:1 host1:1\n" },
	{ NULL, RATED ROWS "host1,1,leaf1,1,8x,\n", "slow leaf1:1 host1:1 host1:1\n" },
	{ NULL, RATED "leaf1,1,host1,1,,HDR100\n" OTHERS, "slow leaf1:1 host1:1 host1:1\n" },
	{ NULL, LEAF "[1] \"H-0000000003000001\"[1](3000001) # \"host1\" lid 3 4xHDR\n" LEAF_OTHERS,
	  "slow leaf1:1 host1:1 host1:1\n" },
	{ NULL, LEAF "[9] \"H-00000000000000aa\"[1](ab) # \"host1\" lid 3 4xEDR\n" LEAF_OTHERS,
	  "miswired host1:1 leaf1:1 leaf1:9\n" },
	/* A node that is itself in the plan stands in for no other of its name. */
	{ NULL, LEAF "[9] \"H-00000000000000aa\"[1](ab) # \"host2\" lid 3 4xEDR\n" LEAF_OTHERS,
	  "extra leaf1:1 host1:1 -\nmissing leaf1:9 - host2:1\n" },
	{ NULL,
	  "name,port,peer_name,peer_port,peer_guid\nleaf1,1,host2,1,0x3000001\n"
	  "leaf1,2,host1,1,0x3000002\nleaf1,3,spine1,1,\n",
	  "osmperf: plan, line 2: the name \"host2\" and its GUID are of different nodes; the GUID "
	  "counts: \"host1\" (0x0000000003000001)\n" },
};

START_TEST(a_difference_is_told_once)
{
	ck_assert_str_eq(outcome(&differences[_i]), differences[_i].outcome);
}
END_TEST

static const struct example faults[] = {
	{ "host2", HEADING "\n" OTHERS, "line 3: \"host2\" is ambiguous: 2 nodes share that name" },
	{ "leaf1.b x", HEADING "LEAF1.B,1,leaf1,x\n",
	  "line 2: peer_port \"x\" is not a port number" },
	{ NULL, HEADING "\"leaf\n1\",1,host1,1\nleaf1,01-Feb,host1,1\n",
	  "line 4: port \"01-Feb\"" },
	{ NULL, HEADING "leaf1,1.5,host1,1\n", "line 2: port \"1.5\" is not a port number" },
	{ NULL, HEADING "leaf1,0,host1,1\n", "line 2: port \"0\" is not a port number" },
	{ NULL, HEADING "leaf1,257,host1,1\n", "line 2: port \"257\" is not a port number" },
	{ NULL, HEADING "leaf1,1,host1,\n", "line 2: peer_port is empty" },
	{ NULL, HEADING "leaf1,1,host1,1\r\n,2,host2,1\r\n", "line 3: name is empty" },
	{ NULL, HEADING "leaf1,1,h\xf4te,1\n", "line 2: peer_name \"h te\" is not UTF-8" },
	{ NULL, HEADING "leaf1,1,\"host1,1\n" OTHERS, "line 2: a quote is not closed" },
	{ NULL, HEADING ROWS "leaf1,1,host3,1\n",
	  "line 5: leaf1:1 goes to host3:1 here, but to host1:1 in line 2" },
	{ NULL, HEADING OTHERS "leaf1;1;host1;1\n", "line 4: the row is all in one cell" },
	{ NULL, HEADING "\"leaf1,1,host1,1\",,,\n" OTHERS, "line 2: the row is all in one cell" },
	{ NULL, "rack," HEADING "A\tleaf1\t1\thost1\t1\n", "line 2: the row is all in one cell" },
	{ NULL, HEADING "leaf1,1,leaf1,1\n", "line 2: leaf1:1 is cabled to itself" },
	{ NULL, RATED "leaf1,1,host1,1,4,EDR\nhost1,1,leaf1,1,2,EDR\n",
	  "is 2x EDR here, but 4x EDR in line 2" },
	{ NULL, RATED "leaf1,1,host1,1,3,EDR\n", "line 2: width \"3\" is not" },
	{ NULL, RATED "leaf1,1,host1,1,4,100G\n", "line 2: speed \"100G\" is not" },
	{ NULL, RATED "leaf1,1,host1,1,4,HDR100\n", "line 2: speed \"HDR100\" is not" },
	{ NULL, "guid,port,peer_name,peer_port\n2.48E+15,1,host1,1\n", "guid \"2.48E+15\" is not" },
	{ NULL, "name,port,peer_name,peer_port,Port\n" ROWS,
	  "line 1: columns 2 and 5, \"port\" and \"Port\", seem to hold the same" },
	{ NULL, "Hall 2\nname;port;pear;peer_port\n", "line 2 has no column \"peer_name\"" },
	{ NULL, ROWS, "it has no heading" },
	{ NULL, HEADING, "plan lists no cables" },
	{ NULL, LEAF "[1]\t\"H-00000000030", "line 2: the port's line is cut short" },
	{ NULL, PORT_OTHERS "SW     2  1 0x0000000002000001 4x EDR - CA ",
	  "line 3: the port's line" },
	{ NULL, "OSMPERF\n1", "plan: " },
};

START_TEST(a_fault_gets_its_line_and_its_cause)
{
	const char *text = outcome(&faults[_i]);

	ck_assert_msg(strstr(text, faults[_i].outcome) && !strstr(text, "extra"), "%s", text);
}
END_TEST

START_TEST(utf16_is_read_in_either_order_and_a_workbook_is_refused)
{
	static const char text[] = HEADING OTHERS, workbook[] = "PK\3\4\0\0";
	char wide[2 * sizeof(text)] = { 0 };

	wide[_i] = '\xff';
	wide[!_i] = '\xfe';
	for (size_t i = 0; text[i]; i++)
		wide[2 + 2 * i + (size_t)_i] = text[i];
	ck_assert_str_eq(outcome_of(NULL, wide, sizeof(wide), (struct rate){ 0 }),
			 "extra leaf1:1 host1:1 -\n");
	ck_assert_str_eq(outcome_of(NULL, workbook, sizeof(workbook), (struct rate){ 0 }),
			 "plan: it is not text; save a spreadsheet as CSV UTF-8\n");
}
END_TEST

START_TEST(expect_gives_way_to_a_written_rate_and_not_to_a_recorded_one)
{
	static const char list[] =
		RATED "leaf1,1,host1,1,4x,\nleaf1,2,host2,1,,EDR\nleaf1,3,spine1,1,4,EDR\n";
	static const char recorded[] = PORT_OTHERS;

	ck_assert_str_eq(outcome_of(NULL, list, strlen(list), (struct rate){ 8, PM_EDR }),
			 "slow leaf1:2 host2:1 host2:1\n");
	ck_assert_str_eq(outcome_of(NULL, recorded, strlen(recorded), (struct rate){ 0, PM_HDR }),
			 "extra leaf1:1 host1:1 -\nslow leaf1:2 host2:1 host2:1\n"
			 "slow leaf1:3 spine1:1 spine1:1\n");
}
END_TEST

START_TEST(a_cable_that_was_down_in_a_snapshot_may_be_there_or_not)
{
	struct pm_db *db = fixture_create(TREE);
	struct tree tree = TREE;
	char *bytes;
	size_t size;
	FILE *out = open_memstream(&bytes, &size);

	tree.missing_host = 1;
	fixture_advance(db, tree);
	ck_assert(pm_snapshot_write(out, db) && !fclose(out));
	ck_assert_str_eq(verify(db, bytes, size, (struct rate){ 0 }), "");
	tree.missing_host = 2;
	fixture_advance(db, tree);
	ck_assert_str_eq(verify(db, bytes, size, (struct rate){ 0 }),
			 "missing leaf1:2 - host2:1\n");
	free(bytes);
	pm_db_destroy(db);
}
END_TEST

void add_file_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_plan_matches_however_it_is_written, 0, PM_ARRAY_SIZE(matches));
	tcase_add_loop_test(tests, a_difference_is_told_once, 0, PM_ARRAY_SIZE(differences));
	tcase_add_loop_test(tests, a_fault_gets_its_line_and_its_cause, 0, PM_ARRAY_SIZE(faults));
	tcase_add_loop_test(tests, utf16_is_read_in_either_order_and_a_workbook_is_refused, 0, 2);
	tcase_add_test(tests, expect_gives_way_to_a_written_rate_and_not_to_a_recorded_one);
	tcase_add_test(tests, a_cable_that_was_down_in_a_snapshot_may_be_there_or_not);
}
