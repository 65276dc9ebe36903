/* No body may vanish from the report. This goes over what the rest of the scanner has read, and finds braces
 * that it passed by. A lambda or a class is then scanned. Any other statements in braces are unmeasured. */
#include "instrument/cxx/scanner.h"

static bool looks_like_body(const struct scanner *s, uint32_t open) {
  if (!holds_statements(s, open)) return false;
  for (uint32_t at = open; at < partner_of(s, open); at++)
    if (is_word(s, at)) return true;
  return false;
}

static uint32_t start_of_declaration(const struct scanner *s, uint32_t begin, uint32_t at) {
  for (; at > begin; at--) {
    uint32_t before = symbol_at(s, at - 1);
    if (before == ';' || before == '{' || before == '}' || before == '(' || before == '[') break;
    if (before == ')' || before == ']') at = partner_of(s, at - 1) + 1;
  }
  return at;
}

static bool is_unread(const struct scanner *s, uint32_t open) {
  return open && !(s->marks[open] & MARK_READ);
}

/* Its braces hold no statements. */
static bool follows_requires(const struct scanner *s, uint32_t open) {
  return symbol_at(s, (symbol_at(s, open - 1) == ')' ? partner_of(s, open - 1) : open) - 1) == K_REQUIRES;
}

/* What is left over lies in types, template arguments and the like, which the compiler evaluates. */
void scan_unread(struct scanner *s, uint32_t begin, uint32_t end) {
  if (!descend(s)) return;
  for (uint32_t at = begin; at < end; at++) {
    if (!is_wanted(s, at)) continue;
    struct function_head head;
    if (read_lambda_head(s, begin, at, end, &head) && is_unread(s, head.body)) {
      scan_lambda(s, &head, (struct expression_context){.when = WHEN_COMPILING});
    } else if (symbol_at(s, at) == K_CLASS && is_unread(s, find_type_body(s, at, end))) {
      scan_class_or_namespace(s, at, end);
    } else if (symbol_at(s, at) == '{' && is_unread(s, at) && follows_requires(s, at)) {
      at = partner_of(s, at);
    } else if (symbol_at(s, at) == '{' && is_unread(s, at) && looks_like_body(s, at)) {
      head = (struct function_head){.begin = start_of_declaration(s, begin, at), .is_unrecognised = true};
      head.initializers = head.body = at;
      scan_function(s, &head);
    }
  }
  ascend(s);
}
