#include "cli/listing.h"

#include <math.h>
#include <string.h>

#include "cli/command.h"
#include "cli/options.h"
#include "common/text/table.h"
#include "report/base/json_values.h"

enum { TABLE_ROWS_IN_MEMORY = 20000 };

enum listing_format listing_format_named(const char *name) {
  static const char *const names[] = {"table", "csv", "json", NULL};
  return name && strcmp(name, "text") ? (enum listing_format)options_choice("--format", name, names)
                                      : LISTING_TABLE;
}

/* A BLOB is spelled in hexadecimal. The result lasts until the next call. */
static const char *cell_text(sqlite3_stmt *row, int column) {
  static struct buffer digits;
  if (sqlite3_column_type(row, column) != SQLITE_BLOB) return sql_text(row, column);
  const unsigned char *bytes = sqlite3_column_blob(row, column);
  buffer_truncate(&digits, 0);
  for (int i = 0; i < sqlite3_column_bytes(row, column); i++) buffer_printf(&digits, "%02x", bytes[i]);
  return must_text(&digits);
}

static void print_table(struct database *database, sqlite3_stmt *row, struct detail detail) {
  struct table table = {0};
  for (int i = 0; i < sqlite3_column_count(row); i++) table_add(&table, "%s", sqlite3_column_name(row, i));
  table_end_row(&table);
  struct list_cut cut = {detail, .most = MOST_ROWS};
  while (!ferror(stdout) && sql_next(database, row)) {
    if (!list_cut_shows_next(&cut)) continue;
    for (int i = 0; i < sqlite3_column_count(row); i++) table_add(&table, "%s", cell_text(row, i));
    table_end_row(&table);
    if (cut.count % TABLE_ROWS_IN_MEMORY) continue;
    table_print(&table, stdout);
    table.has_no_heading = true;
  }
  table_print(&table, stdout);
  list_cut_print(&cut, stdout);
}

/* A spreadsheet would run text that starts like a formula, unless an apostrophe comes first. */
static void print_csv_field(int column, const char *text, bool is_text) {
  bool looks_like_formula = is_text && *text && strchr("=+-@\t\r", *text);
  bool needs_quotes = strpbrk(text, ",\"\r\n") || (is_text && !*text);
  printf("%s%s%s", column ? "," : "", needs_quotes ? "\"" : "", looks_like_formula ? "'" : "");
  for (; *text; text++) {
    if (*text == '"') putchar('"');
    putchar(*text);
  }
  if (needs_quotes) putchar('"');
}

static void print_csv(struct database *database, sqlite3_stmt *row) {
  for (int i = 0; i < sqlite3_column_count(row); i++) print_csv_field(i, sqlite3_column_name(row, i), true);
  putchar('\n');
  while (!ferror(stdout) && sql_next(database, row)) {
    for (int i = 0; i < sqlite3_column_count(row); i++)
      print_csv_field(i, cell_text(row, i), sqlite3_column_type(row, i) == SQLITE_TEXT);
    putchar('\n');
  }
}

static void print_json_value(sqlite3_stmt *row, int column) {
  int type = sqlite3_column_type(row, column);
  if (type == SQLITE_TEXT || type == SQLITE_BLOB)
    json_write(json_of_text(cell_text(row, column)), stdout);
  else if (type == SQLITE_NULL || !isfinite(sqlite3_column_double(row, column)))
    fputs("null", stdout);
  else
    fputs(sql_text(row, column), stdout);
}

static void print_json(struct database *database, sqlite3_stmt *row) {
  putchar('[');
  for (bool first = true; !ferror(stdout) && sql_next(database, row); first = false) {
    fputs(first ? "{" : ",\n {", stdout);
    for (int i = 0; i < sqlite3_column_count(row); i++) {
      if (i) fputs(", ", stdout);
      json_write(json_of_text(sqlite3_column_name(row, i)), stdout);
      fputs(": ", stdout);
      print_json_value(row, i);
    }
    putchar('}');
  }
  if (!database->failed) puts("]"); /* left open otherwise, so that a part is never taken for the whole */
}

int listing_print_some(struct database *database, sqlite3_stmt *rows, enum listing_format format,
                       struct detail detail) {
  if (rows && format == LISTING_TABLE) print_table(database, rows, detail);
  if (rows && format == LISTING_CSV) print_csv(database, rows);
  if (rows && format == LISTING_JSON) print_json(database, rows);
  struct error error;
  return sql_ok(database, &error) ? command_finished(STATUS_OK) : command_failed(&error);
}

int listing_print(struct database *database, sqlite3_stmt *rows, enum listing_format format) {
  return listing_print_some(database, rows, format, (struct detail){.all = true});
}
