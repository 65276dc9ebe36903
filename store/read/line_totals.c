#include "store/read/line_totals.h"

#include <string.h>

static bool read_totals(struct database *database, sqlite3_stmt *row, struct line_totals totals[3]) {
  bool found = false;
  for (; sql_next(database, row); found = true)
    totals[(uint64_t)sql_integer(row, 0) % 3] =
        (struct line_totals){sql_integer(row, 1), sql_integer(row, 2), sql_integer(row, 3)};
  return found;
}

static void add_line(struct line_totals *totals, int64_t state, int change) {
  *(state == 0 ? &totals->covered : state == 2 ? &totals->unmeasured : &totals->missed) += change;
}

/* Grouping the sides in SQL takes seven times as long. */
static void count_totals(struct database *database, int64_t run, struct line_totals totals[3]) {
  memset(totals, 0, 3 * sizeof *totals);
  int64_t previous = -8;
  for (sqlite3_stmt *row = sql_rows(database, "totals_line_states", run); sql_next(database, row);) {
    int64_t packed = sql_integer(row, 0), state = packed & 3, other = previous & 3;
    add_line(&totals[packed >> 2 & 1], state, 1);
    add_line(&totals[TOTALS_EITHER_SIDE], state, 1);
    if (packed / 8 == previous / 8) add_line(&totals[TOTALS_EITHER_SIDE], state > other ? state : other, -1);
    previous = packed;
  }
}

/* Counts under the write lock, so that no other process can change the run before the counts are stored. */
static bool count_and_remember(struct database *database, int64_t run, struct line_totals totals[3]) {
  struct error ignored;
  if (!sqlite3_get_autocommit(database->connection)) return false;
  database->impatient = true;
  sql_begin_writing(database);
  count_totals(database, run, totals);
  for (int side = 0; side < 3; side++)
    sql_do(database, "totals_remember", run, side, totals[side].covered, totals[side].missed,
           totals[side].unmeasured);
  bool remembered = sql_end(database, &ignored);
  database->impatient = false;
  return remembered;
}

bool line_totals_of_run(struct database *database, int64_t run, struct line_totals totals[3],
                        struct error *error) {
  memset(totals, 0, 3 * sizeof *totals);
  if (!read_totals(database, sql_rows(database, "totals_find", run), totals) && !database->failed &&
      !count_and_remember(database, run, totals))
    count_totals(database, run, totals);
  return sql_ok(database, error);
}
