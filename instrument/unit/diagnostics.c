#include "instrument/unit/diagnostics.h"

#include <stdlib.h>
#include <string.h>

#include "common/must.h"
#include "instrument/cxx/rewrite.h"

/* Appends the line without insertions, and returns where `column` ends up. */
static size_t add_clean_line(struct buffer *out, const char *line, size_t length, size_t column) {
  const char *end = line + length;
  size_t removed = 0;
  const char *at = line;
  for (const char *opens;
       (opens = memmem(at, (size_t)(end - at), INSERTION_OPENS, strlen(INSERTION_OPENS)));) {
    const char *closes = memmem(opens, (size_t)(end - opens), INSERTION_CLOSES, strlen(INSERTION_CLOSES));
    if (!closes) break;
    buffer_add(out, at, (size_t)(opens - at));
    at = closes + strlen(INSERTION_CLOSES);
    if ((size_t)(opens - line) < column)
      removed += (size_t)((at < line + column ? at : line + column) - opens);
  }
  buffer_add(out, at, (size_t)(end - at));
  return column - removed;
}

void diagnostics_clean(struct buffer *messages) {
  if (!messages->size || !memmem(messages->data, messages->size, INSERTION_OPENS, strlen(INSERTION_OPENS)))
    return;
  struct buffer out = {0};
  const char *end = messages->data + messages->size;
  for (const char *line = messages->data; line < end;) {
    const char *newline = memchr(line, '\n', (size_t)(end - line));
    const char *next = newline ? newline + 1 : end;
    size_t column = strspn(next, " \t");
    size_t moved = add_clean_line(&out, line, (size_t)(next - line), column);
    line = next[column] == '^' ? next + column - moved : next;
  }
  buffer_free(messages);
  *messages = out;
}

static size_t add_place(struct buffer *list, const char *file, size_t length, unsigned long line) {
  char *entry = must_printf("%lu %.*s", line, (int)length, file);
  bool is_new = true;
  for (size_t at = 0; at < list->size && is_new; at += strlen(list->data + at) + 1)
    is_new = strcmp(list->data + at, entry) != 0;
  if (is_new) buffer_add_string(list, entry);
  free(entry);
  return is_new;
}

/* place = file "(" line "):" | file ":" line ":" | ... "at line " line " of " file */
static size_t add_places(struct buffer *list, const char *message) {
  char *end = NULL;
  const char *context = strstr(message, "at line ");
  if (context && *message == ' ') {
    unsigned long line = strtoul(context + strlen("at line "), &end, 10);
    return strncmp(end, " of ", 4) ? 0 : add_place(list, end + 4, strlen(end + 4), line);
  }
  for (const char *at = message; (at = strpbrk(at, "(:")); at++) {
    unsigned long line = strtoul(at + 1, &end, 10);
    if (line && (*at == '(' ? !strncmp(end, "):", 2) : *end == ':'))
      return add_place(list, message, (size_t)(at - message), line);
  }
  return 0;
}

/* -fdiagnostics-color=always, which CMake can set, wraps file names in escapes. */
static void remove_colour(char *message) {
  char *out = message;
  for (const char *at = message; *at; at++) {
    if (at[0] == '\033' && at[1] == '[' && at[2 + strspn(at + 2, "0123456789;")])
      at += 2 + strspn(at + 2, "0123456789;");
    else
      *out++ = *at;
  }
  *out = '\0';
}

size_t diagnostics_find_lines(const char *messages, bool with_context, struct buffer *list) {
  enum { MAX_LINES = 1000 };
  size_t added = 0;
  for (size_t length = 0; *messages && added < MAX_LINES; messages += length + (messages[length] == '\n')) {
    length = strcspn(messages, "\n");
    char *message = must_strndup(messages, length);
    remove_colour(message);
    if (strstr(message, ": error") || (with_context && !strstr(message, ": warning")))
      added += add_places(list, message);
    free(message);
  }
  return added;
}

void diagnostics_find_dead_code(const char *messages, struct buffer *list) {
  /* Division by zero, overflows, shifts, a subscript, a remainder, pointless comparisons and a missing
   * return. */
  static const long numbers[] = {39, 61, 62, 63, 68, 69, 175, 179, 186, 514, 940};
  for (const char *at = messages; (at = strchr(at, '#')); at++) {
    char *end = NULL;
    long number = strtol(at + 1, &end, 10);
    for (size_t i = 0; i < LENGTH(numbers) && !strncmp(end, "-D", 2); i++) {
      if (number != numbers[i]) continue;
      const char *newline = memrchr(messages, '\n', (size_t)(at - messages));
      const char *start = newline ? newline + 1 : messages;
      char *message = must_strndup(start, (size_t)(at - start));
      remove_colour(message);
      add_places(list, message);
      free(message);
    }
  }
}
