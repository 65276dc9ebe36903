#include "collector/code/imports.h"

#include <dlfcn.h>

#include "common/list.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's name that no variable can
 * have */
int __getpagesize(void);

struct loaded_object object_of(const struct dl_phdr_info *info) {
  return (struct loaded_object){info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum, __getpagesize()};
}

/* The relocations that name no symbol come first. They are most, and lead to no other library. */
void visit_slots(const struct dl_phdr_info *info, slot_visitor *visit, const void *argument) {
  struct loaded_object object = object_of(info);
  const struct {
    const ElfW(Rela) * items;
    size_t first, size;
  } tables[] = {
      {object_table(&object, DT_RELA), object_value(&object, DT_RELACOUNT), object_value(&object, DT_RELASZ)},
      {object_table(&object, DT_JMPREL), 0, object_value(&object, DT_PLTRELSZ)}};
  for (size_t table = 0; table < LENGTH(tables); table++) {
    for (size_t i = tables[table].first; i < tables[table].size / sizeof(ElfW(Rela)); i++) {
      const ElfW(Rela) *relocation = &tables[table].items[i];
      size_t symbol = ELF64_R_SYM(relocation->r_info);
      if (symbol && relocation->r_offset % sizeof(uintptr_t) == 0)
        visit(&object, (uintptr_t *)(object.base + relocation->r_offset), symbol, argument);
    }
  }
}

static int find_own(struct dl_phdr_info *info, size_t size, void *own) {
  (void)size;
  struct loaded_object object = object_of(info);
  *(struct dl_phdr_info *)own = *info;
  return object_segment_at(&object, (uintptr_t)find_own) != NULL;
}

typedef void *symbol_finder(void *handle, const char *name);

static int find_dlsym(struct dl_phdr_info *info, size_t size, void *found) {
  (void)size;
  struct loaded_object object = object_of(info);
  if (file_holds_dlsym(info->dlpi_name))
    *(symbol_finder **)found = (symbol_finder *)object_find(&object, "dlsym");
  return *(symbol_finder **)found != NULL;
}

static void turn_from_data(const struct loaded_object *own, uintptr_t *slot, size_t index,
                           const void *other) {
  const ElfW(Phdr) *segment = object_segment_at(other, *slot);
  if (!segment || segment->p_flags & PF_X) return;
  const ElfW(Sym) *symbol = (const ElfW(Sym) *)object_table(own, DT_SYMTAB) + index;
  symbol_finder *find = NULL;
  if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || !dl_iterate_phdr(find_dlsym, &find)) return;
  object_store(own, slot,
               (uintptr_t)find(RTLD_NEXT, (const char *)object_table(own, DT_STRTAB) + symbol->st_name));
}

static int turn_from_data_of(struct dl_phdr_info *info, size_t size, void *own) {
  (void)size;
  struct loaded_object other = object_of(info);
  visit_slots(own, turn_from_data, &other);
  return 0;
}

/* The collector is linked so that all its slots are filled by now. */
__attribute__((constructor(101))) static void repair_own_slots(void) {
  struct dl_phdr_info own;
  if (dl_iterate_phdr(find_own, &own)) dl_iterate_phdr(turn_from_data_of, &own);
}
