#include "store/read/line_totals.h"

#include <string.h>

enum { IN_DOUBT = 3 };

static void add_line(struct tally *tally, int64_t state, int change) {
  *(state == STATE_COVERED  ? &tally->covered
    : state == STATE_MISSED ? &tally->missed
                            : &tally->unmeasured) += change;
}

/* Of a line's two states, the one that does not count. */
static int64_t weaker(int64_t a, int64_t b) {
  static const int ranks[] = {
      [STATE_COVERED] = 0, [IN_DOUBT] = 1, [STATE_MISSED] = 2, [STATE_UNMEASURED] = 3};
  return ranks[a] > ranks[b] ? a : b;
}

/* Grouping the sides in SQL takes seven times as long. */
static void count_totals(struct database *database, int64_t run, struct tally totals[SIDE_VIEWS]) {
  memset(totals, 0, SIDE_VIEWS * sizeof *totals);
  int64_t previous = -8;
  for (sqlite3_stmt *row = sql_rows(database, "totals_line_states", run); sql_next(database, row);) {
    int64_t packed = sql_integer(row, 0), state = packed & 3, other = previous & 3;
    add_line(&totals[packed >> 2 & 1], state, 1);
    add_line(&totals[SIDE_EITHER], state, 1);
    if (packed / 8 == previous / 8) add_line(&totals[SIDE_EITHER], weaker(state, other), -1);
    previous = packed;
  }
}

/* Counts under the write lock, so that no other process can change the run before the counts are stored. */
static bool count_and_remember(struct database *database, int64_t run, struct tally totals[SIDE_VIEWS]) {
  struct error ignored;
  if (database->failed || !sqlite3_get_autocommit(database->connection)) return false;
  database->impatient = true;
  sql_begin_writing(database);
  count_totals(database, run, totals);
  for (int side = 0; side < SIDE_VIEWS; side++)
    sql_do(database, "totals_remember", run, side, totals[side].covered, totals[side].missed,
           totals[side].unmeasured);
  bool remembered = sql_end(database, &ignored);
  database->impatient = false;
  return remembered;
}

bool line_totals_of_run(struct database *database, int64_t run, struct tally totals[SIDE_VIEWS],
                        struct error *error) {
  int found = 0;
  for (sqlite3_stmt *row = sql_rows(database, "totals_find", run); sql_next(database, row); found++)
    totals[found % SIDE_VIEWS] =
        (struct tally){sql_integer(row, 0), sql_integer(row, 1), .unmeasured = sql_integer(row, 2)};
  if (!found && !count_and_remember(database, run, totals)) count_totals(database, run, totals);
  return sql_ok(database, error);
}
