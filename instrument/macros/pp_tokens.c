#include "instrument/macros/pp_tokens.h"

#include <ctype.h>
#include <string.h>

#include "common/scoped.h"
#include "common/text/lines.h"
#include "instrument/cxx/lexer.h"

/* Returns where each line ends in `joined`. */
static size_t *join_lines(struct span text, struct buffer *joined) {
  SCOPED(lines_free) struct lines lines = lines_split(text.bytes, text.size);
  size_t *ends = must_calloc(lines.count + 1ULL, sizeof *ends);
  for (uint32_t i = 0; i < lines.count; i++) {
    struct span line = lines.items[i], trimmed = span_trim(line);
    bool goes_on = trimmed.size && span_end(trimmed)[-1] == '\\';
    buffer_add(joined, line.bytes, goes_on ? (size_t)(span_end(trimmed) - 1 - line.bytes) : line.size);
    if (!goes_on) buffer_add_text(joined, "\n");
    ends[i] = joined->size;
  }
  return ends;
}

static const char *skip_comment(const char *at, const char *end) {
  if (at[0] != '/' || (at[1] != '/' && at[1] != '*')) return at;
  const char *closing = at[1] == '/' ? "\n" : "*/";
  const char *found = memmem(at + 2, (size_t)(end - at - 2), closing, strlen(closing));
  return !found ? end : at[1] == '/' ? found : found + 2;
}

/* Only directives need these in one piece. */
static const char *skip_punctuator(const char *at) {
  static const char *const long_ones[] = {"...", "##", "&&", "||", "==", "!=", "<=", ">=", "<<", ">>"};
  for (size_t i = 0; i < LENGTH(long_ones); i++)
    if (*at == *long_ones[i] && !strncmp(at, long_ones[i], strlen(long_ones[i])))
      return at + strlen(long_ones[i]);
  return at + 1;
}

/* Preprocessors spell names outside ASCII, and raw strings with backslashes or line ends, in their own ways.
 */
static enum pp_kind kind_of(struct span text) {
  if (isdigit((unsigned char)*text.bytes) || *text.bytes == '.') return PP_NUMBER;
  if (memchr(text.bytes, '"', text.size)) return span_holds(text, "R\"") ? PP_ANY : PP_OTHER;
  if (memchr(text.bytes, '\'', text.size)) return PP_OTHER;
  for (size_t i = 0; i < text.size; i++)
    if (text.bytes[i] & 0x80 || text.bytes[i] == '\\') return PP_ANY;
  return PP_WORD;
}

struct pp_text pp_text_read(struct span text) {
  struct pp_text read = {0};
  SCOPED_FREE size_t *line_ends = join_lines(text, &read.joined);
  const char *start = must_text(&read.joined), *end = start + read.joined.size;
  struct pp_token token = {.line = 1, .starts_line = true};
  for (const char *at = start, *after; at < end; at = after) {
    if ((after = skip_comment(at, end)) != at) continue;
    if ((unsigned char)*at <= ' ') {
      token.starts_line |= *after++ == '\n';
      continue;
    }
    after = skip_word_or_literal(at, end);
    token.text = span_between(at, after == at ? skip_punctuator(at) : after);
    token.kind = after == at ? PP_OTHER : kind_of(token.text);
    token.origin = read.tokens.count;
    while (line_ends[token.line - 1] <= (size_t)(at - start)) token.line++;
    LIST_ADD(&read.tokens, token);
    token.starts_line = false;
    after = span_end(token.text);
  }
  return read;
}

void pp_text_free(struct pp_text *text) {
  buffer_free(&text->joined);
  free(text->tokens.items);
  *text = (struct pp_text){0};
}
