#include "instrument/sources/raw_strings.h"

#include <string.h>

#include "instrument/cxx/lexer.h"

/* GCC calls it <command-line>. */
static bool is_from_clang(const char *text) {
  const char *marker = strstr(text, "\"<command");
  return marker && marker[strlen("\"<command")] == ' ';
}

void drop_repeated_line_ends(struct buffer *text) {
  if (!is_from_clang(buffer_text(text))) return;
  char *out = text->data;
  size_t uncounted = 0;
  for (const char *at = text->data, *end = at + text->size; at < end;) {
    if (*at == '\n') {
      if (uncounted && strspn(at, "\n") > uncounted) at += uncounted; /* or else a line marker follows */
      uncounted = 0;
      *out++ = *at++;
      continue;
    }
    const char *after = skip_word_or_literal(at, end);
    do uncounted += (*out++ = *at++) == '\n';
    while (at < after);
  }
  buffer_truncate(text, (size_t)(out - text->data));
}
