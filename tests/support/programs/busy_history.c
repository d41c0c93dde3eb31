/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A busy, noisy fabric for the benchmark, as a history or as a manager:
 *
 *     busy write FILE PORTS PERIOD_S SAMPLES
 *     busy serve SOCKET PORTS PERIOD_S SAMPLES
 *
 * In each sweep every port has a new load from 0 to 100% and a new wait over four decades, with no
 * relation to the last. One port in 20 has new errors, and one in 5,000 changes its width. Every
 * ten minutes each has a new BER and worst lane. The last sweep is about now.
 */
#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "../../../cli/common/clock.h"
#include "../../../cli/history/recorder.h"
#include "../busy_fabric.h"
#include "osmperfmgr/db/ledger.h"
#include "osmperfmgr/health/journal.h"
#include "osmperfmgr/os/protocol.h"
#include "osmperfmgr/signal/ber.h"
#include "osmperfmgr/state/snapshot.h"
#include "osmperfmgr/util/text.h"

#define FEC_INTERVAL_MS 600000

static unsigned short seed[3] = { 4, 5, 6 };

static double between(double low, double high)
{
	return low + erand48(seed) * (high - low);
}

static void add_errors(struct pm_port *port, uint8_t id)
{
	pm_cells_set(&port->cells, PM_CELL_BASELINE, id,
		     pm_port_baseline(port, id) + (uint64_t)pow(10, between(0, 3)));
}

static void read_port(struct pm_db *db, struct pm_port *port, bool with_fec)
{
	struct pm_port *peer = pm_port_peer(db, port);
	struct pm_ber ber = PM_UNKNOWN_BER;

	if (erand48(seed) < 1e-4)
		port->link.lanes = peer->link.lanes = port->link.lanes == 4 ? 1 : 4;
	port->read_ms = (int64_t)db->stat[PM_STAT_TAKEN_MS];
	port->flags |= PM_PORT_RATES;
	port->rate[PM_RATE_WAIT] = (float)pow(10, between(3, 7));
	port->rate[PM_RATE_XMIT] =
		(float)between(0, pm_link_data_rate(&port->link) / PM_WORD_BYTES);
	/* The two ends are not read at the same instant. */
	peer->rate[PM_RATE_RCV] = port->rate[PM_RATE_XMIT] * (float)between(0.995, 1.005);
	if (erand48(seed) < 0.05)
		add_errors(port, erand48(seed) < 0.7 ? PM_SYMBOL_ERR : PM_XMIT_DISCARDS);
	if (!with_fec)
		return;
	ber.raw =
		pow(10, -10 + (double)((port - db->ports) * 7919 % 300) / 100) * between(0.5, 1.5);
	ber.worst_lane = (int8_t)between(0, 4);
	pm_port_set_ber(db, port, ber);
}

static void sweep(struct pm_db *db)
{
	uint64_t before_ms = db->stat[PM_STAT_TAKEN_MS];
	uint64_t now_ms = before_ms + db->stat[PM_STAT_PERIOD_MS];

	db->stat[PM_STAT_TAKEN_MS] = db->stat[PM_STAT_SWEEP_END_MS] = now_ms;
	db->stat[PM_STAT_SWEEPS]++;
	for (uint32_t i = 0; i < db->port_count; i++)
		read_port(db, &db->ports[i],
			  now_ms / FEC_INTERVAL_MS != before_ms / FEC_INTERVAL_MS);
}

static void write_history(struct pm_db *db, const char *path, uint64_t samples)
{
	struct recorder recorder;
	struct pm_error error;
	bool written = recorder_open(&recorder, path, (struct limits){ INT64_MAX / 2, INT64_MAX },
				     1, &error);

	while (written && samples--) {
		sweep(db);
		written = recorder_add(&recorder, pm_db_copy(db),
				       (int64_t)db->stat[PM_STAT_TAKEN_MS], &error);
	}
	recorder_close(&recorder);
	if (!written)
		errx(EXIT_FAILURE, "%s", error.text);
}

/* Returns whether the request was for the status. */
static bool answer(int client, const struct pm_db *db)
{
	char request[PM_MAX_COMMAND] = "";
	bool asked = read(client, request, sizeof(request) - 1) > 0;
	bool for_status = asked && !strcmp(request, "snapshot status\n");
	struct pm_db *status = pm_db_create();
	FILE *out = fdopen(client, "w");

	if (!status || !out)
		err(EXIT_FAILURE, "answering");
	memcpy(status->stat, db->stat, sizeof(db->stat));
	fputs(PM_REPLY_OK, out);
	if (!strncmp(request, "events", strlen("events"))) {
		pm_journal_write_heading(out, NULL);
		fputs(PM_JOURNAL_END, out);
	} else {
		pm_snapshot_write(out, for_status ? status : db);
	}
	fclose(out);
	pm_db_destroy(status);
	return for_status;
}

/* The recorder asks for the status once a second, so that is our clock. */
static void serve(struct pm_db *db, const char *path, uint64_t samples)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	uint64_t period_s = db->stat[PM_STAT_PERIOD_MS] / 1000;
	int listener = socket(AF_UNIX, SOCK_STREAM, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) || listen(listener, 1))
		err(EXIT_FAILURE, "%s", path);
	while (samples--) {
		sweep(db);
		for (uint64_t second = 0; second < period_s;)
			second += answer(accept(listener, NULL, NULL), db);
	}
	close(listener);
}

int main(int argc, char **argv)
{
	uint64_t ports, period_s, samples;

	if (argc != 6 || !pm_parse_number(argv[3], &ports) ||
	    !pm_parse_number(argv[4], &period_s) || !pm_parse_number(argv[5], &samples))
		errx(EXIT_FAILURE, "usage: busy write|serve PATH PORTS PERIOD_S SAMPLES");

	struct pm_db *db = fabric_busy_tree((uint32_t)ports / FABRIC_PORTS_PER_LEAF);

	PM_FOR_EACH_NODE(node, db)
		node->tick = node->type == PM_NODE_SWITCH ? PM_TICK_SWITCH_IB : 0;
	db->stat[PM_STAT_PERIOD_MS] = period_s * 1000;
	db->stat[PM_STAT_TAKEN_MS] = (uint64_t)wall_clock_ms() - samples * period_s * 1000;
	(strcmp(argv[1], "serve") ? write_history : serve)(db, argv[2], samples);
	pm_db_destroy(db);
	return EXIT_SUCCESS;
}
