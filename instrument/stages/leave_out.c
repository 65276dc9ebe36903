#include "instrument/stages/leave_out.h"

#include <stdlib.h>

const char *leave_out_cause(const struct fit *fit) {
  for (size_t i = 0; fit->causes && i < fit->lowering->ptx->functions.count; i++)
    if (fit->causes[i]) return fit->causes[i];
  return NULL;
}

bool leave_out_functions(const struct fit *fit, struct unit *unit) {
  const struct scan *scan = &unit->scan;
  const char **probe_causes = must_calloc(scan->probe_count + 1ULL, sizeof *probe_causes);
  for (size_t i = 0; i < fit->lowering->ptx->functions.count; i++) {
    const struct plan *plan = &fit->lowering->plans[i];
    for (size_t j = 0; fit->causes[i] && j < plan->mappings.count; j++)
      probe_causes[plan->mappings.items[j].probe] = fit->causes[i];
  }
  struct scan_options *options = &unit->options;
  if (!options->function_causes) {
    options->function_cause_count = scan->functions.count;
    options->function_causes = must_calloc(scan->functions.count + 1, sizeof *options->function_causes);
  }
  bool any = false;
  for (size_t i = 0; i < scan->sites.count; i++) {
    const struct scanned_site *scanned = &scan->sites.items[i];
    if (scanned->site.probe >= scan->probe_count || !probe_causes[scanned->site.probe] ||
        scanned->function >= options->function_cause_count)
      continue;
    options->function_causes[scanned->function] = probe_causes[scanned->site.probe];
    any = true;
  }
  free(probe_causes);
  return any;
}
