#include "analysis/source/outline.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "common/hash.h"
#include "common/must.h"
#include "common/scoped.h"
#include "common/text/ascii.h"

bool is_word_byte(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$' || (c & 0x80);
}

struct span take_token(struct span *rest) {
  while (rest->size && isspace((unsigned char)rest->bytes[0])) *rest = span_after(*rest, 1);
  struct span token = {rest->bytes, rest->size ? 1 : 0};
  if (span_starts_with(*rest, "::")) token.size = 2;
  if (rest->size && is_word_byte(rest->bytes[0])) {
    bool is_number = isdigit((unsigned char)rest->bytes[0]);
    while (token.size < rest->size &&
           (is_word_byte(rest->bytes[token.size]) || (is_number && rest->bytes[token.size] == '\'')))
      token.size++;
  }
  *rest = span_after(*rest, token.size);
  return token;
}

bool token_is_one_of(struct span token, const char *const *words) {
  while (*words && !span_is(token, *words)) words++;
  return *words;
}

struct span take_directive(struct span *rest) {
  size_t size = 0;
  while (size < rest->size && rest->bytes[size] != '\n' && rest->bytes[size] != '\r')
    size += span_starts_with(span_after(*rest, size), "\\\r\n") ? 3 : rest->bytes[size] == '\\' ? 2 : 1;
  struct span directive = {rest->bytes, size < rest->size ? size : rest->size};
  *rest = span_after(*rest, directive.size);
  return directive;
}

/* The length up to `closer` or the line's end, where a backslash hides the next byte. */
static size_t escaped_length(struct span text, char closer) {
  size_t size = 0;
  while (size < text.size && text.bytes[size] != closer && !ends_line(text.bytes[size]))
    size += span_starts_with(span_after(text, size), "\\\r\n") ? 3 : text.bytes[size] == '\\' ? 2 : 1;
  return size < text.size ? size : text.size;
}

/* The length up to and with `closer`; more than the text's if there is none. */
static size_t enclosed_length(struct span text, const char *closer) {
  const char *end = memmem(text.bytes, text.size, closer, strlen(closer));
  return end ? (size_t)(end - text.bytes) + strlen(closer) : text.size + 1;
}

static size_t raw_string_length(struct span text) {
  char closer[20];
  size_t delimiter = escaped_length(span_after(text, 1), '(');
  snprintf(closer, sizeof closer, ")%.*s\"", (int)(delimiter < 16 ? delimiter : 16), text.bytes + 1);
  return enclosed_length(text, closer);
}

static bool starts_raw_string(struct span token, struct span rest) {
  static const char *const prefixes[] = {"R", "LR", "uR", "UR", "u8R", NULL};
  return token_is_one_of(token, prefixes) && span_starts_with(rest, "\"");
}

static bool is_quote(struct span token) {
  return span_is(token, "\"") || span_is(token, "'");
}

static bool blank(char *text, size_t size, bool literals_too) {
  struct span rest = {text, size};
  for (struct span token; (token = take_token(&rest)).size;) {
    size_t hidden = 0, kept_after = 0;
    bool is_blanked = literals_too;
    if (span_is(token, "/") && (span_starts_with(rest, "/") || span_starts_with(rest, "*"))) {
      bool is_block = rest.bytes[0] == '*';
      is_blanked = true;
      hidden = 2 + (is_block ? enclosed_length(span_after(rest, 1), "*/")
                             : escaped_length(span_after(rest, 1), '\n'));
      rest = (struct span){token.bytes, rest.size + 1};
    } else if (starts_raw_string(token, rest)) {
      hidden = raw_string_length(rest);
    } else if (is_quote(token)) {
      hidden = escaped_length(rest, token.bytes[0]);
      kept_after = 1;
    }
    char *at = text + (rest.bytes - text);
    for (size_t i = 0; is_blanked && i < hidden && i < rest.size; i++) at[i] = ends_line(at[i]) ? at[i] : ' ';
    if (hidden > rest.size) return false;
    rest = span_after(rest, hidden + kept_after);
  }
  return true;
}

struct blanked_text outline_blank(const char *text, size_t size, enum blanking blanking) {
  char *copy = memcpy(must_calloc(size + 1, 1), text, size);
  bool is_closed = blank(copy, size, blanking == BLANK_COMMENTS_AND_LITERALS);
  return (struct blanked_text){lines_split(text, size), lines_split(copy, size), copy, is_closed};
}

