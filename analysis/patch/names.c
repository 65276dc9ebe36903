#include "analysis/patch/names.h"

#include <string.h>

#include "common/must.h"

static bool is_octal(char c) {
  return c >= '0' && c <= '7';
}

/* Reads a C string literal, and moves `text` past it. */
static char *unquote(struct span *text) {
  static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
  char *name = must_calloc(text->size, 1), *out = name;
  const char *at = text->bytes + 1, *end = text->bytes + text->size;
  while (at < end && *at != '"') {
    char c = *at++;
    if (c == '\\' && at < end && is_octal(*at)) {
      unsigned value = 0;
      for (int i = 0; i < 3 && at < end && is_octal(*at); i++) value = value * 8 + (unsigned)(*at++ - '0');
      c = (char)value;
    } else if (c == '\\' && at < end) {
      const char *letter = memchr(letters, *at, sizeof letters - 1);
      c = letter ? meanings[letter - letters] : *at;
      at++;
    }
    *out++ = c;
  }
  *text = span_after(*text, (size_t)(at - text->bytes) + 1);
  return name;
}

/* A date follows a tab, or the spaces that an editor made of it. */
static struct span without_date(struct span text) {
  const char *tab = memchr(text.bytes, '\t', text.size);
  if (tab) text.size = (size_t)(tab - text.bytes);
  static const char date[] = " 0000-00-00 00:00:00";
  for (size_t start = 0; start + strlen(date) <= text.size; start++) {
    size_t i = 0;
    for (const char *at = text.bytes + start; date[i]; i++)
      if (date[i] == '0' ? at[i] < '0' || at[i] > '9' : at[i] != date[i]) break;
    if (!date[i]) text.size = start;
  }
  return span_trim(text);
}

char *patch_name_read(struct span text) {
  if (span_starts_with(text, "\"")) return unquote(&text);
  text = without_date(text);
  return span_is(text, "/dev/null") ? NULL : must_strndup(text.bytes, text.size);
}

/* Bare names may hold spaces. They are equally long unless the file was renamed, and then later headers
 * replace them. */
void patch_names_read_pair(struct span text, char *names[2]) {
  text = span_trim(text);
  if (span_starts_with(text, "\"")) {
    names[0] = unquote(&text);
  } else {
    names[0] = must_strndup(text.bytes, text.size / 2);
    text = span_after(text, text.size / 2);
  }
  names[1] = patch_name_read(span_trim(text));
}

static const char *after_first_folder(const char *name) {
  const char *slash = strchr(name, '/');
  return slash && slash != name ? slash + 1 : name;
}

static bool have_prefixes(char *const names[2]) {
  if (!names[0] || !names[1]) return !strncmp(names[0] ? names[0] : names[1], names[0] ? "a/" : "b/", 2);
  if (!strncmp(names[0], "a/", 2) && !strncmp(names[1], "b/", 2)) return true;
  return strcmp(names[0], names[1]) && !strcmp(after_first_folder(names[0]), after_first_folder(names[1]));
}

void patch_names_strip(char *names[2]) {
  bool prefixed = (names[0] || names[1]) && have_prefixes(names);
  for (int side = 0; side < 2; side++) {
    if (!names[side]) continue;
    const char *rest = prefixed ? after_first_folder(names[side]) : names[side];
    while (!strncmp(rest, "./", 2)) rest += 2;
    memmove(names[side], rest, strlen(rest) + 1);
  }
}
