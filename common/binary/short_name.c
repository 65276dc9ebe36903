#include "common/binary/short_name.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/binary/demangle.h"
#include "common/buffer.h"
#include "common/hash.h"
#include "common/scoped.h"
#include "common/span.h"

enum { MOST_BYTES_UNCHANGED = 80, MOST_BYTES_KEPT = 100, MOST_BYTES_OF_SCOPES = 28, MOST_DEPTH = 128 };

#define ANONYMOUS "(anonymous namespace)::"

struct shortener {
  struct buffer text;
  size_t depth;
  struct level {
    char closer;
    size_t argument; /* where the current one starts in `text` */
  } levels[MOST_DEPTH];
  size_t first_scope_end; /* of the kernel's own name */
};

/* A lambda has no name but its scope's. Of the kernel's own scopes the first, the library's, always stays. */
static void end_scope(struct shortener *s, char next) {
  if (s->depth && next != '{') return buffer_truncate(&s->text, s->levels[s->depth].argument);
  buffer_add_text(&s->text, "::");
  if (s->depth || next == '{') return;
  if (!s->first_scope_end) s->first_scope_end = s->text.size;
  if (s->text.size <= MOST_BYTES_OF_SCOPES || s->text.size == s->first_scope_end) return;
  buffer_truncate(&s->text, s->first_scope_end);
  buffer_add_text(&s->text, "...::");
}

static void add_byte(struct shortener *s, char byte, char previous) {
  static const char openers[] = "<([{", closers[] = ">)]}";
  const char *opener = strchr(openers, byte);
  buffer_add(&s->text, &byte, 1);
  bool is_less_than = byte == '<' && previous == ')';
  if (opener && !is_less_than && s->depth + 1 < MOST_DEPTH)
    s->levels[++s->depth] = (struct level){closers[opener - openers], s->text.size};
  else if (byte == s->levels[s->depth].closer)
    s->depth--;
  else if ((byte == ' ' && previous == ',') ||
           (byte == '&' && s->levels[s->depth].argument + 1 == s->text.size))
    s->levels[s->depth].argument = s->text.size;
}

/* The size of `operator<<` or the like, whose brackets pair with none; else 0. */
static size_t operator_size(struct span rest) {
  size_t word = strlen("operator");
  return span_starts_with(rest, "operator") ? word + strspn(rest.bytes + word, "<>-=") : 0;
}

static void drop_scopes(struct shortener *s, struct span rest) {
  for (char previous = 0; rest.size;) {
    size_t step = 1;
    if (span_starts_with(rest, ANONYMOUS)) {
      step = strlen(ANONYMOUS);
    } else if (span_starts_with(rest, "::")) {
      step = 2;
      end_scope(s, rest.bytes[2]);
    } else if (operator_size(rest)) {
      step = operator_size(rest);
      buffer_add(&s->text, rest.bytes, step);
    } else if (!s->depth && previous == '>' && *rest.bytes == '(') {
      return;
    } else if (!span_starts_with(rest, " >")) {
      add_byte(s, *rest.bytes, previous);
    }
    previous = rest.bytes[step - 1];
    rest = span_after(rest, step);
  }
}

/* After a whole argument if one ends near the limit, and never inside a character. */
static int cut_size(const char *text) {
  for (int size = MOST_BYTES_KEPT; size > MOST_BYTES_KEPT * 3 / 4; size--)
    if (text[size - 1] == '<' || !strncmp(text + size - 2, ", ", 2)) return size;
  int size = MOST_BYTES_KEPT;
  while (size && (text[size] & 0xC0) == 0x80) size--;
  return size;
}

struct short_name short_name(const char *name) {
  struct short_name result;
  struct span whole = {name, strlen(name)};
  if (whole.size <= MOST_BYTES_UNCHANGED) {
    memcpy(result.text, name, whole.size + 1);
    return result;
  }
  struct shortener s = {0};
  drop_scopes(&s, span_after(whole, span_starts_with(whole, "void ") ? strlen("void ") : 0));
  const char *text = buffer_text(&s.text);
  bool is_cut = s.text.size > MOST_BYTES_KEPT;
  snprintf(result.text, sizeof result.text, "%.*s%s#%010" PRIx64, is_cut ? cut_size(text) : MOST_BYTES_KEPT,
           text, is_cut ? "..." : "", hash_bytes(name, whole.size) >> 24);
  buffer_free(&s.text);
  return result;
}

struct short_name short_name_of_symbol(const char *symbol) {
  SCOPED_FREE char *name = demangle(symbol);
  return short_name(name ? name : symbol);
}
