#include "collector/code/inline_copies.h"

#include <stdlib.h>
#include <string.h>

#include "collector/arrays/word_ranges.h"
#include "collector/base/list.h"
#include "collector/base/output.h"
#include "collector/code/host_objects.h"
#include "common/demangle.h"
#include "common/hash.h"
#include "device/layout.h"

static struct key key_of(const char *name) {
  return KEY(hash_bytes(name, strlen(name)), 0);
}

static bool refers_to_a_unit(const struct elf *cubin, const struct elf_section *relocations) {
  size_t index;
  struct elf_symbol symbol;
  for (size_t i = 0; elf_relocation_at(relocations, i, &index); i++)
    if (elf_symbol_at(cubin, index, &symbol) &&
        !strncmp(symbol.name, CUCOV_UNIT_PREFIX, strlen(CUCOV_UNIT_PREFIX)))
      return true;
  return false;
}

/* Marks the sections of probed code. False if code finds its arrays through a constant bank, as it does in a
 * cubin that was never linked. */
static bool mark_probed_sections(const struct elf *cubin, bool *probed) {
  struct elf_section section, target;
  for (size_t i = 0; elf_section_at(cubin, i, &section); i++) {
    if (!refers_to_a_unit(cubin, &section) || !elf_section_at(cubin, section.info, &target)) continue;
    if (!strncmp(target.name, ".nv.constant", strlen(".nv.constant"))) return false;
    probed[section.info] = true;
  }
  return true;
}

static void find_plain_functions(const struct elf *cubin, struct index *plain) {
  bool *probed = calloc(cubin->section_count + 1, sizeof *probed);
  struct elf_symbol symbol;
  if (probed && mark_probed_sections(cubin, probed))
    for (size_t i = 0; elf_symbol_at(cubin, i, &symbol); i++)
      if (symbol.type == STT_FUNC && symbol.binding == STB_WEAK && symbol.section != SHN_UNDEF &&
          symbol.section < cubin->section_count && !probed[symbol.section])
        index_obtain(plain, key_of(symbol.name), sizeof(struct member));
  free(probed);
}

static void report(const char *symbol) {
  char *name = demangle(symbol);
  problem(PROBLEM_NOTED, "plain-copy",
          "a plain copy of the inline function or template %s replaced the probed one when device code was "
          "linked, so its lines may look missed; build every file that uses it with \"cucov nvcc\"",
          name ? name : symbol);
  free(name);
}

static void check_unit(const struct array *unit, const struct index *plain) {
  const struct notes_blob *blob = unit->notes.bytes ? &unit->notes : objects_notes_of(unit);
  struct notes notes;
  struct error error;
  if (!blob || !notes_decode(blob, &notes, &error)) return;
  for (size_t i = 0; i < notes.weak_symbol_count; i++)
    if (index_find(plain, key_of(notes.weak_symbols[i]))) report(notes.weak_symbols[i]);
  notes_free(&notes);
}

void weak_copies_check(const struct elf *cubin, const struct buffer *ranges) {
  struct index plain = {0};
  find_plain_functions(cubin, &plain);
  EACH_ITEM(const struct range *, range, ranges)
    if (index_count(&plain) && (*range)->kind == RANGE_UNIT) check_unit((*range)->array, &plain);
  index_clear(&plain);
}
