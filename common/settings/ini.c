/* inih finds the sections and keys. It is handed one line at a time, since as it is usually built it cuts
 * lines at 200 bytes, takes each indented line for a value, and says nothing of a section with no key. */
#include "common/settings/ini.h"

#include <iconv.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>

#include "common/must.h"
#include "common/scoped.h"
#include "common/settings/values.h"
#include "common/text/lines.h"

struct reading {
  struct settings_file *file;
  struct error *error;
  uint32_t line;
  struct span text;   /* of that line, trimmed */
  const char *copy;   /* inih's, of its start */
  bool is_understood; /* the line */
  bool has_failed;    /* and `error` says why */
  char section[64];
  const struct key *key; /* the last, or NULL at the start of a section */
  size_t key_indent;
  bool lacks_value;
};

/* What editors and web pages put in the place of what was typed. */
static void add_as_typed(struct buffer *out, struct span text) {
  static const char *const pairs[][2] = {{"\u00A0", " "}, {"\u202F", " "}, {"\u201C", "\""}, {"\u201D", "\""},
                                         {"\u2018", "'"}, {"\u2019", "'"}, {"\u2013", "-"},  {"\u200B", ""},
                                         {"\uFEFF", ""},  {"\x1A", ""}};
  while (text.size) {
    size_t i = 0;
    while (i < LENGTH(pairs) && !span_starts_with(text, pairs[i][0])) i++;
    if (i < LENGTH(pairs))
      buffer_add_text(out, pairs[i][1]);
    else
      buffer_add(out, text.bytes, 1);
    text = span_after(text, i < LENGTH(pairs) ? strlen(pairs[i][0]) : 1);
  }
}

/* The file starts with a byte-order mark or an ASCII character. NULL where the bytes are kept as they are. */
static const char *wide_encoding(struct span bytes) {
  const unsigned char *at = (const unsigned char *)bytes.bytes;
  if (bytes.size >= 4 && !at[2] && !at[3]) return "UTF-32LE";
  if (bytes.size >= 4 && !at[0] && !at[1]) return "UTF-32BE";
  if (bytes.size >= 2 && (!at[1] || (at[0] == 0xFF && at[1] == 0xFE))) return "UTF-16LE";
  if (bytes.size >= 2 && (!at[0] || (at[0] == 0xFE && at[1] == 0xFF))) return "UTF-16BE";
  return NULL;
}

static bool decode(struct span bytes, struct buffer *text) {
  const char *encoding = wide_encoding(bytes);
  size_t room = 2 * bytes.size;
  SCOPED_FREE char *narrow = must_calloc(room + 1, 1);
  if (encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) return false;
    char *in = (char *)bytes.bytes, *out = narrow;
    iconv(converter, &in, &bytes.size, &out, &room);
    iconv_close(converter);
    if (bytes.size) return false;
    bytes = span_between(narrow, out);
  }
  add_as_typed(text, bytes);
  return strlen(must_text(text)) == text->size;
}

static bool add_value(struct reading *reading, struct span value) {
  size_t before = reading->file->settings.count;
  bool is_added = values_add(reading->file, reading->key, value, reading->line, reading->error);
  reading->lacks_value = reading->file->settings.count == before;
  return is_added;
}

static char *give_line(char *line, int room, void *stream) {
  struct reading *reading = stream;
  if (reading->copy) return NULL;
  reading->copy = line;
  snprintf(line, (size_t)room - 2, "%.*s", SPAN(reading->text));
  return line;
}

static int take_key(void *user, const char *section, const char *name, const char *value) {
  (void)section;
  struct reading *reading = user;
  reading->is_understood = true;
  reading->key = key_find(reading->section, name, reading->error);
  reading->has_failed =
      !reading->key || !add_value(reading, span_after(reading->text, (size_t)(value - reading->copy)));
  return true;
}

static int take_section(void *user, const char *section, const char *name, const char *value) {
  (void)name, (void)value;
  struct reading *reading = user;
  snprintf(reading->section, sizeof reading->section, "%s", section);
  return true;
}

