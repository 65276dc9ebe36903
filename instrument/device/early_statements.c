#include "instrument/device/early_statements.h"

#include <string.h>

bool early_statements_learn(const struct lowering *lowering, struct unit *unit) {
  struct scan_options *options = &unit->options;
  uint32_t probe_count = unit->scan.probe_count;
  if (options->every_statement) return false;
  bool *is_early = must_calloc(probe_count + 1ULL, sizeof *is_early), has_news = false;
  for (size_t i = 0; i < lowering->ptx->functions.count; i++)
    EACH(probe, &lowering->plans[i].early_probes) is_early[*probe] = true;
  EACH(scanned, &unit->scan.sites) {
    if (scanned->site.kind != SITE_LINE || scanned->site.probe >= probe_count ||
        !is_early[scanned->site.probe])
      continue;
    if (!options->may_fail)
      options->may_fail = must_calloc(unit->tokens.list.count, sizeof *options->may_fail);
    has_news |= !options->may_fail[scanned->token];
    options->may_fail[scanned->token] = true;
    options->destructors_may_fail |= strchr(unit->scan.functions.items[scanned->function].name, '~') != NULL;
  }
  free(is_early);
  if (!has_news) return false;
  size_t edit_count = unit->scan.edits.count;
  unit_scan(unit);
  return unit->scan.probe_count != probe_count || unit->scan.edits.count != edit_count;
}
