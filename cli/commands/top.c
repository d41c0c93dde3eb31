/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf top": the ranking of cables, live. */
#include <curses.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/health/figures.h"
#include "osmperfmgr/report/cable_table.h"
#include "osmperfmgr/report/fit.h"

#include "../common/clock.h"
#include "../common/command.h"

#define DEFAULT_INTERVAL_MS 2000
#define DEFAULT_LIMIT 1000
#define HEAD_LINES 3 /* status, keys, headings */
#define NOTE_LINES 5 /* with the rule above them */
#define ROOM_FOR_NOTES 14
#define NARROW_SCREEN 76

static const struct option_spec
	option_interval = { "interval", "TIME", "between refreshes, such as 500ms (default 2s)" },
	option_sweep = { "sweep", NULL, "ask for a sweep at each interval" };

struct top {
	const struct request *request;
	uint64_t interval_ms;
	enum pm_cable_sort sort;
	struct pm_db *db; /* NULL while the source fails, so that old figures never look live */
	struct pm_ranking ranking;
	struct pm_error trouble;
	struct pm_error refusal; /* of the last sweep that we asked for, or empty */
	int32_t cursor, first;	 /* rows of the ranking */
};

static const enum pm_cable_column sort_columns[PM_CABLE_SORTS] = {
	[PM_BY_ERRORS] = PM_COLUMN_RECENT,
	[PM_BY_CONGESTION] = PM_COLUMN_WAIT,
	[PM_BY_LOAD] = PM_COLUMN_LOAD,
	[PM_BY_BER] = PM_COLUMN_WAIT,
};

static bool find_cables(struct top *top)
{
	const struct request *request = top->request;
	const char *pattern = request->operand[0];
	bool *chosen = pattern ? pm_select_cables(top->db, pattern, &top->trouble) : NULL;
	struct pm_cable_query query = { .sort = top->sort,
					.limit =
						request->has_limit ? request->limit : DEFAULT_LIMIT,
					.chosen = chosen,
					.fold_lost = !chosen };
	bool found = (chosen || !pattern) &&
		     pm_cables_find(&top->ranking, top->db, &query, &top->trouble);

	free(chosen);
	return found;
}

static void rank(struct top *top)
{
	free(top->ranking.worst);
	top->ranking = (struct pm_ranking){ 0 };
	if (top->db && !find_cables(top)) {
		pm_db_destroy(top->db);
		top->db = NULL;
	}
}

/* Does not wait for the sweep, so the keys keep working. The next fetch shows its result. */
static void ask_for_sweep(struct top *top)
{
	char answer[64];
	FILE *out = fmemopen(answer, sizeof(answer), "w");

	*top->refusal.text = '\0';
	if (!out)
		return;
	source_run(&top->request->source, "sweep", out, &top->refusal);
	fclose(out);
}

static void fetch(struct top *top)
{
	pm_db_destroy(top->db);
	top->db = source_load(&top->request->source, &top->trouble);
	/* Count as "check" does: a file has only the figures of the release that saved it. */
	if (top->db)
		pm_figures(top->db, top->db->stat);
	rank(top);
	if (top->db && request_option(top->request, &option_sweep))
		ask_for_sweep(top);
}

/* Cuts the text off at the right edge, where curses would wrap it. */
static void put_line(int y, const char *text)
{
	if (y < LINES)
		mvaddnstr(y, 0, text, (int)pm_fitting_size(text, (uint32_t)COLS));
}

static void draw_status(const struct top *top)
{
	const uint64_t *stat = top->db->stat;
	struct pm_short_text state = pm_short_text("no sweep yet");

	if (top->request->source.file)
		state = pm_short_text("saved %s", pm_human_time(stat[PM_STAT_TAKEN_MS]).text);
	else if (!stat[PM_STAT_ENABLED])
		state = pm_short_text("DISABLED");
	else if (stat[PM_STAT_SWEEPS])
		state = pm_short_text(
			"swept %s ago",
			pm_human_age((int64_t)(stat[PM_STAT_TAKEN_MS] - stat[PM_STAT_SWEEP_END_MS]))
				.text);
	put_line(0, pm_short_text("%s   cables %u   alerts %" PRIu64 "   stale ports %" PRIu64,
				  state.text, top->ranking.cables, stat[PM_STAT_ALERTS],
				  stat[PM_STAT_STALE_PORTS])
			    .text);
	if (*top->refusal.text) {
		put_line(1, pm_short_text("no sweep: %s", top->refusal.text).text);
		return;
	}
	put_line(1, pm_short_text("by %s   keys: [e]rrors [c]ongestion [l]oad [b]er [q]uit, arrows",
				  pm_cable_sort_name(top->sort))
			    .text);
}

