/* OpenMP and OpenACC directives, which restrict what may be added to the statement that they govern. */
#include <stdlib.h>
#include <string.h>

#include "common/text/ascii.h"
#include "instrument/cxx/scanner.h"

/* What follows the word in the directive, outside parentheses; or NULL. */
static const char *find_word(const struct scanner *s, uint32_t directive, const char *word) {
  const char *at = s->text + s->tokens[directive].offset;
  const char *end = at + strcspn(at, "\n") + 1;
  size_t length = strlen(word);
  for (int depth = 0; at + length < end; at++) {
    depth += (*at == '(') - (*at == ')');
    if (depth || (*at != ' ' && *at != ')') || strncmp(at + 1, word, length)) continue;
    const char *after = at + 1 + length;
    if (!is_name_byte(*after)) return after;
  }
  return NULL;
}

#define HAS_ANY(s, directive, ...) has_any(s, directive, (const char *const[]){__VA_ARGS__, NULL})

static bool has_any(const struct scanner *s, uint32_t directive, const char *const *words) {
  for (; *words; words++)
    if (find_word(s, directive, *words)) return true;
  return false;
}

/* By its name, since `wait`, `update` and `allocate` are also clauses of directives that govern a statement.
 */
static bool stands_alone(const struct scanner *s, uint32_t at) {
  static const char *const names[] = {
      "allocate",     "assumes",  "barrier",  "begin",     "cache",         "cancel",  "cancellation",
      "declare",      "depobj",   "end",      "enter",     "error",         "exit",    "flush",
      "groupprivate", "init",     "interop",  "nothing",   "requires",      "routine", "scan",
      "set",          "shutdown", "taskwait", "taskyield", "threadprivate", "update",  "wait"};
  const char *name = find_word(s, at, "omp");
  if (!name) name = find_word(s, at, "acc");
  if (name && find_word(s, at, "target")) name = find_word(s, at, "target");
  for (size_t i = 0; name && i < LENGTH(names); i++)
    if (find_word(s, at, names[i]) == name + strspn(name, " ") + strlen(names[i])) return true;
  return find_word(s, at, "ordered") && HAS_ANY(s, at, "depend", "doacross");
}

static uint32_t collapsed_loops(const struct scanner *s, uint32_t at) {
  const char *count = find_word(s, at, "collapse");
  if (!count) count = find_word(s, at, "ordered");
  if (!count || count[strspn(count, " ")] != '(') return 0;
  char *end = NULL;
  uint32_t number = (uint32_t)strtoul(count + strspn(count, " ("), &end, 10);
  return end[strspn(end, " ")] == ')' ? number : UINT32_MAX; /* an expression may mean all that nest there */
}

/* The statement under `atomic` must keep its exact form. */
static uint32_t scan_atomic(struct scanner *s, uint32_t at, uint32_t end) {
  uint32_t first = at + 1;
  uint32_t last = symbol_at(s, first) == '{' ? partner_of(s, first) : find_symbol(s, first, end - 1, ';');
  s->marks[first] |= MARK_READ;
  scan_expression(s, first, last,
                  (struct expression_context){.cause = "OpenMP's atomic has no room for a probe"});
  return last + 1;
}

/* Only directives may stand between sections, so each has its probe inside. */
static uint32_t scan_sections(struct scanner *s, uint32_t open) {
  uint32_t close = partner_of(s, open);
  s->marks[open] |= MARK_READ;
  for (uint32_t at = open + 1; at < close;) {
    if (symbol_at(s, at) == S_DIRECTIVE && find_word(s, at, "section")) at++;
    if (at < close) at = scan_arm(s, at, close, REGION_WANTED, false);
  }
  return close + 1;
}

static bool is_scan(const struct scanner *s, uint32_t at) {
  return symbol_at(s, at) == S_DIRECTIVE && find_word(s, at, "scan");
}

bool is_divided_by_scan(const struct scanner *s, uint32_t body) {
  if (symbol_at(s, body) != '{' || symbol_at(s, body - 1) != ')') return false;
  for (uint32_t at = body + 1; at < partner_of(s, body); at = skip_group(s, at))
    if (is_scan(s, at)) return true;
  return false;
}

uint32_t scan_directive(struct scanner *s, uint32_t at, uint32_t end) {
  if (is_scan(s, at)) {
    insert_after(s, at - 1, "}");
    insert_after(s, at, "{");
    s->body->region = REGION_WANTED;
  }
  /* GCC looks up a sink's variable in the scope of the last name that it read, which a probe's makes global.
   */
  if (s->options->gcc && !s->options->empty_probes && !is_c(s) && find_word(s, at, "ordered") &&
      stands_alone(s, at))
    insert_after(s, at - 1, "{(void)__cucov_hits;}");
  if (at + 1 >= end || stands_alone(s, at)) return at + 1;
  if (symbol_at(s, at + 1) == K_FOR && symbol_at(s, at + 2) == '(' &&
      HAS_ANY(s, at, "for", "simd", "loop", "taskloop", "distribute", "unroll", "tile"))
    return scan_loop(s, at, end, collapsed_loops(s, at));
  uint32_t after = 0;
  if (find_word(s, at, "atomic")) {
    begin_statement(s, at, at + 1);
    after = scan_atomic(s, at, end);
  } else if (symbol_at(s, at + 1) == '{' && find_word(s, at, "sections")) {
    after = scan_sections(s, at + 1);
  } else if (symbol_at(s, at + 1) == S_DIRECTIVE && find_word(s, at + 1, "teams")) {
    begin_region(s, at); /* nothing may stand between `target` and `teams` */
    after = scan_statement(s, at + 1, end);
  } else {
    after = scan_arm(s, at + 1, end, REGION_WANTED, false);
  }
  s->body->escapes++;
  s->body->region = REGION_WANTED;
  return after;
}
