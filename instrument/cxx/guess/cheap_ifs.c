/* Two ways to make an `if` on the host cost less. On the device, lowering does the like. */
#include "instrument/cxx/scanner.h"

/* Returns what follows an arm that only gives values to plain variables, or 0. */
static uint32_t skip_assignments(const struct scanner *s, uint32_t at) {
  enum { MAX_TOKENS = 40 };
  bool is_block = symbol_at(s, at) == '{';
  uint32_t start = at;
  for (at += is_block; is_name(s, at + (symbol_at(s, at) == S_STEP));) {
    uint32_t next = symbol_at(s, at + 1), end = at;
    while (symbol_at(s, end) != ';' && !is_closing(symbol_at(s, end))) end = skip_group(s, end);
    bool assigns = next == '=' || next == S_ASSIGN || next == S_STEP || symbol_at(s, at) == S_STEP;
    if (!assigns || symbol_at(s, end) != ';' || end - start > MAX_TOKENS || !is_plain_code(s, at, end))
      return 0;
    at = end + 1;
    if (!is_block || symbol_at(s, at) == '}') return at + is_block;
  }
  return 0;
}

bool may_become_moves(const struct scanner *s, uint32_t begin, uint32_t end) {
  if (symbol_at(s, end) != ')' || partner_of(s, end) != begin - 1 || symbol_at(s, begin - 2) != K_IF)
    return false;
  uint32_t after = skip_assignments(s, end + 1);
  return after && (symbol_at(s, after) != K_ELSE || skip_assignments(s, after + 1));
}

/* It follows no pointer, and divides only by a number. */
static bool cannot_fault(const struct scanner *s, uint32_t begin, uint32_t end) {
  for (uint32_t at = begin; at < end; at++) {
    uint32_t symbol = symbol_at(s, at), before = symbol_at(s, at - 1);
    if (symbol == '[' || symbol == '{' || symbol == S_ARROW || symbol == '.' || symbol == S_ASSIGN ||
        (symbol == '*' && before < FIRST_NAME && before != S_LITERAL) ||
        ((symbol == '/' || symbol == '%') && (symbol_at(s, at + 1) != S_LITERAL || is_zero(s, at + 1))))
      return false;
  }
  return is_plain_code(s, begin, end);
}

void note_outcomes_of_if(struct scanner *s, uint32_t keyword, uint32_t first_outcome) {
  struct body *body = s->body;
  uint32_t before = keyword - 1;
  while (before > body->last_probe.token && symbol_at(s, before) == '{') before--;
  /* One that stands in for another stays, or a chain of `else if` would multiply its sites. */
  if (s->options->side != SIDE_HOST || body->cause || before != body->last_probe.token ||
      body->last_probe.number != body->region || is_entry_probe(s, body->region) ||
      map_get(&s->stand_ins, body->region) || !cannot_fault(s, keyword + 2, partner_of(s, keyword + 1)))
    return;
  *s->scan->edits.items[body->last_probe.edit].text = '\0';
  must(map_set(&s->implied_probes, body->region, first_outcome));
  must(map_set(&s->stand_ins, first_outcome, true));
  must(map_set(&s->stand_ins, first_outcome + 1, true));
}

void replace_implied_probes(struct scanner *s) {
  struct scanned_site *sites = s->scan->sites.items;
  size_t count = s->scan->sites.count;
  s->scan->sites = (__typeof__(s->scan->sites)){0};
  for (size_t i = 0; i < count; i++) {
    uint32_t first_outcome = (uint32_t)map_get(&s->implied_probes, sites[i].site.probe);
    for (uint32_t outcome = 0; outcome < (first_outcome ? 2 : 1); outcome++) {
      if (first_outcome) sites[i].site.probe = first_outcome + outcome;
      LIST_ADD(&s->scan->sites, sites[i]);
    }
  }
  free(sites);
}
