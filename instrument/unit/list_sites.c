/* Lists what the scanner found in the covered files, for the unit's notes. */
#include <stdlib.h>

#include "common/scoped.h"
#include "instrument/lower/build_notes.h"
#include "instrument/macros/extents.h"
#include "instrument/sources/line_directives.h"
#include "instrument/unit/unit.h"
#include "redirect/watch.h"

static bool repeats(const struct scanned_site *scanned, const struct scanned_site *previous) {
  const struct site *site = &scanned->site;
  return previous && site->kind == SITE_LINE && site->file == previous->site.file &&
         site->line == previous->site.line && site->last_line == previous->site.last_line &&
         site->probe == previous->site.probe && scanned->function == previous->function;
}

static void add_site(const struct unit *unit, const struct scanned_site *scanned,
                     struct extent_finder *finder, struct site_list *list) {
  const struct scanned_function *function = &unit->scan.functions.items[scanned->function];
  const struct scan_options *options = &unit->options;
  bool lost_its_probes =
      scanned->function < options->function_cause_count && options->function_causes[scanned->function];
  struct listed_site listed = {scanned->site, NOTES_NO_PROBE, scanned->fold_witness, scanned->first_probe};
  listed.site.file = unit->sources.index[scanned->site.file];
  if (function->only_if_generated && !lost_its_probes) {
    listed.only_with = !function->is_initializer                                 ? function->entry_probe
                       : scanned->site.kind == SITE_MCDC && !scanned->site.cause ? scanned->first_probe
                                                                                 : scanned->site.probe;
    if (listed.only_with == NOTES_NO_PROBE) return;
  }
  const struct buffer *source = &unit->sources.files.items[listed.site.file].text;
  if (unit->tokens.list.items[scanned->begin].file == scanned->site.file)
    listed.site.extent =
        extent_find(finder, (struct span){buffer_text(source), source->size}, scanned->begin, scanned->end);
  LIST_ADD(&list->sites, listed);
}

static void add_kernels(const struct unit *unit, struct site_list *list) {
  list->knows_kernels = true;
  EACH(function, &unit->scan.functions) {
    struct site kernel = function->kernel;
    if (!kernel.text || !sources_count(&unit->sources, &kernel)) continue;
    kernel.file = unit->sources.index[kernel.file];
    LIST_ADD(&list->kernels, kernel);
  }
}

static word_list list_generated_texts(const struct sources *sources, const struct site_list *list) {
  word_list texts = {0};
  for (uint32_t file = 0; file < sources->files.count; file++) {
    bool is_needed = false;
    if (sources->files.items[file].is_generated)
      EACH(listed, &list->sites) is_needed |= listed->site.file == file;
    if (is_needed) LIST_ADD(&texts, buffer_text(&sources->files.items[file].text));
  }
  return texts;
}

static void add_inputs(const struct sources *sources, struct notes *notes) {
  notes->inputs = sources->inputs.items;
  notes->input_count = sources->inputs.count;
  notes->other_names = sources->other_names.items;
  notes->other_name_count = sources->other_names.count;
  notes->is_of_whole_build = getenv(WATCH_LOG_VARIABLE);
}

bool unit_write_notes(const struct unit *unit, const char *arch, const struct lowering *lowering,
                      struct buffer *blob, uint64_t *id) {
  LIST(struct notes_file) files = {0};
  EACH(file, &unit->sources.files) LIST_ADD(&files, (struct notes_file){file->path, file->hash});
  struct site_list list = {.notes = {.side = unit->options.side,
                                     .level = unit->settings.level,
                                     .eager = unit->settings.eager,
                                     .arch = arch,
                                     .source = unit->sources.main_path,
                                     .root = unit->sources.root,
                                     .exclude = buffer_text(&unit->sources.exclude),
                                     .system_files = (const char **)unit->sources.system_files.items,
                                     .system_file_count = unit->sources.system_files.count,
                                     .probe_count = unit->scan.probe_count,
                                     .files = files.items,
                                     .file_count = files.count,
                                     .problems = (const char **)unit->problems.items,
                                     .problem_count = unit->problems.count}};
  SCOPED(extent_finder_free) struct extent_finder finder = {.tokens = &unit->tokens};
  /* One that was given up may not have been read to its end. */
  if (!unit->problems.count && !unit->settings.empty_probes) add_inputs(&unit->sources, &list.notes);
  const struct scanned_site *previous = NULL;
  SCOPED(site_mover_free) struct site_mover mover = {.sources = &unit->sources, .tokens = &unit->tokens};
  EACH(scanned, &unit->scan.sites) {
    struct scanned_site moved = {scanned->site, scanned->function, .fold_witness = NOTES_NO_PROBE};
    if (site_move_home(&mover, &moved.site) && sources_count(&unit->sources, &moved.site))
      add_site(unit, &moved, &finder, &list);
    if (!sources_count(&unit->sources, &scanned->site)) continue;
    if (!repeats(scanned, previous)) add_site(unit, scanned, &finder, &list);
    previous = scanned;
  }
  add_kernels(unit, &list);
  SCOPED_FREE word_list texts = list_generated_texts(&unit->sources, &list);
  list.notes.texts = texts.items;
  list.notes.text_count = texts.count;
  bool has_notes = build_notes(&list, lowering, blob, id);
  free(list.sites.items);
  free(list.kernels.items);
  free(files.items);
  return has_notes;
}
