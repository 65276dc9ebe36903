#include "common/settings/values.h"

#include <string.h>
#include <unistd.h>
#include <utf8proc.h>

#include "common/must.h"
#include "common/scoped.h"

#define SPACES " \t\v\f"

static bool is_quote(char letter) {
  return letter == '"' || letter == '\'';
}

/* A comment starts a word. So does a quote, unlike the one in "it's". */
static struct span without_comment(struct span text) {
  char quote = 0;
  for (size_t i = 0; i < text.size; i++) {
    char letter = text.bytes[i], before = i ? text.bytes[i - 1] : ' ';
    if (quote)
      quote = letter == quote ? '\0' : quote;
    else if (is_quote(letter) && strchr(SPACES ",:;[", before))
      quote = letter;
    else if (strchr("#;", letter) && strchr(SPACES "\"'", before))
      text.size = i;
  }
  return span_trim(text);
}

/* Takes a quoted text off the front of `*rest`, or else all up to one of `separators`. */
static bool take_item(struct span *rest, const char *separators, struct span *item, struct error *error) {
  bool is_quoted = is_quote(*rest->bytes);
  const char *end = is_quoted ? memchr(rest->bytes + 1, *rest->bytes, rest->size - 1) : rest->bytes;
  if (!end) return failure(error, "a quote is not closed");
  while (!is_quoted && end < span_end(*rest) && !strchr(separators, *end)) end++;
  *item = span_between(rest->bytes + is_quoted, end);
  *rest = span_between(end + is_quoted, span_end(*rest));
  return !rest->size || strchr(separators, *rest->bytes) || failure(error, "there is more after the quotes");
}

static bool read_switch(char *word, struct error *error) {
  static const char *const spellings[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
  for (size_t i = 0; i < LENGTH(spellings); i++) {
    if (strcmp(word, spellings[i]) != 0) continue;
    memcpy(word, spellings[i % 2], 2);
    return true;
  }
  return failure(error, "this key takes true or false, not \"%s\"", word);
}

/* No percentage has thousands, so a comma is a decimal one. */
static bool read_percent(char *text, struct error *error) {
  size_t size = strspn(text, "0123456789.,");
  const char *rest = text + size + strspn(text + size, SPACES);
  char *comma = memchr(text, ',', size), *end = NULL;
  if (comma) *comma = '.';
  if (!size || strtod(text, &end) > 100 || end != text + size || (*rest && strcmp(rest, "%") != 0))
    return failure(error, "this key takes a percentage from 0 to 100, like 87.5, not \"%s\"", text);
  text[size] = '\0';
  return true;
}

static char *path_from_folder(const struct settings_file *file, struct span path) {
  if (span_starts_with(path, "/") || span_is(path, "-")) return must_strndup(path.bytes, path.size);
  if (span_starts_with(path, "~/") && getenv("HOME"))
    return must_printf("%s%.*s", getenv("HOME"), SPAN(span_after(path, 1)));
  SCOPED_FREE char *folder = settings_file_folder(file);
  return must_printf("%s/%.*s", folder, SPAN(path));
}

static bool add(struct settings_file *file, const struct key *key, struct span text, uint32_t line,
                struct error *error) {
  if (!text.size) return true;
  char *value = key->kind == KEY_PATH ? path_from_folder(file, text) : must_strndup(text.bytes, text.size);
  bool is_word = key->kind == KEY_WORD || key->kind == KEY_SWITCH || key->kind == KEY_PERCENT;
  char *folded = is_word ? (char *)utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)value) : NULL;
  if (folded) {
    free(value);
    value = folded;
  }
  LIST_ADD(&file->settings, (struct setting){key, value, line});
  return key->kind == KEY_SWITCH ? read_switch(value, error)
                                 : key->kind != KEY_PERCENT || read_percent(value, error);
}

/* Like "third party", where the project has such a folder. */
static bool starts_with_a_name(const struct settings_file *file, struct span text, const char *separators) {
  struct span item;
  struct error ignored;
  if (!take_item(&text, separators, &item, &ignored)) return false;
  for (size_t i = 0; i < item.size; i++)
    if (strchr("*?[", item.bytes[i])) item.size = i;
  SCOPED_FREE char *path = path_from_folder(file, item);
  return span_holds(item, " ") && !access(path, F_OK);
}

static bool add_globs(struct settings_file *file, const struct key *key, struct span text, uint32_t line,
                      struct error *error) {
  static const char marks[] = ",:;", all[] = ",:;" SPACES;
  /* A list in brackets, as in TOML. A glob's own brackets hold no quote, comma or space. */
  if (span_starts_with(text, "[") && span_end(text)[-1] == ']' &&
      (text.size == 2 || is_quote(text.bytes[1]) || span_holds(text, ",") || span_holds(text, " ")))
    text = span_between(text.bytes + 1, span_end(text) - 1);
  if (text.size && span_end(text)[-1] == '\\') text.size--;
  while (text.size) {
    struct span item;
    if (strchr(all, *text.bytes)) {
      text = span_after(text, 1);
      continue;
    }
    bool is_quoted = is_quote(*text.bytes);
    if (!take_item(&text, !is_quoted && starts_with_a_name(file, text, marks) ? marks : all, &item, error))
      return false;
    if (!is_quoted && (span_is(item, "[") || span_is(item, "]"))) continue;
    add(file, key, is_quoted ? item : span_trim(item), line, error);
  }
  return true;
}

bool values_add(struct settings_file *file, const struct key *key, struct span text, uint32_t line,
                struct error *error) {
  text = without_comment(text);
  if (!text.size) return true;
  if (key->kind == KEY_GLOBS) return add_globs(file, key, text, line, error);
  struct span item;
  return take_item(&text, "", &item, error) && add(file, key, item, line, error);
}
