#include "instrument/unit/build_notes.h"

#include <stdlib.h>
#include <string.h>

struct collection {
  const struct unit *unit;
  const struct lowering *lowering;
  size_t *first_meaning;  /* for each probe, and one more */
  uint32_t *file_numbers; /* for each source file, from 1; 0 if no site needs it */
  LIST(struct notes_file) files;
  LIST(struct site) sites;
  LIST(const char *) weak_symbols;
};

static void index_meanings(struct collection *c) {
  uint32_t probe_count = c->unit->scan.probe_count;
  c->first_meaning = must_calloc(probe_count + 1ULL, sizeof *c->first_meaning);
  for (size_t i = 0; c->lowering && i < c->lowering->meanings.count; i++)
    c->first_meaning[c->lowering->meanings.items[i].probe + 1]++;
  for (uint32_t probe = 0; probe < probe_count; probe++)
    c->first_meaning[probe + 1] += c->first_meaning[probe];
}

static bool has_code(const struct collection *c, uint32_t probe) {
  return probe < c->unit->scan.probe_count && c->first_meaning[probe] < c->first_meaning[probe + 1];
}

static void add_site(struct collection *c, struct site site) {
  uint32_t source = c->unit->sources.index[site.file];
  if (!c->file_numbers[source]) {
    const struct source_file *file = &c->unit->sources.files.items[source];
    LIST_ADD(&c->files, (struct notes_file){file->path, file->hash});
    c->file_numbers[source] = (uint32_t)c->files.count;
  }
  site.file = c->file_numbers[source] - 1;
  LIST_ADD(&c->sites, site);
}

static bool was_folded(const struct collection *c, const struct scanned_site *scanned) {
  uint32_t first_outcome = scanned->site.probe - scanned->site.outcome;
  return !scanned->site.cause && has_code(c, scanned->fold_witness) && !has_code(c, first_outcome) &&
         !has_code(c, first_outcome + 1);
}

/* One site for each bit that stands for the probe. */
static void add_device_site(struct collection *c, const struct scanned_site *scanned) {
  const struct scanned_function *function = &c->unit->scan.functions.items[scanned->function];
  const struct scan_options *options = &c->unit->options;
  bool lost_its_code =
      scanned->function < options->function_cause_count && options->function_causes[scanned->function];
  if (function->only_if_generated && !has_code(c, function->entry_probe) && !lost_its_code) return;
  struct site site = scanned->site;
  uint32_t probe = site.probe;
  if (!has_code(c, probe)) {
    site.probe = NOTES_NO_PROBE;
    if (was_folded(c, scanned)) site.cause = "the compiler decided this at compile time";
    add_site(c, site);
    return;
  }
  for (size_t i = c->first_meaning[probe]; i < c->first_meaning[probe + 1]; i++) {
    site.probe = c->lowering->meanings.items[i].bit;
    add_site(c, site);
  }
}

static void add_sites(struct collection *c) {
  const struct scanned_site *previous = NULL;
  for (size_t i = 0; i < c->unit->scan.sites.count; i++) {
    const struct scanned_site *scanned = &c->unit->scan.sites.items[i];
    const struct site *site = &scanned->site;
    if (!sources_count(&c->unit->sources, site)) continue;
    bool repeats = previous && site->kind == SITE_LINE && site->file == previous->site.file &&
                   site->line == previous->site.line && site->last_line == previous->site.last_line &&
                   site->probe == previous->site.probe && scanned->function == previous->function;
    previous = scanned;
    if (repeats) continue;
    if (c->unit->options.side == SIDE_DEVICE)
      add_device_site(c, scanned);
    else
      add_site(c, *site);
  }
}

static void add_weak_symbols(struct collection *c) {
  for (size_t i = 0; c->lowering && i < c->lowering->ptx->functions.count; i++) {
    const struct ptx_function *function = &c->lowering->ptx->functions.items[i];
    if (function->is_weak && c->lowering->plans[i].steps.count)
      LIST_ADD(&c->weak_symbols, must_strndup(function->name.at, function->name.length));
  }
}

bool unit_write_notes(const struct unit *unit, const char *arch, const struct lowering *lowering,
                      struct buffer *blob, uint64_t *id) {
  struct collection c = {.unit = unit, .lowering = lowering};
  c.file_numbers = must_calloc(unit->sources.files.count + 1, sizeof *c.file_numbers);
  index_meanings(&c);
  add_sites(&c);
  add_weak_symbols(&c);
  struct notes notes = {.side = unit->options.side,
                        .level = unit->settings.level,
                        .eager = unit->settings.eager,
                        .arch = arch,
                        .source = unit->sources.main_path,
                        .root = unit->sources.root,
                        .probe_count = lowering ? lowering->word_count * 32 : unit->scan.probe_count,
                        .files = c.files.items,
                        .file_count = c.files.count,
                        .sites = c.sites.items,
                        .site_count = c.sites.count,
                        .problems = (const char **)unit->problems.items,
                        .problem_count = unit->problems.count,
                        .weak_symbols = c.weak_symbols.items,
                        .weak_symbol_count = c.weak_symbols.count};
  notes_encode(&notes, blob);
  *id = notes.id;
  for (size_t i = 0; i < c.weak_symbols.count; i++) free((char *)c.weak_symbols.items[i]);
  free(c.weak_symbols.items);
  free(c.sites.items);
  free(c.files.items);
  free(c.file_numbers);
  free(c.first_meaning);
  return notes.site_count || notes.problem_count;
}
