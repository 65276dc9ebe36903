#include "report/base/print.h"

#include "common/must.h"
#include "common/scoped.h"

void print_line(FILE *out, enum colour colour, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  SCOPED_FREE char *text = must_vprintf(format, arguments);
  va_end(arguments);
  terminal_print_coloured(out, colour, text);
  putc('\n', out);
}

void print_heading(FILE *out, const char *heading) {
  putc('\n', out);
  print_line(out, COLOUR_BOLD, "%s", heading);
}
