#include "report/base/markdown.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "common/scoped.h"
#include "common/text/utf8.h"

enum { MOST_BYTES_A_TEXT = 1000 };

#define ZERO_WIDTH_SPACE "&#8203;"

/* An underscore inside a word is plain. */
static bool may_be_markup(const char *text, const char *at) {
  if (*at == '_') return at == text || !isalnum((unsigned char)at[-1]) || !isalnum((unsigned char)at[1]);
  return strchr("\\`*[]<>&|~$#!", *at);
}

/* GitHub and GitLab find these after rendering, so an entity would not hide them: @name, #12, !12, :smile:,
 * http://... and www.... */
static bool may_start_link(const char *text, const char *at) {
  if (*at == '#' || *at == '!')
    return isdigit((unsigned char)at[1]) && !isalpha((unsigned char)at[1 + strspn(at + 1, "0123456789")]);
  if (*at == '.') return at - text >= 3 && !strncasecmp(at - 3, "www", 3);
  if (*at != ':') return *at == '@';
  size_t word = strspn(at + 1, "abcdefghijklmnopqrstuvwxyz_+-");
  return (word && at[1 + word] == ':' && (at == text || at[-1] != ':')) || !strncmp(at, "://", 3);
}

static void add_text(struct buffer *out, const char *text, size_t most_bytes) {
  SCOPED_FREE char *repaired = utf8_repaired(text);
  size_t start = out->size;
  for (const char *at = repaired; *at; at++) {
    bool starts_character = (*at & 0xC0) != 0x80;
    if (out->size - start > most_bytes && starts_character) return buffer_add_text(out, "...");
    if (iscntrl((unsigned char)*at))
      buffer_add_text(out, UTF8_REPLACEMENT);
    else if (may_be_markup(repaired, at) || (*at == '.' && may_start_link(repaired, at)))
      buffer_printf(out, "&#%d;", *at);
    else
      buffer_add(out, at, 1);
    if (may_start_link(repaired, at)) buffer_add_text(out, ZERO_WIDTH_SPACE);
  }
}

void markdown_add_text(struct buffer *out, const char *text) {
  add_text(out, text, MOST_BYTES_A_TEXT);
}

void markdown_add_cell(struct buffer *out, const char *text) {
  buffer_add_text(out, " ");
  markdown_add_text(out, text);
  buffer_add_text(out, " |");
}

void markdown_add_entry(struct markdown_list *list, const char *text) {
  add_text(&list->row, text, list->detail.all || list->detail.full_names ? SIZE_MAX : MOST_BYTES_A_TEXT);
}

void markdown_end_row(struct markdown_list *list) {
  buffer_add_text(&list->row, "\n");
  if (list->detail.all || (!list->hidden && list->row.size <= list->budget)) {
    buffer_add_text(list->out, must_text(&list->row));
    list->budget -= list->row.size;
  } else {
    list->hidden++;
  }
  buffer_truncate(&list->row, 0);
}

void markdown_end_list(struct markdown_list *list, const char *command) {
  if (list->hidden)
    buffer_printf(list->out, "\nAnd %zu more; `%s --all` lists them all.\n", list->hidden, command);
  buffer_free(&list->row);
}
