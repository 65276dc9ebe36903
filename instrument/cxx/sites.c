/* Probe numbers and sites. The sites of a function that gets no probes carry the cause. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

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

/* Units may spell one condition differently, as with __FILE__, __COUNTER__ or a size from the command line.
 * So only its names count, less their digits. */
uint64_t hash_condition(const struct scanner *s, uint32_t begin, uint32_t end) {
  uint64_t hash = 0;
  for (uint32_t at = begin; at < end; at++) {
    const char *name = s->text + s->tokens[at].offset;
    for (uint32_t i = 0; is_name(s, at) && i < s->tokens[at].length; i++)
      if (!isdigit((unsigned char)name[i])) hash = hash * 131 + (unsigned char)name[i];
  }
  return hash;
}

void add_site(struct scanner *s, uint32_t at, uint32_t last, struct site site) {
  if (s->body->is_silent) return;
  const struct token *token = &s->tokens[at];
  site.file = token->file;
  site.line = token->written_line;
  bool goes_on = s->tokens[last].file == token->file && s->tokens[last].written_line > site.line;
  site.last_line = goes_on ? s->tokens[last].written_line : site.line;
  if (!site.text) site.text = "";
  if (s->body->cause) site.cause = s->body->cause;
  if (site.cause) site.probe = NOTES_NO_PROBE;
  LIST_ADD(&s->scan->sites, (struct scanned_site){site, s->body->function, at, token->written_order,
                                                  .fold_witness = NOTES_NO_PROBE});
}

void note_outcome_tokens(struct scanner *s, uint32_t begin, uint32_t end) {
  if (s->body->is_silent) return;
  s->scan->sites.items[s->scan->sites.count - 1].begin = begin;
  s->scan->sites.items[s->scan->sites.count - 1].end = end;
}

void note_first_probe(struct scanner *s, uint32_t probe, bool may_fold) {
  struct scanned_site *last = &s->scan->sites.items[s->scan->sites.count - 1];
  last->first_probe = probe;
  if (may_fold) last->fold_witness = s->body->region;
}

uint32_t add_two_way(struct scanner *s, struct two_way decision) {
  if (s->body->is_silent) return 0;
  uint32_t probe = decision.cause ? 0 : new_probes(s, 2);
  struct site site = {.kind = decision.kind, .cause = decision.cause};
  site.decision = hash_condition(s, decision.begin, decision.end);
  for (site.outcome = 0; site.outcome < 2; site.outcome++) {
    site.probe = probe + site.outcome;
    site.text = site.outcome ? "false" : "true";
    add_site(s, decision.at, decision.at, site);
    note_outcome_tokens(s, decision.begin, decision.end);
    note_first_probe(s, probe, decision.may_fold);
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

/* Orders the decisions of each line, and tells equal ones apart by their turn. The copies that a macro makes
 * of a decision or function count as one, as a template's do. */
void number_decisions(struct scanner *s) {
  struct scanned_site *sites = s->scan->sites.items;
  size_t count = s->scan->sites.count;
  if (count) qsort(sites, count, sizeof *sites, compare_sites);
  struct map turns = {0}; /* of each condition on the line */
  for (size_t i = 0; i < count; i++) {
    struct site *site = &sites[i].site;
    const struct site *before = i ? &sites[i - 1].site : NULL;
    bool is_copy = before && before->kind == site->kind &&
                   sites[i - 1].written_order == sites[i].written_order &&
                   sites[i - 1].token != sites[i].token;
    if (is_copy && site->kind == SITE_FUNCTION) site->text = before->text;
    if (!site_is_of_decision(site)) continue;
    bool has_same_token = before && before->kind == site->kind && sites[i - 1].token == sites[i].token;
    bool is_next = !site->outcome && !is_copy && !has_same_token; /* for MC/DC an outcome has several sites */
    if (before && before->kind == site->kind && before->file == site->file && before->line == site->line)
      site->position = before->position + is_next;
    else
      map_free(&turns);
    int64_t turn = map_get(&turns, site->decision);
    if (is_next || !turn) must(map_set(&turns, site->decision, ++turn));
    site->decision = hash_more(site->decision, &turn, sizeof turn);
  }
  map_free(&turns);
}

void cover_lines_also(struct scanner *s, size_t first, size_t end, uint32_t probe) {
  for (size_t i = first; i < end; i++) {
    struct scanned_site copy = s->scan->sites.items[i];
    if (copy.site.kind != SITE_LINE || copy.site.cause || copy.site.probe == probe) continue;
    copy.site.probe = probe;
    LIST_ADD(&s->scan->sites, copy);
  }
}

/* On the device, a function that is not declared for it counts only if it has code. */
static uint64_t line_key(const struct scanned_site *scanned, bool only_if_generated) {
  return ((uint64_t)scanned->site.file << 32 | scanned->site.line) << 1 | only_if_generated;
}

static const struct scanned_function *function_of(const struct scanner *s,
                                                  const struct scanned_site *scanned) {
  return &s->scan->functions.items[scanned->function];
}

static void drop_lone_empty_functions(struct scanner *s) {
  struct map counted = {0};
  EACH(scanned, &s->scan->sites)
    if (scanned->site.kind == SITE_LINE && !function_of(s, scanned)->is_empty)
      must(map_set(&counted, line_key(scanned, function_of(s, scanned)->only_if_generated), true));
  size_t kept = 0;
  EACH(scanned, &s->scan->sites)
    if (!function_of(s, scanned)->is_empty || scanned->site.kind != SITE_LINE ||
        map_get(&counted, line_key(scanned, false)) ||
        map_get(&counted, line_key(scanned, function_of(s, scanned)->only_if_generated)))
      s->scan->sites.items[kept++] = *scanned;
  s->scan->sites.count = kept;
  map_free(&counted);
}

static bool may_run_unseen(const struct scanner *s, const struct scanned_site *scanned) {
  const char *cause = scanned->site.cause;
  return cause && strcmp(cause, NOTES_COMPILE_TIME) != 0 && strcmp(cause, NOTES_UNCALLED) != 0 &&
         !function_of(s, scanned)->only_if_generated;
}

/* If one may have run unseen, the others' probes can cover the line, but cannot show that it was missed. */
static void share_causes(struct scanner *s) {
  struct scanned_site *sites = s->scan->sites.items;
  struct map unseen = {0}; /* a site, from 1 */
  EACH(scanned, &s->scan->sites)
    if (scanned->site.kind == SITE_LINE && may_run_unseen(s, scanned))
      must(map_set(&unseen, line_key(scanned, false), scanned - sites + 1));
  EACH(scanned, &s->scan->sites) {
    int64_t found = scanned->site.kind == SITE_LINE ? map_get(&unseen, line_key(scanned, false)) : 0;
    if (found && !may_run_unseen(s, scanned)) scanned->site.cause = sites[found - 1].site.cause;
  }
  map_free(&unseen);
}

/* Several functions may start on a line, as in a macro's call. */
void settle_shared_lines(struct scanner *s) {
  drop_lone_empty_functions(s);
  share_causes(s);
}
