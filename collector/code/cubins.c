#include "collector/code/cubins.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "collector/arrays/targets.h"
#include "collector/arrays/user_array_names.h"
#include "collector/base/output.h"
#include "collector/code/inline_copies.h"
#include "common/binary/elf_reader.h"
#include "common/hash.h"
#include "device/layout.h"
#include "redirect/loaded_object.h"

enum { STO_CUDA_ENTRY = 0x10, STT_CUDA_OBJECT = 13 };

/* The cubins that hold a kernel of one name, in the order of their first load. Of those with the same arrays
 * it has one. */
struct kernel_holders {
  struct member member; /* keyed by the name's hash; 0 has every cubin */
  LIST(const struct cubin *) cubins;
  struct map array_sets;
  size_t latest; /* the one that the last search found */
};

static struct {
  struct index cubins, kernels;
  struct map sharers; /* how many cubins have each range */
  struct map modules; /* the address of the cubin for each of CUPTI's ids */
  struct map loads;   /* how many modules of each cubin are loaded */
  struct map handles; /* and of the likely one for a module's handle */
  atomic_bool launch_kernels;
} state;

static _Thread_local const struct cubin *latest_load;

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
  return text_after(section.name, ".nv.global") ? user_names_match(symbol->name) : NULL;
}

static bool has_arrays(const struct elf *elf) {
  struct elf_symbol symbol;
  for (size_t i = 0; elf_symbol_at(elf, i, &symbol); i++)
    if (is_variable(&symbol) && (text_after(symbol.name, "cucov_unit_v") ||
                                 strstr(symbol.name, "cucov_hand_v") || user_name_of(elf, &symbol)))
      return true;
  return false;
}

