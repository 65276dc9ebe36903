#include "nvrtc/plain_program.h"

#include "common/scoped.h"
#include "instrument/unit/plain_notes.h"

void plain_program_notes(const char *source, const char *root, enum level level, const char *reason,
                         struct buffer *blob) {
  SCOPED(buffer_free) struct buffer problem = {0};
  buffer_printf(&problem, PLAIN_SOURCE_FORMAT, source, reason);
  notes_encode(&(struct notes){.side = SIDE_DEVICE,
                               .level = level,
                               .arch = "",
                               .source = source,
                               .root = root,
                               .problems = (const char *[]){buffer_text(&problem)},
                               .problem_count = 1},
               blob);
}
