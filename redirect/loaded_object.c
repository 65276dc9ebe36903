#include "redirect/loaded_object.h"

#include <sys/mman.h>

#include "redirect/system_call.h"

const char *text_after(const char *text, const char *start) {
  while (*start && *text == *start) text++, start++;
  return *start ? NULL : text;
}

bool texts_are_equal(const char *one, const char *other) {
  const char *rest = text_after(one, other);
  return rest && !*rest;
}

const char *file_name(const char *path) {
  const char *name = path;
  for (; *path; path++)
    if (*path == '/') name = path + 1;
  return name;
}

bool file_is_named(const char *path, const char *start) {
  return text_after(file_name(path), start) != NULL;
}

#define EACH_SEGMENT(segment, object)                                                           \
  for (const ElfW(Phdr) *segment = (object)->segments; /* NOLINT(bugprone-macro-parentheses) */ \
       (segment) < (object)->segments + (object)->segment_count; (segment)++)

uintptr_t object_value(const struct loaded_object *object, long tag) {
  EACH_SEGMENT(segment, object) {
    if (segment->p_type != PT_DYNAMIC) continue;
    for (const ElfW(Dyn) *entry = (void *)(object->base + segment->p_vaddr); entry->d_tag; entry++)
      if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

/* The loader adds the base to these entries only where it can write to them. */
void *object_table(const struct loaded_object *object, long tag) {
  uintptr_t address = object_value(object, tag);
  return (void *)(address && address < object->base ? object->base + address : address);
}

/* Only the hash tables tell. GNU's chains lie end to end, and the last link of each is odd. */
static size_t count_symbols(const struct loaded_object *object) {
  const uint32_t *plain = object_table(object, DT_HASH), *gnu = object_table(object, DT_GNU_HASH);
  if (!gnu) return plain ? plain[1] : 0;
  uint32_t bucket_count = gnu[0], first_hashed = gnu[1], filter_words = gnu[2], last = 0;
  const uint32_t *buckets = (const uint32_t *)((const uintptr_t *)(gnu + 4) + filter_words);
  for (uint32_t i = 0; i < bucket_count; i++)
    if (buckets[i] > last) last = buckets[i];
  if (!last) return first_hashed;
  while (!(buckets[bucket_count + last - first_hashed] & 1)) last++;
  return last + 1;
}

struct dynamic_symbols object_symbols(const struct loaded_object *object) {
  return (struct dynamic_symbols){object_table(object, DT_SYMTAB), count_symbols(object),
                                  object_table(object, DT_STRTAB)};
}

void *object_find(const struct loaded_object *object, const char *name) {
  struct dynamic_symbols symbols = object_symbols(object);
  for (const ElfW(Sym) *symbol = symbols.items; symbol < symbols.items + symbols.count; symbol++)
    if (symbol->st_shndx != SHN_UNDEF && texts_are_equal(symbols.names + symbol->st_name, name))
      return (void *)(object->base + symbol->st_value);
  return NULL;
}

static const ElfW(Phdr) * segment_at(const struct loaded_object *object, uint32_t type, uintptr_t offset) {
  EACH_SEGMENT(segment, object)
    if (segment->p_type == type && offset - segment->p_vaddr < segment->p_memsz) return segment;
  return NULL;
}

const ElfW(Phdr) * object_segment_at(const struct loaded_object *object, uintptr_t address) {
  return segment_at(object, PT_LOAD, address - object->base);
}

bool object_defines(const struct loaded_object *object, const ElfW(Sym) * symbol) {
  return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
         segment_at(object, PT_LOAD, symbol->st_value);
}

static bool protect(uintptr_t page, size_t size, long access) {
  return !system_call(SYS_mprotect, (long)page, (long)size, access);
}

/* After relocation the loader seals the whole pages of PT_GNU_RELRO. */
static long access_at(const struct loaded_object *object, const ElfW(Phdr) * segment, uintptr_t offset) {
  const ElfW(Phdr) *sealed = segment_at(object, PT_GNU_RELRO, offset);
  if (sealed && offset < ((sealed->p_vaddr + sealed->p_memsz) & -object->page_size)) return PROT_READ;
  return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

bool object_store(const struct loaded_object *object, uintptr_t *place, uintptr_t value) {
  uintptr_t offset = (uintptr_t)place - object->base, page = (uintptr_t)place & -object->page_size;
  const ElfW(Phdr) *segment = segment_at(object, PT_LOAD, offset);
  long access = segment ? access_at(object, segment, offset) : 0;
  if (!segment || !protect(page, object->page_size, access | PROT_WRITE)) return false;
  __atomic_store_n(place, value, __ATOMIC_RELEASE);
  protect(page, object->page_size, access);
  return true;
}