/* A narrow screen has only the figure that the cables are sorted by. */
static struct pm_rows rows_of(const struct pm_ranking *ranking)
{
	struct pm_rows rows = pm_cable_rows(ranking);

	if (COLS < NARROW_SCREEN)
		rows.columns[PM_COLUMN_LINK].kind = PM_HIDDEN;
	for (enum pm_cable_column id = 0; id < PM_CABLE_COLUMNS; id++)
		if (COLS < NARROW_SCREEN * 3 / 2 && rows.columns[id].kind == PM_FIGURES &&
		    id != sort_columns[ranking->sort])
			rows.columns[id].kind = PM_HIDDEN;
	return rows;
}

/* Of these cells, or for NULL of the headings. */
static void draw_cells(int y, const struct pm_layout *layout, const struct pm_short_text *cells)
{
	char line[sizeof(struct pm_short_text) * 2 * PM_CABLE_COLUMNS] = "";
	FILE *out = fmemopen(line, sizeof(line), "w");

	if (!out)
		return;
	pm_layout_write(out, layout, cells);
	fclose(out);
	put_line(y, line);
}

/* A full bar is 100% for load, and the first cable's figure for the other sort keys. */
static int bar_length(const struct top *top, double figure, int room)
{
	double full = top->sort == PM_BY_LOAD ? 1 : top->ranking.worst[0].figure;

	if (!(figure > 0) || room <= 0)
		return 0;
	return figure < full ? PM_MAX(1, (int)(figure / full * room)) : room;
}

static void draw_rows(const struct top *top, int32_t count)
{
	struct pm_short_text cells[PM_CABLE_COLUMNS];
	struct pm_ranking page = top->ranking;
	struct pm_rows rows = rows_of(&page);
	struct pm_layout layout;
	struct pm_cable cable;

	page.worst += top->first;
	page.count = (uint32_t)count;
	pm_layout_make(&layout, &rows, (uint32_t)(COLS - COLS / 6));
	attrset(A_BOLD);
	draw_cells(HEAD_LINES - 1, &layout, NULL);
	for (int32_t row = 0; row < count; row++) {
		int y = HEAD_LINES + row, bar_x = (int)layout.width + 1;

		pm_cable_view(&cable, &page, (uint32_t)row);

		enum pm_tone tone = rows.cells(cells, &cable);
		short colour = (short)(has_colors() && top->request->screen.coloured ? tone : 0);

		attr_set(A_NORMAL, colour, NULL);
		draw_cells(y, &layout, cells);
		mvhline(y, bar_x, '|' | COLOR_PAIR(colour),
			bar_length(top, page.worst[row].figure, COLS - bar_x));
		if (top->first + row == top->cursor)
			mvchgat(y, 0, bar_x - 1, A_REVERSE, colour, NULL);
	}
	attrset(A_NORMAL);
}

static void draw_notes(const struct top *top, int y)
{
	char *text = NULL;
	size_t size;
	struct pm_footnote note = { .out = open_memstream(&text, &size), .width = (uint32_t)COLS };
	struct pm_cable cable;

	if (!note.out)
		return;
	pm_cable_view(&cable, &top->ranking, (uint32_t)top->cursor);
	fprintf(note.out, "%s to %s\n", pm_human_end(&cable.end[0]).text,
		pm_human_peer(&cable.end[0]).text);
	pm_cable_rows(&top->ranking).notes(&note, &cable);
	fclose(note.out);
	mvhline(y, 0, '-', COLS);
	for (char *rest = text; rest;)
		put_line(++y, strsep(&rest, "\n"));
	free(text);
}

