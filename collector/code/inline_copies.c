#include "collector/code/inline_copies.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "collector/base/binary_file.h"
#include "collector/base/output.h"
#include "collector/code/host_objects.h"
#include "common/binary/short_name.h"
#include "device/layout.h"
#include "redirect/loaded_object.h"

enum { MAX_NAMED = 500, MAX_NAME = 600 };

static bool refers_to_a_unit(const struct elf *cubin, const struct elf_section *relocations) {
  size_t index;
  struct elf_symbol symbol;
  for (size_t i = 0; elf_relocation_at(relocations, i, &index); i++)
    if (elf_symbol_at(cubin, index, &symbol) &&
        (text_after(symbol.name, CUCOV_UNIT_PREFIX) || text_after(symbol.name, CUCOV_FLUSH_PREFIX)))
      return true;
  return false;
}

/* Marks the sections of probed code. False if code finds its arrays through a constant bank, as it does in a
 * cubin that was never linked. */
static bool mark_probed_sections(const struct elf *cubin, bool *probed) {
  struct elf_section section, target;
  for (size_t i = 0; elf_section_at(cubin, i, &section); i++) {
    if (!refers_to_a_unit(cubin, &section) || !elf_section_at(cubin, section.info, &target)) continue;
    if (text_after(target.name, ".nv.constant")) return false;
    probed[section.info] = true;
  }
  return true;
}

static void find_plain_functions(const struct elf *cubin, struct map *plain) {
  bool *probed = calloc(cubin->section_count + 1, sizeof *probed);
  struct elf_symbol symbol;
  if (probed && mark_probed_sections(cubin, probed))
    for (size_t i = 0; elf_symbol_at(cubin, i, &symbol); i++)
      if (symbol.type == STT_FUNC && symbol.binding == STB_WEAK && symbol.section != SHN_UNDEF &&
          symbol.section < cubin->section_count && !probed[symbol.section])
        map_set(plain, hash_text(symbol.name), true);
  free(probed);
}

/* The store and `select` look for " at PATH:LINE ", and take a message without it for any header's. */
static void report_rest(size_t count, const char *side, const char *where) {
  if (count > MAX_NAMED)
    problem(PROBLEM_NOTED, "plain-copy",
            "the linker may have kept %s copies without probes of %zu more functions in %s", side,
            count - MAX_NAMED, where);
}

/* Names each function of the source that is inlined in it too. */
static void report_symbol(const struct notes *notes, const char *symbol, size_t *count) {
  for (size_t i = 0; i < notes->function_count; i++) {
    const struct notes_function *function = &notes->functions[i];
    for (size_t j = 0; function->symbol == hash_text(symbol) && j < notes->site_count; j++) {
      const struct site *site = &notes->sites[j];
      if (site->kind == SITE_FUNCTION && site->probe / 32 - function->first_word < function->word_count &&
          (*count)++ < MAX_NAMED)
        problem(PROBLEM_NOTED, "plain-copy",
                "the linker kept a device copy of %s without probes, with the code at %s:%u in it; build "
                "every file that uses it with cucov",
                short_name_of_symbol(symbol).text, notes->files[site->file].path, site->line);
    }
  }
}

static void check_unit(const struct array *unit, const struct map *plain) {
  const struct notes_blob *blob = unit->notes.bytes ? &unit->notes : objects_notes_of(unit);
  struct notes notes;
  struct error error;
  if (!blob || !notes_decode(blob, &notes, &error)) return;
  size_t count = 0;
  for (size_t i = 0; i < notes.weak_symbol_count; i++)
    if (map_get(plain, hash_text(notes.weak_symbols[i])))
      report_symbol(&notes, notes.weak_symbols[i], &count);
  report_rest(count, "device", notes.source);
  notes_free(&notes);
}

void inline_copies_check_cubin(const struct elf *cubin, const range_list *ranges) {
  SCOPED(map_free) struct map plain = {0};
  find_plain_functions(cubin, &plain);
  EACH(range, ranges)
    if (plain.count && (*range)->kind == RANGE_UNIT) check_unit((*range)->array, &plain);
}

/* A section is a run of records, each hexadecimal text ended by a NUL. */
static size_t length_at(const struct elf_section *section, size_t offset) {
  return strnlen((const char *)section->bytes + offset, section->size - offset);
}

/* True if it was not known. */
static bool learn(struct map *known, const unsigned char *record, size_t length) {
  uint64_t hash = hash_bytes(record, length);
  return length && !map_get(known, hash) && map_set(known, hash, true);
}

static void report_record(const unsigned char *record, size_t length) {
  char name[MAX_NAME + 1] = "";
  for (size_t i = 0; i < length / 2 && i < MAX_NAME; i++)
    name[i] = (char)strtol((char[]){(char)record[2 * i], (char)record[2 * i + 1], 0}, NULL, 16);
  problem(PROBLEM_NOTED, "plain-copy",
          "the linker may have kept a host copy of %s without probes, from a file that cucov did not compile",
          name);
}

static void compare(const struct elf_section *made, const struct elf_section *kept, const char *file) {
  SCOPED(map_free) struct map known = {0};
  size_t dropped = 0;
  for (size_t at = 0; at < kept->size; at += length_at(kept, at) + 1)
    learn(&known, kept->bytes + at, length_at(kept, at));
  for (size_t at = 0; at < made->size; at += length_at(made, at) + 1)
    if (learn(&known, made->bytes + at, length_at(made, at)) && dropped++ < MAX_NAMED)
      report_record(made->bytes + at, length_at(made, at));
  report_rest(dropped, "host", *file ? file : "the program");
}

const char *inline_copies_check_binary(const void *address) {
  static struct map examined;
  Dl_info info;
  struct link_map *map = NULL;
  if (!dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP) || !map) return NULL;
  bool is_new;
  WITH_LOCK(is_new = learn(&examined, (const unsigned char *)map->l_name, strlen(map->l_name) + 1));
  struct elf elf;
  if (!is_new) return NULL;
  if (!binary_file_open(map->l_name, &elf)) return map->l_name;
  struct elf_section made, kept;
  if (!elf_find_section(&elf, ".cucov.kept", &kept)) kept.size = 0;
  if (elf_find_section(&elf, ".cucov.made", &made)) WITH_LOCK(compare(&made, &kept, map->l_name));
  binary_file_close(&elf);
  return map->l_name;
}
