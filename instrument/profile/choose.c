#include "instrument/profile/choose.h"

#include "common/binary/demangle.h"
#include "common/scoped.h"

enum { COST_OF_A_GATE = 6 }; /* over that of the flush that it saves */

/* What the profile says of a probe, or of the probes that share a bit. A line may have run by another of its
 * probes, so it speaks only for the first. */
enum evidence { NO_EVIDENCE, COMMON, RARE };

static void add_evidence(enum evidence *known, enum evidence more) {
  if (more > *known) *known = more;
}

/* The unit's sites, as the profile knows them. */
struct reading {
  const struct profile *profile;
  const struct unit *unit;
  struct map functions; /* the site of the one around each line */
};

static uint64_t line_of(const struct unit *unit, const struct site *site) {
  return (uint64_t)unit->sources.index[site->file] << 32 | site->line;
}

static const struct site *function_at_line(const struct reading *reading, uint64_t line) {
  static const struct site none = {.text = ""};
  const struct site *function = (const struct site *)(intptr_t)map_get(&reading->functions, line);
  return function ? function : &none;
}

static void find_functions(struct reading *reading) {
  EACH(scanned, &reading->unit->scan.sites) {
    const struct site *site = &scanned->site;
    if (site->kind != SITE_FUNCTION || !sources_count(&reading->unit->sources, site)) continue;
    for (uint32_t offset = 0; !offset || site->line + offset <= site->last_line; offset++) {
      uint64_t line = line_of(reading->unit, site) + offset;
      const struct site *known = function_at_line(reading, line);
      if (site->line == known->line ? strcmp(site->text, known->text) < 0 : site->line > known->line)
        must(map_set(&reading->functions, line, (intptr_t)site));
    }
  }
}

/* 0 for a site with no probe that counts. */
static uint64_t key_of(const struct reading *reading, const char *kernel, const struct site *site) {
  const struct unit *unit = reading->unit;
  if (site->probe >= unit->scan.probe_count || !sources_count(&unit->sources, site)) return 0;
  return profile_key(kernel, unit->sources.files.items[unit->sources.index[site->file]].path,
                     function_at_line(reading, line_of(unit, site)), site);
}

static enum evidence *weigh_probes(const struct reading *reading, const char *kernel) {
  const struct scan *scan = &reading->unit->scan;
  enum evidence *evidence = must_calloc(scan->probe_count + 1ULL, sizeof *evidence);
  SCOPED(map_free) struct map first_tokens = {0}; /* by line, from 1 */
  EACH(scanned, &scan->sites) {
    if (scanned->site.kind != SITE_LINE || !key_of(reading, kernel, &scanned->site)) continue;
    uint64_t line = line_of(reading->unit, &scanned->site);
    int64_t first = map_get(&first_tokens, line);
    if (!first || scanned->token < first) must(map_set(&first_tokens, line, scanned->token + 1LL));
  }
  EACH(scanned, &scan->sites) {
    const struct site *site = &scanned->site;
    uint64_t key = key_of(reading, kernel, site);
    if (!key) continue;
    if (!map_get(&reading->profile->common, key))
      add_evidence(&evidence[site->probe], RARE);
    else if (site->kind != SITE_LINE ||
             map_get(&first_tokens, line_of(reading->unit, site)) == scanned->token + 1LL)
      add_evidence(&evidence[site->probe], COMMON);
  }
  return evidence;
}

/* One text serves all the kernels, so a probe that is rare in any of them stays. */
static void weigh_kernel(const struct reading *reading, const char *kernel, const struct plan *plan,
                         enum evidence *verdicts) {
  SCOPED_FREE enum evidence *of_probes = weigh_probes(reading, kernel);
  SCOPED_FREE enum evidence *of_bits = must_calloc(32ULL * plan->word_count, sizeof *of_bits);
  SCOPED_FREE bool *is_common = must_calloc(reading->unit->scan.probe_count, sizeof *is_common);
  EACH(mapping, &plan->mappings) add_evidence(&of_bits[mapping->bit], of_probes[mapping->probe]);
  EACH(mapping, &plan->mappings)
    is_common[mapping->probe] |= of_probes[mapping->probe] == COMMON || of_bits[mapping->bit] == COMMON;
  EACH(mapping, &plan->mappings)
    add_evidence(&verdicts[mapping->probe], is_common[mapping->probe] ? COMMON : RARE);
}

/* Both bodies call the same functions, which keep all their probes. */
static void keep_probes_of_callees(const struct fit *fit, const bool *is_chosen, enum evidence *verdicts) {
  const struct ptx *ptx = fit->lowering->ptx;
  SCOPED_FREE bool *is_reached = graph_new_marks(&fit->graph);
  memcpy(is_reached, is_chosen, ptx->functions.count * sizeof *is_reached);
  graph_mark_callees(&fit->graph, is_reached);
  for (size_t i = 0; i < ptx->functions.count; i++)
    if (is_reached[i] && !ptx->functions.items[i].is_kernel)
      EACH(mapping, &fit->lowering->plans[i].mappings) verdicts[mapping->probe] = RARE;
}

static bool drops_any(const struct plan *plan, const bool *is_dropped) {
  EACH(mapping, &plan->mappings)
    if (is_dropped[mapping->probe]) return true;
  return false;
}

bool choice_make(const struct profile *profile, const struct unit *unit, const struct fit *fit,
                 struct choice *choice) {
  const struct lowering *lowering = fit->lowering;
  size_t count = lowering->ptx->functions.count;
  *choice = (struct choice){must_calloc(count + 1, sizeof(bool)),
                            must_calloc(lowering->probe_count + 1ULL, sizeof(bool))};
  SCOPED_FREE enum evidence *verdicts = must_calloc(lowering->probe_count + 1ULL, sizeof *verdicts);
  struct reading reading = {profile, unit, {0}};
  find_functions(&reading);
  for (size_t i = 0; i < count; i++) {
    const struct ptx_function *function = &lowering->ptx->functions.items[i];
    if (!function->is_kernel || lowering->plans[i].cost < COST_OF_A_GATE || stack_rule_binds(fit->rules[i]))
      continue;
    SCOPED_FREE char *symbol = must_strndup(function->name.bytes, function->name.size);
    SCOPED_FREE char *name = must(demangle(symbol));
    choice->is_chosen[i] = map_get(&profile->kernels, hash_kernel_name(0, name));
    if (choice->is_chosen[i]) weigh_kernel(&reading, name, &lowering->plans[i], verdicts);
  }
  map_free(&reading.functions);
  keep_probes_of_callees(fit, choice->is_chosen, verdicts);
  memset(choice->is_dropped, true, lowering->probe_count); /* what has no code never runs */
  EACH(mapping, &lowering->mappings) choice->is_dropped[mapping->probe] = verdicts[mapping->probe] == COMMON;
  bool any = false;
  for (size_t i = 0; i < count; i++)
    any |= choice->is_chosen[i] = choice->is_chosen[i] && drops_any(&lowering->plans[i], choice->is_dropped);
  return any;
}

void choice_free(struct choice *choice) {
  free(choice->is_chosen);
  free(choice->is_dropped);
}
