#include "common/text/terminal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <utf8proc.h>

#include "common/printable.h"

static bool understands_escapes(FILE *out) {
  const char *terminal = getenv("TERM");
  return isatty(fileno(out)) && !(terminal && !strcmp(terminal, "dumb"));
}

const char *terminal_colour(FILE *out, enum colour colour) {
  static const char *const codes[] = {"\033[0m", "\033[1m", "\033[2m", "\033[31m", "\033[32m", "\033[33m"};
  const char *refusal = getenv("NO_COLOR");
  return !(refusal && *refusal) && understands_escapes(out) ? codes[colour] : "";
}

void terminal_print(FILE *out, const char *text) {
  while (*text) {
    size_t plain = 0;
    int32_t code;
    for (size_t size; (size = printable_size(text + plain, &code));) plain += size;
    if (plain)
      fwrite(text, 1, plain, out);
    else
      fputs(printable_spelling(*text).text, out);
    text += plain ? plain : 1;
  }
}

void terminal_print_coloured(FILE *out, enum colour colour, const char *text) {
  if (colour) fputs(terminal_colour(out, colour), out);
  terminal_print(out, text);
  if (colour) fputs(terminal_colour(out, COLOUR_RESET), out);
}

size_t terminal_width(const char *text) {
  size_t width = 0;
  for (size_t size; *text; text += size ? size : 1) {
    int32_t code;
    size = printable_size(text, &code);
    width += size ? (size_t)utf8proc_charwidth(code) : strlen(printable_spelling(*text).text);
  }
  return width;
}

void terminal_progress(const char *what, uint64_t done, uint64_t total) {
  enum { FIRST_DELAY_MS = 500, INTERVAL_MS = 100 };
  static int64_t next_ms;
  static bool is_shown;
  if (!total) {
    if (is_shown) fputs("\r\033[K", stderr);
    is_shown = false;
    next_ms = 0;
    return;
  }
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  int64_t now_ms = time.tv_sec * 1000 + time.tv_nsec / 1000000;
  if (!next_ms) next_ms = now_ms + FIRST_DELAY_MS;
  if (now_ms < next_ms) return;
  next_ms = now_ms + INTERVAL_MS;
  is_shown = understands_escapes(stderr);
  if (is_shown) fprintf(stderr, "\r\033[Kcucov: %s, %" PRIu64 " of %" PRIu64, what, done, total);
}
