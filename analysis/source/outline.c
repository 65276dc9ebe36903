#include "analysis/source/outline.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "common/hash.h"
#include "common/must.h"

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

static bool ends_line(char c) {
  return c == '\n' || c == '\r';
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

static bool blank(char *text, size_t size, bool literals_too) {
  static const char *const raw_prefixes[] = {"R", "LR", "uR", "UR", "u8R", NULL};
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
    } else if (token_is_one_of(token, raw_prefixes) && span_starts_with(rest, "\"")) {
      hidden = raw_string_length(rest);
    } else if (span_is(token, "\"") || span_is(token, "'")) {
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
