#include "instrument/profile/evidence.h"

#include "common/scoped.h"

/* What the profile says of a probe, or of the probes that share a bit. A line may have run by another of its
 * probes, so it speaks only for the first. */
enum evidence { NO_EVIDENCE, COMMON, RARE };

static void add_evidence(enum evidence *known, enum evidence more) {
  if (more > *known) *known = more;
}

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

struct reading reading_start(const struct profile *profile, const struct unit *unit) {
  struct reading reading = {profile, unit, {0}};
  find_functions(&reading);
  return reading;
}

void reading_free(struct reading *reading) {
  map_free(&reading->functions);
}

/* 0 for a site with no probe that counts in this kernel. */
static uint64_t key_of(const struct reading *reading, const char *kernel, const bool *has_code,
                       const struct site *site) {
  const struct unit *unit = reading->unit;
  if (site->probe >= unit->scan.probe_count || !has_code[site->probe] || !sources_count(&unit->sources, site))
    return 0;
  return profile_key(kernel, unit->sources.files.items[unit->sources.index[site->file]].path,
                     function_at_line(reading, line_of(unit, site)), site);
}

/* Among the sites with code in one kernel, those that the profile could take for each other. A gate that
 * waits for a probe which never runs stays shut. */
struct rivals {
  struct map lines;        /* by key: the line of its sites, or SEVERAL */
  struct map probes;       /* by key at a line, for outcomes and functions: the probe from 1, or SEVERAL */
  struct map first_tokens; /* by line, from 1 */
  struct map crowded;      /* the lines on which several functions start */
};
enum { SEVERAL = -1 };

static bool note_value(struct map *values, uint64_t key, int64_t value) {
  int64_t known = map_get(values, key);
  must(map_set(values, key, known && known != value ? SEVERAL : value));
  return known && known != value;
}

static void add_rival(struct rivals *rivals, uint64_t key, uint64_t line,
                      const struct scanned_site *scanned) {
  const struct site *site = &scanned->site;
  note_value(&rivals->lines, key, site->line);
  if (site->kind == SITE_LINE) {
    int64_t first = map_get(&rivals->first_tokens, line);
    if (!first || scanned->token < first) must(map_set(&rivals->first_tokens, line, scanned->token + 1LL));
  } else if (note_value(&rivals->probes, profile_key_at(key, site->line), site->probe + 1LL) &&
             site->kind == SITE_FUNCTION) {
    must(map_set(&rivals->crowded, line, true));
  }
}

static void rivals_free(struct rivals *rivals) {
  map_free(&rivals->lines);
  map_free(&rivals->probes);
  map_free(&rivals->first_tokens);
  map_free(&rivals->crowded);
}

static enum evidence weigh_site(const struct profile *profile, const struct rivals *rivals, uint64_t key,
                                uint64_t line, const struct scanned_site *scanned) {
  uint64_t at_line = profile_key_at(key, scanned->site.line);
  if (!map_get(&profile->common, map_get(&rivals->lines, key) == SEVERAL ? at_line : key)) return RARE;
  if (scanned->site.kind != SITE_LINE)
    return map_get(&rivals->probes, at_line) == SEVERAL ? NO_EVIDENCE : COMMON;
  bool is_first = map_get(&rivals->first_tokens, line) == scanned->token + 1LL;
  return is_first && !map_get(&rivals->crowded, line) ? COMMON : NO_EVIDENCE;
}

static enum evidence *weigh_probes(const struct reading *reading, const char *kernel,
                                   const struct plan *plan) {
  const struct scan *scan = &reading->unit->scan;
  enum evidence *evidence = must_calloc(scan->probe_count + 1ULL, sizeof *evidence);
  SCOPED_FREE bool *has_code = must_calloc(scan->probe_count + 1ULL, sizeof *has_code);
  EACH(mapping, &plan->mappings) has_code[mapping->probe] = true;
  SCOPED(rivals_free) struct rivals rivals = {0};
  EACH(scanned, &scan->sites) {
    uint64_t key = key_of(reading, kernel, has_code, &scanned->site);
    if (key) add_rival(&rivals, key, line_of(reading->unit, &scanned->site), scanned);
  }
  EACH(scanned, &scan->sites) {
    uint64_t key = key_of(reading, kernel, has_code, &scanned->site);
    if (key)
      add_evidence(
          &evidence[scanned->site.probe],
          weigh_site(reading->profile, &rivals, key, line_of(reading->unit, &scanned->site), scanned));
  }
  return evidence;
}

bool *reading_find_common(const struct reading *reading, const char *kernel, const struct plan *plan,
                          const bool *is_in_callee) {
  SCOPED_FREE enum evidence *of_probes = weigh_probes(reading, kernel, plan);
  SCOPED_FREE enum evidence *of_bits = must_calloc(32ULL * plan->word_count, sizeof *of_bits);
  bool *is_common = must_calloc(reading->unit->scan.probe_count + 1ULL, sizeof *is_common);
  EACH(mapping, &plan->mappings) {
    enum evidence *own = &of_probes[mapping->probe];
    if (*own == COMMON && is_in_callee[mapping->probe]) *own = NO_EVIDENCE; /* it may have run only there */
    add_evidence(&of_bits[mapping->bit], *own);
  }
  EACH(mapping, &plan->mappings)
    is_common[mapping->probe] |= of_probes[mapping->probe] == COMMON || of_bits[mapping->bit] == COMMON;
  return is_common;
}
