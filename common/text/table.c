#include "common/text/table.h"

#include <string.h>

#include "common/scoped.h"

struct table_column {
  size_t width;
  bool has_words;
};

void table_add(struct table *table, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = must_vprintf(format, arguments);
  va_end(arguments);
  LIST_ADD(&table->cells, (struct table_cell){text, terminal_width(text), .column = table->next_column++});
  if (table->next_column > table->column_count) table->column_count++;
}

void table_colour_last(struct table *table, enum colour colour) {
  table->cells.items[table->cells.count - 1].colour = colour;
}

void table_end_row(struct table *table) {
  table->next_column = 0;
}

static bool is_heading(const struct table *table, const struct table_cell *cell) {
  return !table->has_no_heading && cell == &table->cells.items[cell->column];
}

void table_print(struct table *table, FILE *out) {
  SCOPED_FREE struct table_column *columns = must_calloc(table->column_count, sizeof *columns);
  EACH(cell, &table->cells) {
    struct table_column *column = &columns[cell->column];
    if (cell->width > column->width) column->width = cell->width;
    column->has_words |= !is_heading(table, cell) && cell->text[strspn(cell->text, "0123456789+-.%/")];
  }
  size_t printed = 0, start = 0; /* blanks are printed only before text, so that no line ends in them */
  EACH(cell, &table->cells) {
    struct table_column column = columns[cell->column];
    if (*cell->text) {
      size_t at = start + (column.has_words ? 0 : column.width - cell->width);
      fprintf(out, "%*s", (int)(at - printed), "");
      terminal_print_coloured(out, is_heading(table, cell) ? COLOUR_BOLD : cell->colour, cell->text);
      printed = at + cell->width;
    }
    start += column.width + 2;
    if (cell + 1 == table->cells.items + table->cells.count || !cell[1].column) {
      putc('\n', out);
      printed = start = 0;
    }
    free(cell->text);
  }
  free(table->cells.items);
  *table = (struct table){0};
}
