#include "collector/code/cubins.h"

#include <stdlib.h>
#include <string.h>

#include "collector/arrays/targets.h"
#include "collector/arrays/user_array_names.h"
#include "collector/base/output.h"
#include "collector/code/inline_copies.h"
#include "common/elf_reader.h"
#include "common/hash.h"
#include "device/layout.h"

enum { STO_CUDA_ENTRY = 0x10, STT_CUDA_OBJECT = 13 };

static struct index cubins, kernel_names;
static struct map modules; /* the address of the cubin for each of CUPTI's ids */

static int compare_hashes(const void *left, const void *right) {
  return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static bool has_prefix(const char *name, const char *prefix) {
  return !strncmp(name, prefix, strlen(prefix));
}

static bool is_variable(const struct elf_symbol *symbol) {
  return (symbol->type == STT_OBJECT || symbol->type == STT_CUDA_OBJECT) && symbol->size &&
         symbol->section != SHN_UNDEF;
}

static bool is_kernel(const struct elf_symbol *symbol) {
  return symbol->type == STT_FUNC && symbol->other & STO_CUDA_ENTRY;
}

/* The program's arrays are in global memory. Its __constant__ and __shared__ variables are not. */
static const struct user_name *user_name_of(const struct elf *elf, const struct elf_symbol *symbol) {
  struct elf_section section;
  if (!user_names_exist() || !elf_section_at(elf, symbol->section, &section)) return NULL;
  return has_prefix(section.name, ".nv.global") ? user_names_match(symbol->name) : NULL;
}

static bool has_arrays(const struct elf *elf) {
  struct elf_symbol symbol;
  for (size_t i = 0; elf_symbol_at(elf, i, &symbol); i++)
    if (is_variable(&symbol) && (has_prefix(symbol.name, "cucov_unit_v") ||
                                 strstr(symbol.name, "cucov_hand_v") || user_name_of(elf, &symbol)))
      return true;
  return false;
}

static const struct range *range_of(const struct elf *elf, const struct elf_symbol *symbol) {
  if (has_prefix(symbol->name, CUCOV_UNIT_PREFIX)) {
    struct array *unit = array_of_unit(strtoull(symbol->name + strlen(CUCOV_UNIT_PREFIX), NULL, 16));
    if (unit) targets_note_loaded(unit);
    return range_obtain(RANGE_UNIT, symbol->name, symbol->size, unit, NULL);
  }
  if (strstr(symbol->name, CUCOV_HAND_NAME))
    return range_obtain(RANGE_HAND, symbol->name, symbol->size, array_of_hand(SIDE_DEVICE), NULL);
  if (has_prefix(symbol->name, "cucov_unit_v") || strstr(symbol->name, "cucov_hand_v"))
    problem(PROBLEM_INCOMPLETE, "newer-layout", "%s was built by a newer cucov; upgrade this one",
            symbol->name);
  const struct user_name *user = user_name_of(elf, symbol);
  struct array *array = user ? user_name_found(user, SIDE_DEVICE, symbol->size) : NULL;
  return array ? range_obtain(RANGE_USER, symbol->name, symbol->size, array, user) : NULL;
}

static void add_carried_notes(const struct elf *elf, const struct elf_symbol *symbol) {
  const void *bytes = elf_symbol_bytes(elf, symbol);
  struct notes_blob blob;
  for (size_t offset = 0; bytes && notes_find(bytes, symbol->size, &offset, &blob);) {
    struct array *unit = array_of_unit(blob.id);
    if (unit) array_keep_notes(unit, &blob);
  }
}

static bool add_symbol(struct cubin *cubin, const struct elf *elf, const struct elf_symbol *symbol) {
  if (is_kernel(symbol)) {
    uint64_t hash = hash_text(symbol->name);
    return LIST_TRY_ADD(&cubin->kernels, hash) &&
           index_obtain(&kernel_names, KEY(hash, 0), sizeof(struct member));
  }
  if (!is_variable(symbol)) return true;
  if (has_prefix(symbol->name, CUCOV_NOTES_PREFIX)) add_carried_notes(elf, symbol);
  const struct range *range = range_of(elf, symbol);
  return !range || LIST_TRY_ADD(&cubin->ranges, range);
}

/* The same code loaded again, or for another GPU, is the same cubin. */
static uint64_t identity_of(const struct elf *elf) {
  uint64_t identity = 0;
  struct elf_symbol symbol;
  for (size_t i = 0; elf_symbol_at(elf, i, &symbol); i++) {
    if (is_kernel(&symbol)) identity += hash_text(symbol.name);
    if (is_variable(&symbol)) identity += hash_more(symbol.size, symbol.name, strlen(symbol.name));
  }
  return identity;
}

static const struct cubin *read_cubin(const struct elf *elf) {
  struct key key = KEY(identity_of(elf), 0);
  struct cubin *cubin = index_find(&cubins, key);
  if (cubin || !(cubin = index_create(&cubins, key, sizeof *cubin))) return cubin;
  struct elf_symbol symbol;
  for (size_t i = 0; elf_symbol_at(elf, i, &symbol); i++)
    if (!add_symbol(cubin, elf, &symbol)) problem_out_of_memory();
  LIST_SORT(&cubin->kernels, compare_hashes);
  inline_copies_check_cubin(elf, &cubin->ranges);
  return cubin;
}

void cubins_add(uint32_t module_id, const void *bytes, size_t size) {
  struct elf elf;
  if (!bytes || !elf_open(&elf, bytes, size) || !has_arrays(&elf)) return;
  const struct cubin *cubin = read_cubin(&elf);
  if (!cubin || !map_set(&modules, module_id, (intptr_t)cubin)) problem_out_of_memory();
}

const struct cubin *cubins_of_module(uint32_t module_id) {
  return (const struct cubin *)map_get(&modules, module_id);
}

static bool has_hash(const struct cubin *cubin, uint64_t hash) {
  return cubin->kernels.count &&
         bsearch(&hash, cubin->kernels.items, cubin->kernels.count, sizeof hash, compare_hashes);
}

bool cubin_has_kernel(const struct cubin *cubin, const char *kernel) {
  return has_hash(cubin, hash_text(kernel));
}

bool cubins_have_kernel(const char *kernel) {
  return index_find(&kernel_names, KEY(hash_text(kernel), 0)) != NULL;
}

void cubins_with_kernel(const char *kernel, cubin_list *found) {
  if (kernel && !cubins_have_kernel(kernel)) return;
  uint64_t hash = kernel ? hash_text(kernel) : 0;
  EACH_MEMBER(struct cubin, cubin, &cubins)
    if ((!kernel || has_hash(cubin, hash)) && !LIST_TRY_ADD(found, cubin)) problem_out_of_memory();
}

bool cubins_exist(void) {
  return cubins.count != 0;
}
