#include "instrument/unit/plain_notes.h"

#include "common/scoped.h"
#include "instrument/sources/source_filter.h"

void plain_notes_add(const char *source, const char *arch, const char *reason, struct buffer *blobs) {
  struct settings settings;
  struct error ignored;
  if (!settings_read(&settings, &ignored)) return;
  struct token_file file = {.name = (char *)source};
  SCOPED(sources_free) struct sources sources;
  sources_choose(&(struct tokens){.files = {&file, 1}}, &settings, source, "", &sources);
  if (!sources.files.count) return;
  SCOPED_FREE char *problem = must_printf(PLAIN_SOURCE_FORMAT, sources.main_path, reason);
  notes_encode(&(struct notes){.side = *arch ? SIDE_DEVICE : SIDE_HOST,
                               .level = settings.level,
                               .arch = arch,
                               .source = sources.main_path,
                               .root = sources.root,
                               .exclude = settings.exclude,
                               .problems = (const char *[]){problem},
                               .problem_count = 1},
               blobs);
}