static int32_t page_rows(void)
{
	return PM_MAX(1, LINES - HEAD_LINES - (LINES >= ROOM_FOR_NOTES ? NOTE_LINES : 0));
}

static void draw(struct top *top)
{
	int32_t count = (int32_t)top->ranking.count, rows = PM_MIN(page_rows(), count);

	erase();
	if (top->db) {
		top->cursor = PM_MAX(0, PM_MIN(top->cursor, count - 1));
		top->first = PM_MIN(top->first, PM_MIN(top->cursor, count - rows));
		top->first = PM_MAX(top->first, rows ? top->cursor - rows + 1 : 0);
		draw_status(top);
		draw_rows(top, rows);
		if (count && LINES >= ROOM_FOR_NOTES)
			draw_notes(top, LINES - NOTE_LINES);
	} else {
		mvprintw(0, 0, "%s\nTrying again; q quits.", top->trouble.text);
	}
	refresh();
}

static void handle_key(struct top *top, int key)
{
	for (enum pm_cable_sort sort = 0; sort < PM_CABLE_SORTS; sort++) {
		if (key == *pm_cable_sort_name(sort)) {
			top->sort = sort;
			top->cursor = 0;
			rank(top);
		}
	}
	if (key == KEY_DOWN || key == 'j')
		top->cursor++;
	else if (key == KEY_UP || key == 'k')
		top->cursor--;
	else if (key == KEY_NPAGE || key == KEY_PPAGE)
		top->cursor += key == KEY_NPAGE ? page_rows() : -page_rows();
	else if (key == KEY_HOME || key == KEY_END)
		top->cursor = key == KEY_HOME ? 0 : (int32_t)top->ranking.count;
}

/* After a hang-up isatty() fails. Stop then, or getch() would return at once for ever. */
static void watch(struct top *top)
{
	int64_t interval_ms = (int64_t)top->interval_ms;
	int64_t fetched_ms = monotonic_ms();

	for (int key = ERR; key != 'q' && isatty(STDIN_FILENO);) {
		int64_t left_ms;

		handle_key(top, key);
		if (monotonic_ms() - fetched_ms >= interval_ms) {
			fetch(top);
			fetched_ms = monotonic_ms();
		}
		draw(top);
		left_ms = fetched_ms + interval_ms - monotonic_ms();
		timeout((int)PM_MAX(left_ms, 0));
		key = getch();
	}
}

static bool run_screen(struct top *top, struct pm_error *error)
{
	SCREEN *screen = newterm(NULL, stdout, stdin);

	if (!screen)
		return pm_fail(error, "cannot drive this terminal: check TERM");
	cbreak();
	noecho();
	keypad(stdscr, true);
	curs_set(0);
	if (top->request->screen.coloured && start_color() == OK && use_default_colors() == OK) {
		init_pair(PM_TONE_WARNING, COLOR_YELLOW, -1);
		init_pair(PM_TONE_BAD, COLOR_RED, -1);
	}
	watch(top);
	endwin();
	delscreen(screen);
	return true;
}

static int run_top(const struct request *request, struct pm_error *error)
{
	struct top top = { .request = request,
			   .interval_ms = DEFAULT_INTERVAL_MS,
			   .sort = request->sort };
	bool good;

	if (!request_duration(request, &option_interval, &top.interval_ms, error))
		return EXIT_USAGE;
	if (!isatty(STDIN_FILENO) || !request->on_terminal) {
		pm_fail(error, "top needs a terminal; \"osmperf links\" prints the same ranking");
		return EXIT_FAILURE;
	}
	fetch(&top);
	if (top.db && !*top.refusal.text)
		good = run_screen(&top, error);
	else
		good = pm_fail(error, "%s", top.db ? top.refusal.text : top.trouble.text);
	free(top.ranking.worst);
	pm_db_destroy(top.db);
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command top_command = {
	.name = "top",
	.operands = "[PATTERN[:PORT]]",
	.summary = "watch the ranking of cables live",
	.more = "Keys: e, c, l and b sort; the arrows choose a cable; q quits.\n",
	.run = run_top,
	.options =
		OPTIONS(&option_sort, &option_limit, &option_interval, &option_sweep, ANY_SOURCE),
};
