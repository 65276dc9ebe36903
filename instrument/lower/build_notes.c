#include "instrument/lower/build_notes.h"

#include <stdlib.h>
#include <string.h>

#include "instrument/lower/note_calls.h"
#include "instrument/lower/note_kernels.h"

struct collection {
  const struct notes *given;
  const struct lowering *lowering;
  size_t *first_mapping;  /* for each probe, and one more */
  uint32_t *file_numbers; /* for each source file, from 1; 0 if nothing needs it */
  LIST(struct notes_file) files;
  LIST(struct site) sites;
  LIST(const char *) weak_symbols;
};

static void index_mappings(struct collection *c) {
  uint32_t probe_count = c->given->probe_count;
  c->first_mapping = must_calloc(probe_count + 1ULL, sizeof *c->first_mapping);
  for (size_t i = 0; c->lowering && i < c->lowering->mappings.count; i++)
    c->first_mapping[c->lowering->mappings.items[i].probe + 1]++;
  for (uint32_t probe = 0; probe < probe_count; probe++)
    c->first_mapping[probe + 1] += c->first_mapping[probe];
}

static bool has_code(const struct collection *c, uint32_t probe) {
  return probe < c->given->probe_count && c->first_mapping[probe] < c->first_mapping[probe + 1];
}

static uint32_t number_file(struct collection *c, uint32_t file) {
  if (!c->file_numbers[file]) {
    LIST_ADD(&c->files, c->given->files[file]);
    c->file_numbers[file] = (uint32_t)c->files.count;
  }
  return c->file_numbers[file] - 1;
}

static void add_site(struct collection *c, struct site site) {
  site.file = number_file(c, site.file);
  LIST_ADD(&c->sites, site);
}

static bool was_folded(const struct collection *c, const struct listed_site *listed) {
  return !listed->site.cause && has_code(c, listed->fold_witness) && !has_code(c, listed->first_probe) &&
         !has_code(c, listed->first_probe + 1);
}

/* One site for each bit that stands for the probe. */
static void add_device_site(struct collection *c, const struct listed_site *listed) {
  if (listed->only_with != NOTES_NO_PROBE && !has_code(c, listed->only_with)) return;
  struct site site = listed->site;
  uint32_t probe = site.probe;
  if (!has_code(c, probe)) {
    site.probe = NOTES_NO_PROBE;
    if (was_folded(c, listed)) site.cause = "the compiler decided this at compile time";
    add_site(c, site);
    return;
  }
  for (size_t i = c->first_mapping[probe]; i < c->first_mapping[probe + 1]; i++) {
    site.probe = c->lowering->mappings.items[i].bit;
    add_site(c, site);
  }
}

static void add_weak_symbols(struct collection *c) {
  for (size_t i = 0; c->lowering && i < c->lowering->ptx->functions.count; i++) {
    const struct ptx_function *function = &c->lowering->ptx->functions.items[i];
    if (function->is_weak && c->lowering->plans[i].steps.count)
      LIST_ADD(&c->weak_symbols, must_strndup(function->name.bytes, function->name.size));
  }
}

static noted_kernels list_kernels(struct collection *c, const struct site_list *list) {
  noted_kernels kernels = c->lowering ? note_kernels(list, c->lowering) : (noted_kernels){0};
  EACH(kernel, &kernels)
    if (kernel->file != NOTES_NO_FILE) kernel->file = number_file(c, kernel->file);
  return kernels;
}

bool build_notes(const struct site_list *list, const struct lowering *lowering, struct buffer *blob,
                 uint64_t *id) {
  struct notes notes = list->notes;
  struct collection c = {.given = &list->notes, .lowering = lowering};
  c.file_numbers = must_calloc(notes.file_count, sizeof *c.file_numbers);
  index_mappings(&c);
  EACH(listed, &list->sites) {
    if (notes.side == SIDE_DEVICE)
      add_device_site(&c, listed);
    else
      add_site(&c, listed->site);
  }
  add_weak_symbols(&c);
  if (lowering) notes.probe_count = lowering->word_count * 32;
  if (lowering) note_calls(lowering, &notes);
  noted_kernels kernels = list_kernels(&c, list);
  notes.files = c.files.items;
  notes.file_count = c.files.count;
  notes.sites = c.sites.items;
  notes.site_count = c.sites.count;
  notes.weak_symbols = c.weak_symbols.items;
  notes.weak_symbol_count = c.weak_symbols.count;
  notes.kernels = kernels.items;
  notes.kernel_count = kernels.count;
  notes_encode(&notes, blob);
  *id = notes.id;
  EACH(kernel, &kernels) free((char *)kernel->symbol);
  free(kernels.items);
  for (size_t i = 0; i < c.weak_symbols.count; i++) free((char *)c.weak_symbols.items[i]);
  free(c.weak_symbols.items);
  free(notes.functions);
  free(notes.calls);
  free(c.sites.items);
  free(c.files.items);
  free(c.file_numbers);
  free(c.first_mapping);
  return notes.site_count || notes.problem_count || (notes.side == SIDE_HOST && notes.input_count);
}
