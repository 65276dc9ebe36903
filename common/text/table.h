/* Text in aligned columns, for the cucov command. It starts as {0}; the first row is the heading. */
#pragma once

#include "common/must.h"
#include "common/text/terminal.h"

struct table_cell {
  char *text;
  size_t width, column;
  enum colour colour; /* COLOUR_RESET for none */
};

struct table {
  LIST(struct table_cell) cells;
  size_t next_column, column_count;
  bool has_no_heading; /* for the later parts of a long table */
};

void table_add(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));
void table_colour_last(struct table *table, enum colour colour);
void table_end_row(struct table *table);

/* Prints it, with columns of numbers and percentages aligned to the right, and frees it. */
void table_print(struct table *table, FILE *out);
