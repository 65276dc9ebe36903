/* Code that the scanner did not recognise as a function must not vanish from the report. Its keywords give it
 * away, and their lines and decisions are unmeasured. */
#include "instrument/cxx/scanner.h"

void mark_as_read(struct scanner *s, uint32_t begin, uint32_t end) {
  for (uint32_t at = begin; at < end; at++) s->was_read[at] = true;
}

static bool is_decision(const struct scanner *s, uint32_t at) {
  uint32_t symbol = symbol_at(s, at);
  return (symbol == K_IF || symbol == K_FOR || symbol == K_WHILE) && symbol_at(s, at + 1) == '(';
}

void add_leftovers(struct scanner *s, uint32_t end) {
  struct body body = {.function = (uint32_t)s->scan->functions.count,
                      .cause = "cucov did not recognise the function around this code"};
  s->body = &body;
  for (uint32_t at = 1; at < end; at++) {
    bool is_statement = symbol_at(s, at) == K_RETURN || symbol_at(s, at) == K_SWITCH || is_decision(s, at);
    if (!is_statement || s->was_read[at] || !s->options->wanted_files[s->tokens[at].file]) continue;
    if (body.function == s->scan->functions.count)
      LIST_ADD(&s->scan->functions,
               (struct scanned_function){.name = must_strdup(""), .entry_probe = NOTES_NO_PROBE});
    add_site(s, at, at, (struct site){.kind = SITE_LINE});
    if (is_decision(s, at) && s->options->level >= LEVEL_BRANCH)
      add_two_way(s, (struct two_way){SITE_BRANCH, at, at + 1, at + 1, body.cause, false});
  }
  s->body = NULL;
}
