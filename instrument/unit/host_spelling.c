#include "instrument/unit/host_spelling.h"

#include "common/scoped.h"

enum { MANY_SITES = 1000 };

static bool has_large_function(const struct scan *scan) {
  SCOPED_FREE size_t *counts = must_calloc(scan->functions.count + 1, sizeof *counts);
  EACH(site, &scan->sites)
    if (++counts[site->function] == MANY_SITES) return true;
  return false;
}

/* The statement is several times quicker to compile, but Clang optimises better around plain C. */
const char *host_spelling(const struct unit *unit, struct host_target target) {
  bool is_better = unit->options.gcc || unit->options.unoptimised || target.sanitises_threads ||
                   has_large_function(&unit->scan);
  if (target.takes_x86_statement && is_better) return "x86_bytes";
  return target.sanitises_threads ? "atomic_bytes" : "bytes";
}
