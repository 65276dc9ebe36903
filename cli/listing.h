/* Printing the rows of a statement as a table, CSV or JSON. */
#pragma once

#include "report/base/detail.h"
#include "store/db/sql.h"

enum listing_format { LISTING_TABLE, LISTING_CSV, LISTING_JSON };

#define OPTION_LISTING_FORMAT(where) \
  { "format", "FORMAT", "table (the default), csv or json", .text = (where) }

/* Takes the value of --format, or NULL. It ends the program if that names no format. */
enum listing_format listing_format_named(const char *name);

/* Prints to standard output as the rows come, complains of any failure of `database`, and gives the exit
 * status. `rows` is NULL after a failure. */
int listing_print(struct database *database, sqlite3_stmt *rows, enum listing_format format);

/* Likewise, but a long table is cut unless `detail` asks for all. */
int listing_print_some(struct database *database, sqlite3_stmt *rows, enum listing_format format,
                       struct detail detail);