static bool is_blank(struct span text) {
  text = span_trim(text);
  return !text.size || strchr("#;", *text.bytes) || span_starts_with(text, "//");
}

static struct span after_section(struct span text) {
  const char *end = memchr(text.bytes, ']', text.size);
  return end ? span_between(end + 1, span_end(text)) : text;
}

static bool read_section(struct reading *reading) {
  if (!is_blank(after_section(reading->text)))
    return failure(reading->error, "a section is a line of its own, like [build]");
  SCOPED_FREE char *probe = must_printf(
      "%.*s\nkey=", reading->text.size < 100 ? (int)reading->text.size : 100, reading->text.bytes);
  *reading->section = '\0';
  reading->key = NULL;
  ini_parse_string(probe, take_section, reading);
  return key_section_exists(reading->section, reading->error);
}

/* The key that a line starts with, or NULL. */
static const struct key *leading_key(const struct reading *reading, const char *enders) {
  size_t size = 0;
  while (size < reading->text.size && !strchr(enders, reading->text.bytes[size])) size++;
  SCOPED_FREE char *name = must_strndup(reading->text.bytes, size);
  struct error ignored;
  return key_find(reading->section, name, &ignored);
}

/* Keys and sections may be indented too, so only a line that looks like neither continues a value. */
static bool continues_value(const struct reading *reading, size_t indent) {
  const char *text = reading->text.bytes;
  if (reading->key && reading->key->kind == KEY_GLOBS && span_is(reading->text, "]")) return true;
  if (!reading->key || indent <= reading->key_indent || !(key_is_list(reading->key) || reading->lacks_value))
    return false;
  if (*text == '[') return !is_blank(after_section(reading->text));
  struct span head = {text, strcspn(text, "=#;\r\n")};
  bool has_sign = text[head.size] == '=' || span_holds(head, ": ");
  const struct key *key = leading_key(reading, "=:#;");
  if (key) return key->kind != KEY_SWITCH && !has_sign && !span_holds(head, ":");
  return !has_sign || reading->key->kind == KEY_TEXTS || strchr("\"'", *text);
}

static bool read_line(struct reading *reading, struct span line) {
  if (is_blank(line)) return true;
  reading->text = span_trim(line);
  size_t indent = (size_t)(reading->text.bytes - line.bytes);
  if (continues_value(reading, indent)) return add_value(reading, reading->text);
  if (*reading->text.bytes == '[') return read_section(reading);
  reading->key_indent = indent;
  reading->copy = NULL;
  reading->is_understood = false;
  ini_parse_stream(give_line, reading, take_key, reading);
  if (reading->is_understood) return !reading->has_failed;
  reading->key = leading_key(reading, "#;");
  if (reading->key && reading->key->kind == KEY_SWITCH) return add_value(reading, (struct span){"1", 1});
  return failure(reading->error, "\"%.*s\" is neither KEY = VALUE nor a [section]", SPAN(reading->text));
}

bool settings_file_parse(struct settings_file *file, struct span bytes, struct error *error) {
  SCOPED(buffer_free) struct buffer text = {0};
  if (!decode(bytes, &text)) return failure(error, "%s is not text; save it as UTF-8", file->path);
  SCOPED(lines_free) struct lines lines = lines_split(buffer_text(&text), text.size);
  struct error cause;
  struct reading reading = {.file = file, .error = &cause};
  for (reading.line = 1; reading.line <= lines.count; reading.line++)
    if (!read_line(&reading, lines_at(&lines, reading.line)))
      return failure(error, "%s:%u: %s", file->path, reading.line, cause.message);
  return true;
}

char *settings_file_folder(const struct settings_file *file) {
  size_t size = (size_t)(strrchr(file->path, '/') - file->path);
  return must_strndup(file->path, size ? size : 1);
}

void settings_file_free(struct settings_file *file) {
  EACH(setting, &file->settings) free(setting->value);
  free(file->settings.items);
  free(file->path);
  *file = (struct settings_file){0};
}
