/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf top": the ranking of cables, live. */
#include "commands.h"

#include <curses.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../common/clock.h"
#include "../terminal/fit.h"
#include "../terminal/table.h"
#include "osmperfmgr/db/selection.h"
#include "osmperfmgr/health/verdict.h"

#define DEFAULT_LIMIT 1000
#define HEAD_LINES 3 /* status, keys, headings */
#define NOTE_LINES 5 /* with the rule above them */
#define ROOM_FOR_NOTES 14
#define NARROW_SCREEN 76

static const struct option_spec option_sweep = { "sweep", NULL,
						 "ask for a sweep at each interval" };

struct top {
	const struct request *request;
	enum pm_cable_sort sort;
	struct pm_db *db; /* NULL while the source fails, so that old figures never look live */
	struct pm_ranking ranking;
	struct pm_error trouble;
	struct pm_error refusal; /* of the last sweep that we asked for, or empty */
	int32_t cursor, first;	 /* rows of the ranking */
};

/* The columns that are on the screen. */
struct layout {
	enum pm_cable_column id[PM_CABLE_COLUMNS];
	struct pm_column column[PM_CABLE_COLUMNS];
	uint32_t width[PM_CABLE_COLUMNS];
	uint32_t count;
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
					.chosen = chosen };
	bool found = (chosen || !pattern) &&
		     pm_cables_find(&top->ranking, top->db, &query, &top->trouble);

	free(chosen);
	return found;
}

static void rank(struct top *top)
{
	free(top->ranking.best);
	top->ranking = (struct pm_ranking){ 0 };
	if (top->db && !find_cables(top)) {
		pm_db_destroy(top->db);
		top->db = NULL;
	}
}

/* It does not wait, so the keys work during a long sweep, and the next fetch shows the result. */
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
	rank(top);
	if (top->db && request_option(top->request, &option_sweep))
		ask_for_sweep(top);
}

/* Cuts the text off at the right edge, where curses would wrap it. */
static void put_at(int y, int x, const char *text)
{
	if (x < COLS && y < LINES)
		mvaddstr(y, x, fit_text(text, (uint32_t)(COLS - x)).text);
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
	put_at(0, 0,
	       pm_short_text("%s   cables %u   alerts %" PRIu64 "   stale ports %" PRIu64,
			     state.text, top->ranking.cables, stat[PM_STAT_ALERTS],
			     stat[PM_STAT_STALE_PORTS])
		       .text);
	if (*top->refusal.text) {
		put_at(1, 0, pm_short_text("no sweep: %s", top->refusal.text).text);
		return;
	}
	put_at(1, 0,
	       pm_short_text("by %s   keys: [e]rrors [c]ongestion [l]oad [b]er [q]uit, arrows",
			     pm_cable_sort_name(top->sort))
		       .text);
}

static bool column_fits(const struct top *top, enum pm_cable_column id)
{
	if (id == PM_COLUMN_LINK)
		return COLS >= NARROW_SCREEN;
	if (pm_cable_columns[id].kind == PM_FIGURES)
		return id == sort_columns[top->sort] || COLS >= NARROW_SCREEN * 3 / 2;
	return true;
}

static void plan(struct layout *layout, const struct top *top, int32_t rows)
{
	struct pm_short_text cells[PM_CABLE_COLUMNS];
	struct pm_cable cable;

	layout->count = 0;
	for (enum pm_cable_column id = 0; id < PM_CABLE_COLUMNS; id++) {
		if (!column_fits(top, id))
			continue;
		layout->id[layout->count] = id;
		layout->column[layout->count] = pm_cable_column(id, top->sort);
		layout->width[layout->count++] = text_width(pm_cable_column(id, top->sort).heading);
	}
	for (int32_t row = top->first; row < top->first + rows; row++) {
		pm_cable_view(&cable, top->db, &top->ranking.best[row]);
		pm_cable_cells(cells, &cable);
		for (uint32_t i = 0; i < layout->count; i++)
			layout->width[i] =
				PM_MAX(layout->width[i], text_width(cells[layout->id[i]].text));
	}
	fit_columns(layout->width, layout->column, layout->count, (uint32_t)(COLS - COLS / 6));
}