static const struct range *range_of(const struct elf *elf, const struct elf_symbol *symbol) {
  if (text_after(symbol->name, CUCOV_UNIT_PREFIX)) {
    struct array *unit = array_of_unit(strtoull(symbol->name + strlen(CUCOV_UNIT_PREFIX), NULL, 16));
    if (unit) targets_note_loaded(unit);
    return range_obtain(RANGE_UNIT, symbol->name, symbol->size, unit, NULL);
  }
  if (strstr(symbol->name, CUCOV_HAND_NAME))
    return range_obtain(RANGE_HAND, symbol->name, symbol->size, array_of_hand(SIDE_DEVICE), NULL);
  if (text_after(symbol->name, "cucov_unit_v") || strstr(symbol->name, "cucov_hand_v"))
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

static bool add_holder(const struct cubin *cubin, uint64_t kernel, uint64_t array_set) {
  struct kernel_holders *holders = index_obtain(&state.kernels, KEY(kernel, 0), sizeof *holders);
  return holders &&
         (map_get(&holders->array_sets, array_set) ||
          (map_set(&holders->array_sets, array_set, true) && LIST_TRY_ADD(&holders->cubins, cubin)));
}

static void add_holders(const struct cubin *cubin) {
  uint64_t array_set = 0;
  EACH(range, &cubin->ranges) array_set += hash_bytes((const void *)range, sizeof *range);
  bool has_room = add_holder(cubin, 0, array_set);
  for (size_t i = 0; i < cubin->kernels.capacity; i++)
    if (cubin->kernels.entries[i].value)
      has_room &= add_holder(cubin, cubin->kernels.entries[i].key, array_set);
  if (!has_room) problem_out_of_memory();
}

static bool add_symbol(struct cubin *cubin, const struct elf *elf, const struct elf_symbol *symbol) {
  if (is_kernel(symbol)) return map_set(&cubin->kernels, hash_text(symbol->name), true);
  if (symbol->type == STT_FUNC && strstr(symbol->name, "LaunchDevice")) state.launch_kernels = true;
  if (!is_variable(symbol)) return true;
  if (text_after(symbol->name, CUCOV_NOTES_PREFIX)) add_carried_notes(elf, symbol);
  const struct range *range = range_of(elf, symbol);
  return !range || (LIST_TRY_ADD(&cubin->ranges, range) &&
                    map_set(&state.sharers, (uintptr_t)range, map_get(&state.sharers, (uintptr_t)range) + 1));
}

/* The same code loaded again, or for another GPU, is the same cubin. */
static uint64_t identity_of(const struct elf *elf) {
  uint64_t identity = 0;
  struct elf_symbol symbol;
  for (size_t i = 0; elf_symbol_at(elf, i, &symbol); i++) {
    if (is_kernel(&symbol)) identity += hash_text(symbol.name);
    if (is_variable(&symbol)) identity += hash_more_text(symbol.size, symbol.name);
  }
  return identity;
}

static const struct cubin *read_cubin(const struct elf *elf) {
  struct key key = KEY(identity_of(elf), 0);
  struct cubin *cubin = index_find(&state.cubins, key);
  if (cubin || !(cubin = index_create(&state.cubins, key, sizeof *cubin))) return cubin;
  struct elf_symbol symbol;
  for (size_t i = 0; elf_symbol_at(elf, i, &symbol); i++)
    if (!add_symbol(cubin, elf, &symbol)) problem_out_of_memory();
  add_holders(cubin);
  inline_copies_check_cubin(elf, &cubin->ranges);
  return cubin;
}

void cubins_add(uint32_t module_id, const void *bytes, size_t size) {
  struct elf elf;
  if (!bytes || !elf_open(&elf, bytes, size) || !has_arrays(&elf)) return;
  const struct cubin *cubin = latest_load = read_cubin(&elf);
  if (!cubin || !map_set(&state.modules, module_id, (intptr_t)cubin) ||
      !map_set(&state.loads, (uintptr_t)cubin, map_get(&state.loads, (uintptr_t)cubin) + 1))
    problem_out_of_memory();
}

void cubins_note_unload(const struct cubin *cubin) {
  int64_t loads = map_get(&state.loads, (uintptr_t)cubin);
  if (loads > 1)
    map_set(&state.loads, (uintptr_t)cubin, loads - 1);
  else
    map_remove(&state.loads, (uintptr_t)cubin);
}

bool cubins_may_have_loaded(const char *kernel) {
  for (size_t i = 0; i < state.loads.capacity; i++) {
    const struct map_entry *entry = &state.loads.entries[i];
    if (entry->value && (!*kernel || cubin_has_kernel((const struct cubin *)entry->key, kernel))) return true;
  }
  return false;
}

void cubins_note_handle(const void *module) {
  map_set(&state.handles, (uintptr_t)module, (intptr_t)latest_load);
  latest_load = NULL;
}

const struct cubin *cubins_of_module(uint32_t module_id) {
  return (const struct cubin *)map_get(&state.modules, module_id);
}

bool cubin_has_kernel(const struct cubin *cubin, const char *kernel) {
  return map_get(&cubin->kernels, hash_text(kernel));
}

bool cubins_have_kernel(const char *kernel) {
  return index_find(&state.kernels, KEY(hash_text(kernel), 0)) != NULL;
}

/* An array that only one cubin has settles it. */
static bool is_cubin_of(const struct cubin *cubin, array_finder *is_in_module, void *search) {
  bool is_settled = false;
  EACH(range, &cubin->ranges)
    if (is_in_module(*range, search))
      WITH_LOCK(is_settled |= map_get(&state.sharers, (uintptr_t)*range) == 1);
  return is_settled;
}

/* The runtime shows no handle as it loads a module, which it does for a launch. So the search spreads out
 * from the last one's place. */
void cubins_search(const void *module, const char *kernel, array_finder *is_in_module, void *search) {
  main_lock();
  const struct cubin *cubin = (const struct cubin *)map_get(&state.handles, (uintptr_t)module);
  struct kernel_holders *holders = index_find(&state.kernels, KEY(kernel ? hash_text(kernel) : 0, 0));
  size_t count = holders ? holders->cubins.count : 0, start = holders ? holders->latest : 0;
  main_unlock();
  bool is_settled = cubin && count > 1 && is_cubin_of(cubin, is_in_module, search);
  for (size_t step = 0; step < count && !is_settled; step++) {
    size_t place = (step % 2 ? start + step / 2 + 1 : start + count - step / 2) % count;
    WITH_LOCK(cubin = holders->cubins.items[place]);
    is_settled = is_cubin_of(cubin, is_in_module, search);
    if (is_settled) WITH_LOCK(holders->latest = place);
  }
}

bool cubins_launch_kernels(void) {
  return state.launch_kernels;
}

bool cubins_exist(void) {
  return state.cubins.count != 0;
}
