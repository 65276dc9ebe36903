#include "instrument/host/response_files.h"

#include <string.h>

#include "common/scoped.h"
#include "common/system/file.h"
#include "instrument/base/workspace.h"

enum { MAX_DEPTH = 16, LONGEST_COMMAND = 1 << 16 }; /* half of what Linux is sure to take */

static const char SPACES[] = " \t\r\n\f\v";

void response_text_split(const char *text, struct command_line *words) {
  while (*(text += strspn(text, SPACES))) {
    SCOPED(buffer_free) struct buffer word = {0};
    for (char quote = 0; *text && (quote || !strchr(SPACES, *text)); text++) {
      if (*text == '\\' && text[1])
        buffer_add(&word, ++text, 1);
      else if (quote ? *text == quote : *text == '"' || *text == '\'')
        quote ^= *text;
      else
        buffer_add(&word, text, 1);
    }
    command_add(words, must_strdup(must_text(&word)));
  }
}

static bool expand(char *const *words, unsigned depth, struct command_line *expanded,
                   struct command_line *owned) {
  for (; words && *words; words++) {
    if (**words != '@') {
      command_add(expanded, *words);
      continue;
    }
    SCOPED(buffer_free) struct buffer text = {0};
    SCOPED(command_free) struct command_line inner = {0};
    struct error ignored;
    if (depth == MAX_DEPTH || !file_is_regular(*words + 1) || !file_read(*words + 1, &text, &ignored))
      return false;
    response_text_split(buffer_text(&text), &inner);
    EACH(word, &inner.words) command_add(owned, *word);
    if (!expand(inner.words.items, depth + 1, expanded, owned)) return false;
  }
  return true;
}

bool response_files_expand(char *const *words, struct command_line *expanded, struct command_line *owned) {
  return expand(words, 0, expanded, owned);
}

char *response_file_if_long(char *const *words) {
  size_t size = 0;
  for (char *const *word = words; *word; word++) size += strlen(*word) + 1 + sizeof *word;
  if (size <= LONGEST_COMMAND) return NULL;
  SCOPED(buffer_free) struct buffer text = {0};
  for (; *words; words++) {
    buffer_add_text(&text, "\"");
    for (const char *at = *words; *at; at++) {
      if (strchr("\"\\", *at)) buffer_add_text(&text, "\\");
      buffer_add(&text, at, 1);
    }
    buffer_add_text(&text, "\"\n");
  }
  SCOPED_FREE char *path = workspace_path("arguments");
  struct error ignored;
  return file_write(path, must_text(&text), text.size, &ignored) ? must_printf("@%s", path) : NULL;
}
