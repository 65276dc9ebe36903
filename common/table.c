#include "common/table.h"

#include <string.h>

struct column {
  size_t width;
  bool has_words;
};

void table_add(struct table *table, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  LIST_ADD(&table->cells, (struct table_cell){.text = must_vprintf(format, arguments)});
  va_end(arguments);
}

void table_colour_last(struct table *table, enum colour colour) {
  if (table->cells.count) table->cells.items[table->cells.count - 1].colour = colour;
}

void table_end_row(struct table *table) {
  if (table->cells.count) table->cells.items[table->cells.count - 1].ends_row = true;
}

static struct column *measure_columns(const struct table *table) {
  size_t most = 1;
  for (size_t i = 0, column = 0; i < table->cells.count; i++) {
    column = table->cells.items[i].ends_row ? 0 : column + 1;
    if (column >= most) most = column + 1;
  }
  struct column *columns = must_calloc(most, sizeof *columns);
  bool heading = !table->has_no_heading;
  for (size_t i = 0, column = 0; i < table->cells.count; i++) {
    const struct table_cell *cell = &table->cells.items[i];
    size_t width = terminal_width(cell->text);
    if (width > columns[column].width) columns[column].width = width;
    if (!heading && cell->text[strspn(cell->text, "0123456789+-.%/")]) columns[column].has_words = true;
    heading &= !cell->ends_row;
    column = cell->ends_row ? 0 : column + 1;
  }
  return columns;
}

void table_print(struct table *table, FILE *out) {
  table_end_row(table);
  struct column *columns = measure_columns(table);
  bool heading = !table->has_no_heading;
  size_t owed_spaces = 0; /* printed only before text, so that no line ends in blanks */
  for (size_t i = 0, column = 0; i < table->cells.count; i++) {
    const struct table_cell *cell = &table->cells.items[i];
    size_t padding = columns[column].width - terminal_width(cell->text);
    if (!columns[column].has_words) owed_spaces += padding;
    if (*cell->text) {
      fprintf(out, "%*s", (int)owed_spaces, "");
      terminal_print_coloured(out, heading ? COLOUR_BOLD : cell->colour, cell->text);
      owed_spaces = 0;
    }
    owed_spaces += 2 + (columns[column++].has_words ? padding : 0);
    if (cell->ends_row) {
      putc('\n', out);
      heading = false;
      owed_spaces = column = 0;
    }
    free(cell->text);
  }
  free(columns);
  free(table->cells.items);
  *table = (struct table){0};
}
