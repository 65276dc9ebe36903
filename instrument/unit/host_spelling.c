#include "instrument/unit/host_spelling.h"

#include <string.h>

#include "common/scoped.h"
#include "instrument/base/workspace.h"

const char *host_spelling_choose(struct unit *unit, struct host_target target) {
  SCOPED(buffer_free) struct buffer empty = {0};
  if (!target.takes_x86_statement || workspace_read(NO_ASSEMBLY_FILE, &empty))
    return target.sanitises_threads ? "atomic_bytes" : "bytes";
  /* A directive's default clause would apply to the variables that the statement names. */
  if (!strstr(buffer_text(&unit->text), "#pragma omp")) unit->options.written_out = "x86_bytes";
  return "x86_bytes";
}
