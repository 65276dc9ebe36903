#include "report/base/print.h"

#include <stdarg.h>
#include <stdlib.h>

#include "common/must.h"

void print_line(FILE *out, enum colour colour, const char *format, ...) {
  char *text = NULL;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (colour) fputs(terminal_colour(out, colour), out);
  terminal_print(out, must(length < 0 ? NULL : text));
  if (colour) fputs(terminal_colour(out, COLOUR_RESET), out);
  putc('\n', out);
  free(text);
}

void print_heading(FILE *out, const char *heading) {
  putc('\n', out);
  print_line(out, COLOUR_BOLD, "%s", heading);
}
