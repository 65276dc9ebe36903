#include "instrument/device/leave_out.h"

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
  bool any = false;
  EACH(scanned, &scan->sites)
    if (scanned->site.probe < scan->probe_count && probe_causes[scanned->site.probe])
      any |= unit_leave_out(unit, scanned->function, probe_causes[scanned->site.probe]);
  free(probe_causes);
  return any;
}