void blanked_text_free(struct blanked_text *text) {
  lines_free(&text->written);
  lines_free(&text->code);
  free(text->copy);
}

/* Like take_token, but a literal is one. */
static struct span take_whole_token(struct span *rest) {
  struct span token = take_token(rest);
  size_t more = starts_raw_string(token, *rest) ? raw_string_length(*rest)
                : is_quote(token)               ? escaped_length(*rest, token.bytes[0]) + 1
                                                : 0;
  *rest = span_after(*rest, more < rest->size ? more : rest->size);
  return span_between(token.bytes, rest->bytes);
}

/* Whether the two would be other tokens with no space between them. */
static bool can_join(char left, char right) {
  static const char *const kinds[] = {"+-*/%^&|<>=!:.#", "\"'."};
  if (left == '\\' || right == '\\') return true;
  return (strchr(kinds[0], left) && strchr(kinds[0], right)) ||
         ((is_word_byte(left) || strchr(kinds[1], left)) && (is_word_byte(right) || strchr(kinds[1], right)));
}

static size_t count_line_ends(struct span gap) {
  size_t count = 0;
  for (size_t i = 0; i < gap.size; i++)
    count += ends_line(gap.bytes[i]) && !span_starts_with(span_after(gap, i), "\r\n");
  return count;
}

/* Whether the first line end of the gap may lie in a block comment, or follow a backslash in any. */
static bool ends_line_in_comment(struct span gap) {
  size_t size = 0;
  while (size < gap.size && !ends_line(gap.bytes[size])) size++;
  struct span line = span_trim((struct span){gap.bytes, size});
  if (size == gap.size || line.size < 2) return false;
  bool is_closed = line.size > 3 && span_is(span_after(line, line.size - 2), "*/");
  return span_holds(line, "\\") || (span_holds(line, "/*") && !is_closed);
}

/* Whether lines are joined in a way that blank() does not follow: by a trigraph, by a backslash with spaces
 * after it, or within the marks of a comment. */
static bool has_odd_splice(struct span text) {
  for (size_t i = 0; i < text.size; i++) {
    if (text.bytes[i] != '\\') continue;
    size_t end = i + 1;
    while (end < text.size && isblank((unsigned char)text.bytes[end])) end++;
    bool splits_mark = i && (text.bytes[i - 1] == '/' || text.bytes[i - 1] == '*');
    if (end < text.size && ends_line(text.bytes[end]) && (end > i + 1 || splits_mark)) return true;
  }
  return span_holds(text, "?\?/");
}

uint64_t outline_meaning(struct span text) {
  if (has_odd_splice(text)) return hash_span(text);
  SCOPED(blanked_text_free) struct blanked_text code = outline_blank(text.bytes, text.size, BLANK_COMMENTS);
  uint64_t hash = code.is_closed;
  struct span rest = {code.copy, text.size}, previous = {code.copy, 0};
  bool in_directive = false, keeps_spaces = false;
  int macro_depth = 0; /* a macro can make a string of its arguments */
  for (struct span token; (token = take_whole_token(&rest)).size; previous = token) {
    struct span gap = span_between(span_end(previous), token.bytes);
    struct span written = {text.bytes + (gap.bytes - code.copy), gap.size};
    /* A line end in a comment does not end a directive. */
    if (in_directive && ends_line_in_comment(written)) hash = hash_more(hash, written.bytes, written.size);
    bool starts_line = !previous.size || count_line_ends(gap) > span_is(previous, "\\");
    char mark = 0;
    if (starts_line && (in_directive || span_is(token, "#")))
      mark = '\n';
    else if (gap.size && previous.size && (keeps_spaces || can_join(span_end(previous)[-1], *token.bytes)))
      mark = ' ';
    hash = hash_more(hash_more(hash, &mark, 1), token.bytes, token.size);
    if (span_is(token, "__LINE__")) hash += lines_number_at(&code.code, token.bytes);
    if (starts_line) in_directive = span_is(token, "#");
    bool is_macro = previous.size && is_word_byte(*previous.bytes) &&
                    (is_like_macro(previous) || span_is(previous, "assert"));
    if (span_is(token, "(") && (macro_depth || is_macro)) macro_depth++;
    if (span_is(token, ")") && macro_depth) macro_depth--;
    keeps_spaces = in_directive || macro_depth;
  }
  return hash;
}

