#include "instrument/base/snippets.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/must.h"

static void add_placeholder(struct buffer *out, const char *file, const char *name,
                            const struct snippet_value *values) {
  if (*name == '>') {
    snippet_add(out, file, name + 1, values);
    return;
  }
  while (values->name && strcmp(values->name, name) != 0) values++;
  if (!values->name) abort();
  if (values->text)
    buffer_add_text(out, values->text);
  else
    buffer_printf(out, "%" PRIu64, values->number);
}

void snippet_add(struct buffer *out, const char *file, const char *name, const struct snippet_value *values) {
  char *heading = must_printf("//: %s\n", name);
  const char *at = strstr(file, heading);
  if (!at) abort();
  at += strlen(heading);
  free(heading);
  while (*at && strncmp(at, "//:", 3) != 0) {
    size_t length = 1 + strcspn(at + 1, "/$");
    if (at[0] == '/' && at[1] == '/') {
      length = strcspn(at, "\n");
    } else if (at[0] == '$' && at[1] == '{') {
      length = strcspn(at, "}") + 1;
      char *placeholder = must_strndup(at + 2, length - 3);
      add_placeholder(out, file, placeholder, values);
      free(placeholder);
    } else {
      buffer_add(out, at, length);
    }
    at += length;
  }
}
