#include "instrument/device/early_statements.h"

#include <string.h>

#include "common/scoped.h"
#include "instrument/device/guesses.h"

static bool is_probed_line(const struct unit *unit, const struct scanned_site *scanned) {
  return scanned->site.kind == SITE_LINE && scanned->site.probe < unit->scan.probe_count;
}

/* True if that is news. */
static bool mark_statement(struct unit *unit, const struct scanned_site *scanned) {
  struct scan_options *options = &unit->options;
  if (!options->may_fail) options->may_fail = must_calloc(unit->tokens.list.count, sizeof *options->may_fail);
  bool is_news = !options->may_fail[scanned->token];
  options->may_fail[scanned->token] = true;
  return is_news;
}

void early_statements_guess(struct unit *unit) {
  if (unit->options.every_statement || unit->options.may_fail) return;
  SCOPED_FREE bool *is_early = guess_early_functions(unit);
  EACH(scanned, &unit->scan.sites)
    if (is_probed_line(unit, scanned) && is_early[scanned->function]) mark_statement(unit, scanned);
  if (unit->options.may_fail) unit_scan(unit);
}

bool early_statements_learn(const struct lowering *lowering, struct unit *unit) {
  struct scan_options *options = &unit->options;
  uint32_t probe_count = unit->scan.probe_count;
  if (options->every_statement) return false;
  SCOPED_FREE bool *is_early = must_calloc(probe_count + 1ULL, sizeof *is_early);
  bool has_news = false;
  for (size_t i = 0; i < lowering->ptx->functions.count; i++)
    EACH(probe, &lowering->plans[i].early_probes) is_early[*probe] = true;
  EACH(scanned, &unit->scan.sites) {
    if (!is_probed_line(unit, scanned) || !is_early[scanned->site.probe]) continue;
    has_news |= mark_statement(unit, scanned);
    if (!options->destructors_may_fail && strchr(unit->scan.functions.items[scanned->function].name, '~'))
      has_news = options->destructors_may_fail = true;
  }
  if (!has_news) return false;
  size_t edit_count = unit->scan.edits.count;
  unit_scan(unit);
  return unit->scan.probe_count != probe_count || unit->scan.edits.count != edit_count;
}