static void note_brace(struct outline *outline, struct span token) {
  if (span_is(token, "{") && outline->depth++ == outline->least_depth) outline->blocks_at_least_depth++;
  if (span_is(token, "}") && --outline->depth < outline->least_depth) {
    outline->least_depth = outline->depth;
    outline->blocks_at_least_depth = 0;
  }
}

static bool ends_statement(struct span token) {
  return span_is(token, ";") || span_is(token, "{") || span_is(token, "}") || span_is(token, ":");
}

static bool starts_label(struct span previous, struct span token, struct span next) {
  return span_is(token, "case") ||
         (ends_statement(previous) && is_word_byte(token.bytes[0]) && span_is(next, ":"));
}

bool is_like_macro(struct span word) {
  for (size_t i = 0; i < word.size; i++)
    if (islower((unsigned char)word.bytes[i])) return false;
  return true;
}

/* Whether the statement that starts with `first` could be a declaration. Only what clearly is none is not. */
static bool may_declare(struct span first, struct span rest) {
  static const char *const keywords[] = {"return", "break",   "continue", "goto",  "throw", "delete",
                                         "if",     "else",    "for",      "while", "do",    "switch",
                                         "case",   "default", "try",      "catch", NULL};
  if (span_is(first, "[") || span_is(first, "::")) return true;
  if (!is_word_byte(first.bytes[0]) || token_is_one_of(first, keywords)) return false;
  struct span next = take_token(&rest);
  while (span_is(next, "::")) take_token(&rest), next = take_token(&rest);
  if (span_is(next, "(")) { /* a call, unless like `DECLARE(x);`, `int (*x)[2];` or `alignas(8) int x;` */
    for (int depth = 1; depth && (next = take_token(&rest)).size;)
      depth += span_is(next, "(") - span_is(next, ")");
    return is_like_macro(first) || !span_is(take_token(&rest), ";");
  }
  if (span_is(next, "*") || span_is(next, "&") || span_is(next, "<"))
    return !span_starts_with(rest, "=") && !span_starts_with(rest, "<");
  return !next.size || is_word_byte(next.bytes[0]);
}

struct outline outline_of(struct span code) {
  static const char *const steering[] = {"{",     "}",  ";",      "if",  "else",  "for",
                                         "while", "do", "switch", "try", "catch", NULL};
  static const char *const continuing[] = {"else", "catch", NULL};
  static const char *const declaring[] = {"static",  "extern", "__shared__", "thread_local",
                                          "typedef", "using",  "constexpr",  "struct",
                                          "class",   "enum",   "union",      NULL};
  struct outline outline = {0};
  struct span previous = {";", 1}, next = take_token(&code);
  bool in_label = false, is_entered = token_is_one_of(next, continuing);
  for (struct span token = next; token.size; previous = token, token = next) {
    outline.may_declare |= ends_statement(previous) && may_declare(token, code);
    next = take_token(&code);
    if (starts_label(previous, token, next)) in_label = is_entered = true;
    outline.declares_above_label |= in_label && outline.may_declare;
    if (in_label || token_is_one_of(token, steering))
      outline.skeleton = hash_more(outline.skeleton, token.bytes, token.size);
    if (span_is(token, ":")) in_label = false;
    note_brace(&outline, token);
    outline.has_directive |= span_is(token, "\\") || (span_is(token, "#") && !span_is(next, "pragma"));
    outline.acts_unrun |= span_is(token, "#") || token_is_one_of(token, declaring);
  }
  outline.is_whole = !is_entered && !outline.depth && !outline.least_depth &&
                     (span_is(previous, ";") || span_is(previous, "}"));
  return outline;
}

bool outline_has_label_in_block(struct span code, int depth) {
  bool has_own_switch = false;
  struct span previous = {";", 1}, next = take_token(&code);
  for (struct span token = next; token.size && depth >= 0; previous = token, token = next) {
    next = take_token(&code);
    bool is_inner_case = depth && has_own_switch && (span_is(token, "case") || span_is(token, "default"));
    if (starts_label(previous, token, next) && !is_inner_case) return true;
    has_own_switch |= span_is(token, "switch");
    depth += span_is(token, "{") - span_is(token, "}");
  }
  return false;
}

bool outline_has_word(struct span code, const char *word) {
  for (struct span token; (token = take_token(&code)).size;)
    if (span_is(token, word)) return true;
  return false;
}

bool outline_starts_with_word(struct span code, const char *word) {
  return span_is(take_token(&code), word);
}
