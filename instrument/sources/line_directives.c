#include "instrument/sources/line_directives.h"

#include <stdlib.h>

#include "common/scoped.h"
#include "common/text/lines.h"

static const struct source_file *file_of(const struct sources *sources, uint32_t file) {
  return &sources->files.items[sources->index[file]];
}

/* directive = "#" ["line"] number ['"' name '"'] */
static void read_directives(struct site_mover *mover, uint32_t file) {
  const struct buffer *text = &file_of(mover->sources, file)->text;
  SCOPED(lines_free) struct lines lines = lines_split(buffer_text(text), text->size);
  mover->file = file;
  mover->directives.count = 0;
  for (uint32_t i = 0; i < lines.count; i++) {
    struct span line = span_trim(lines.items[i]), rest = span_trim(span_after(line, 1));
    if (span_starts_with(rest, "line")) rest = span_after(rest, sizeof "line" - 1);
    unsigned long number = span_starts_with(line, "#") && rest.size ? strtoul(rest.bytes, NULL, 10) : 0;
    if (number) LIST_ADD(&mover->directives, (struct line_directive){i + 1, 0, number, rest});
    if (mover->directives.count) mover->directives.items[mover->directives.count - 1].last_line = i + 1;
  }
}

/* It is a guess, since several may fit, and macros and conditions are not followed. */
static uint32_t guess_line(const struct site_mover *mover, const struct site *site) {
  const char *name = mover->tokens->files.items[site->file].name;
  EACH(directive, &mover->directives)
    if ((span_holds(directive->text, name) || !span_holds(directive->text, "\"")) &&
        site->line - directive->number < directive->last_line - directive->line)
      return (uint32_t)(directive->line + 1 + site->line - directive->number);
  return mover->directives.count ? mover->directives.items->line : 1;
}

bool site_move_home(struct site_mover *mover, struct site *site) {
  const struct sources *sources = mover->sources;
  uint32_t holder = token_file_holder(mover->tokens, site->file);
  bool exists =
      sources->is_wanted[site->file] && site->line < file_of(sources, site->file)->exclusions.lines.count;
  if (exists || !sources->is_scanned[site->file] || !sources->is_wanted[holder]) return false;
  if (mover->file != holder) read_directives(mover, holder);
  site->line = site->last_line = guess_line(mover, site);
  site->file = holder;
  site->probe = NOTES_NO_PROBE;
  site->cause = "a #line gives this code a place that does not exist";
  return true;
}

void site_mover_free(struct site_mover *mover) {
  free(mover->directives.items);
}
