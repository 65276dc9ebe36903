/* Probe numbers and sites. The sites of a function that gets no probes carry the cause. */
#include <stdlib.h>

#include "common/hash.h"
#include "instrument/cxx/scanner.h"

uint32_t new_probes(struct scanner *s, uint32_t count) {
  uint32_t *next = &s->scan->probe_count;
  if (s->body->cause) return 0;
  if (*next % 32 + count > 32) *next += 32 - *next % 32; /* a decision's outcomes share a word */
  *next += count;
  return *next - count;
}

uint64_t hash_tokens(const struct scanner *s, uint32_t begin, uint32_t end) {
  uint64_t hash = 0;
  for (uint32_t at = begin; at < end; at++)
    hash = hash_more(hash, s->text + s->tokens[at].offset, s->tokens[at].length);
  return hash;
}

void add_site(struct scanner *s, uint32_t at, uint32_t last, struct site site) {
  const struct token *token = &s->tokens[at];
  site.file = token->file;
  site.line = token->written_line;
  bool goes_on = s->tokens[last].file == token->file && s->tokens[last].written_line > site.line;
  site.last_line = goes_on ? s->tokens[last].written_line : site.line;
  if (!site.text) site.text = "";
  if (s->body->cause) site.cause = s->body->cause;
  if (site.cause) site.probe = NOTES_NO_PROBE;
  LIST_ADD(&s->scan->sites,
           (struct scanned_site){site, s->body->function, at, token->written_order, NOTES_NO_PROBE});
}

uint32_t add_two_way(struct scanner *s, struct two_way decision) {
  uint32_t probe = decision.cause ? 0 : new_probes(s, 2);
  struct site site = {.kind = decision.kind, .cause = decision.cause};
  site.decision = hash_tokens(s, decision.begin, decision.end);
  for (site.outcome = 0; site.outcome < 2; site.outcome++) {
    site.probe = probe + site.outcome;
    site.text = site.outcome ? "false" : "true";
    add_site(s, decision.at, decision.at, site);
    if (decision.may_fold) s->scan->sites.items[s->scan->sites.count - 1].fold_witness = s->body->region;
  }
  return probe;
}

static int compare_sites(const void *left, const void *right) {
  const struct scanned_site *a = left;
  const struct scanned_site *b = right;
  if (a->site.kind != b->site.kind) return a->site.kind < b->site.kind ? -1 : 1;
  if (a->written_order != b->written_order) return ORDER(a->written_order, b->written_order);
  if (a->token != b->token) return a->token < b->token ? -1 : 1;
  return (a->site.outcome > b->site.outcome) - (a->site.outcome < b->site.outcome);
}

/* Orders the decisions of each line, and tells equal ones apart by their place. The copies that a macro makes
 * of a decision or function count as one, as a template's do. */
void number_decisions(struct scanner *s) {
  struct scanned_site *sites = s->scan->sites.items;
  size_t count = s->scan->sites.count;
  if (count) qsort(sites, count, sizeof *sites, compare_sites);
  for (size_t i = 0; i < count; i++) {
    struct site *site = &sites[i].site;
    const struct site *before = i ? &sites[i - 1].site : NULL;
    bool is_copy = before && before->kind == site->kind &&
                   sites[i - 1].written_order == sites[i].written_order &&
                   sites[i - 1].token != sites[i].token;
    if (is_copy && site->kind == SITE_FUNCTION) site->text = before->text;
    if (site->kind != SITE_BRANCH && site->kind != SITE_CONDITION) continue;
    if (before && before->kind == site->kind && before->file == site->file && before->line == site->line)
      site->position = before->position + (!site->outcome && !is_copy);
    site->decision = hash_more(site->decision, &site->position, sizeof site->position);
  }
}

/* Code that the scanner did not recognise as a function must not vanish from the report. Its keywords give it
 * away, and their lines and decisions are unmeasured. */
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
