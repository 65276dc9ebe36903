#include "common/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static bool understands_escapes(FILE *out) {
  const char *terminal = getenv("TERM");
  return isatty(fileno(out)) && !(terminal && !strcmp(terminal, "dumb"));
}

const char *terminal_colour(FILE *out, enum colour colour) {
  static const char *const codes[] = {"\033[0m", "\033[1m", "\033[2m", "\033[31m", "\033[32m", "\033[33m"};
  const char *refusal = getenv("NO_COLOR");
  return !(refusal && *refusal) && understands_escapes(out) ? codes[colour] : "";
}

static bool is_control(unsigned char byte) {
  return byte < ' ' || byte == 0x7f;
}

static const char *short_spelling(unsigned char byte) {
  return byte == '\n' ? "\\n" : byte == '\t' ? "\\t" : byte == '\r' ? "\\r" : NULL;
}

void terminal_print(FILE *out, const char *text) {
  for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
    if (!is_control(*at))
      putc(*at, out);
    else if (short_spelling(*at))
      fputs(short_spelling(*at), out);
    else
      fprintf(out, "\\x%02x", *at);
  }
}

size_t terminal_width(const char *text) {
  size_t width = 0;
  for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
    bool continues_character = (*at & 0xC0) == 0x80;
    width += !is_control(*at) ? !continues_character : short_spelling(*at) ? 2 : 4;
  }
  return width;
}

void progress_update(struct progress *progress, uint64_t done, uint64_t total) {
  enum { FIRST_DELAY_MS = 500, INTERVAL_MS = 100 };
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  int64_t now_ms = time.tv_sec * 1000 + time.tv_nsec / 1000000;
  if (!progress->next_ms) progress->next_ms = now_ms + FIRST_DELAY_MS;
  if (now_ms < progress->next_ms) return;
  progress->next_ms = now_ms + INTERVAL_MS;
  if (!understands_escapes(stderr)) return;
  fprintf(stderr, "\r\033[Kcucov: %s, %llu of %llu", progress->what, (unsigned long long)done,
          (unsigned long long)total);
  progress->shown = true;
}

void progress_end(struct progress *progress) {
  if (progress->shown) fputs("\r\033[K", stderr);
  progress->shown = false;
}