/* Returns where the bar starts. */
static int draw_cells(const struct layout *layout, int y, const struct pm_short_text *cells)
{
	uint32_t x = 0;

	for (uint32_t i = 0; i < layout->count; i++) {
		struct pm_short_text cell = fit_name(cells[layout->id[i]].text, layout->width[i]);
		uint32_t padding = layout->width[i] - text_width(cell.text);

		put_at(y, (int)(x + (layout->column[i].kind == PM_FIGURES ? padding : 0)),
		       cell.text);
		x += layout->width[i] + 1;
	}
	return (int)x;
}

/* A full bar is 100% for load, and the first cable's figure for the other sort keys. */
static int bar_length(const struct top *top, double figure, int room)
{
	double full = top->sort == PM_BY_LOAD ? 1 : top->ranking.best[0].figure;

	if (!(figure > 0) || room <= 0)
		return 0;
	return figure < full ? PM_MAX(1, (int)(figure / full * room)) : room;
}

static void draw_rows(const struct top *top, int32_t rows)
{
	struct pm_short_text cells[PM_CABLE_COLUMNS];
	struct layout layout;
	struct pm_cable cable;

	plan(&layout, top, rows);
	for (uint32_t i = 0; i < PM_CABLE_COLUMNS; i++)
		cells[i] = pm_short_text("%s", pm_cable_column(i, top->sort).heading);
	attrset(A_BOLD);
	draw_cells(&layout, HEAD_LINES - 1, cells);
	for (int32_t row = top->first; row < top->first + rows; row++) {
		int y = HEAD_LINES + row - top->first, x;
		short tone;

		pm_cable_view(&cable, top->db, &top->ranking.best[row]);
		pm_cable_cells(cells, &cable);
		tone = (short)(has_colors() && colour_wanted() ? tone_of(cable.condition) : 0);
		attr_set(A_NORMAL, tone, NULL);
		x = draw_cells(&layout, y, cells);
		mvhline(y, x, '|' | COLOR_PAIR(tone),
			bar_length(top, top->ranking.best[row].figure, COLS - x));
		if (row == top->cursor)
			mvchgat(y, 0, x - 1, A_REVERSE, tone, NULL);
	}
	attrset(A_NORMAL);
}

static void draw_notes(const struct top *top, int y)
{
	struct pm_page notes = { 0 };
	struct pm_cable cable;

	pm_cable_view(&cable, top->db, &top->ranking.best[top->cursor]);
	pm_page_add_text(&notes, pm_human_end(&cable.end[0]).text);
	pm_page_add_text(&notes, " to ");
	pm_page_add_text(&notes, pm_human_peer(&cable.end[0]).text);
	pm_page_add_text(&notes, "\n");
	pm_cable_notes(&notes, (uint32_t)COLS, top->db, &cable);
	mvhline(y, 0, '-', COLS);
	for (char *rest = notes.bytes; rest;)
		put_at(++y, 0, strsep(&rest, "\n"));
	free(notes.bytes);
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

static void obey(struct top *top, int key)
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
	int64_t interval_ms = (int64_t)top->request->interval_ms;
	int64_t fetched_ms = monotonic_ms();

	for (int key = ERR; key != 'q' && isatty(STDIN_FILENO);) {
		int64_t left_ms;

		obey(top, key);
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
	if (colour_wanted() && start_color() == OK && use_default_colors() == OK) {
		init_pair(TONE_WARNING, COLOR_YELLOW, -1);
		init_pair(TONE_BAD, COLOR_RED, -1);
	}
	watch(top);
	endwin();
	delscreen(screen);
	return true;
}

static int run_top(const struct request *request, struct pm_error *error)
{
	struct top top = { .request = request, .sort = request->sort };
	bool good;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
		pm_fail(error, "top needs a terminal; \"osmperf links\" prints the same ranking");
		return EXIT_FAILURE;
	}
	fetch(&top);
	if (top.db && !*top.refusal.text)
		good = run_screen(&top, error);
	else
		good = pm_fail(error, "%s", top.db ? top.refusal.text : top.trouble.text);
	free(top.ranking.best);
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
	.most_operands = 1,
};
