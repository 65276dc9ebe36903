#include "collector/code/user_arrays_host.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "collector/arrays/user_array_names.h"
#include "collector/base/binary_file.h"
#include "collector/base/output.h"
#include "collector/base/test_names.h"

struct host_array {
  const struct user_name *user;
  const unsigned char *bytes;
  size_t size;
  bool may_be_shadow; /* nvcc gives each device variable a stand-in on the host, which stays zero */
  struct array *array;
  uint32_t *last_read;
  bool inherited; /* the running test began with bits set */
};

/* The program, or a shared library. */
struct binary {
  struct member member;
  LIST(struct host_array) arrays;
  unsigned last_pass;
};

struct host_pass {
  bool ending;
  shard_words words;
};

static struct {
  struct index binaries;
  unsigned passes;
} state;

static bool is_in_section(const struct elf *elf, const struct elf_symbol *symbol, const char *name) {
  struct elf_section section;
  return elf_section_at(elf, symbol->section, &section) && !strcmp(section.name, name);
}

/* A stand-in is never exported, and the code that registers it holds the device symbol's name. */
static bool may_be_shadow(const struct elf *elf, const struct elf_symbol *symbol,
                          const struct user_name *user) {
  struct elf_section text;
  if (symbol->binding != STB_LOCAL && ELF64_ST_VISIBILITY(symbol->other) == STV_DEFAULT) return false;
  if (!elf_find_section(elf, ".nvFatBinSegment", &text) || !elf_find_section(elf, ".rodata", &text))
    return false;
  const char *colon = strrchr(user->name, ':'), *name = colon ? colon + 1 : user->name;
  return text.bytes && memmem(text.bytes, text.size, name, strlen(name) + !colon);
}

static bool is_mapped(const struct dl_phdr_info *info, const struct elf_symbol *symbol) {
  for (size_t i = 0; i < info->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
    uint64_t offset = symbol->value - segment->p_vaddr;
    if (segment->p_type == PT_LOAD && segment->p_flags & PF_R && offset <= segment->p_memsz &&
        symbol->size <= segment->p_memsz - offset)
      return true;
  }
  return false;
}

static void find_arrays(struct binary *binary, const struct dl_phdr_info *info, const struct elf *elf) {
  struct elf_symbol symbol;
  for (size_t i = 0; elf_symbol_at(elf, i, &symbol); i++) {
    if (symbol.type != STT_OBJECT || !symbol.size || symbol.section == SHN_UNDEF) continue;
    const struct user_name *user = user_names_match(symbol.name);
    if (!user || !is_mapped(info, &symbol)) continue;
    if (is_in_section(elf, &symbol, "__nv_managed_data__")) { /* only a pointer to the array */
      user_name_shadowed(user, 0);
      continue;
    }
    struct host_array array = {.user = user,
                               .bytes = (const unsigned char *)(info->dlpi_addr + symbol.value),
                               .size = symbol.size,
                               .may_be_shadow = may_be_shadow(elf, &symbol, user)};
    if (array.may_be_shadow) user_name_shadowed(user, symbol.size);
    if (!LIST_TRY_ADD(&binary->arrays, array)) problem_out_of_memory();
  }
}

static void search_file(struct binary *binary, const struct dl_phdr_info *info) {
  struct elf elf;
  if (!binary_file_open(info->dlpi_name, &elf)) return;
  find_arrays(binary, info, &elf);
  binary_file_close(&elf);
}

static size_t word_count(const struct host_array *array) {
  return words_for(probes_in(array->user->form, array->size));
}

static uint32_t read_word(const struct host_array *array, size_t word) {
  return word_of(array->user->form, array->bytes, array->size, word);
}

/* Decides, once it can, whether this is an array to collect. */
static bool adopt(struct host_array *array) {
  if (array->last_read || !array->size) return array->last_read != NULL;
  if (array->may_be_shadow) {
    size_t word = 0, count = array->size <= MAX_USER_PROBES ? word_count(array) : 0;
    while (word < count && !read_word(array, word)) word++;
    if (word == count) return false;
  }
  array->array = user_name_found(array->user, SIDE_HOST, array->size);
  array->last_read = array->array ? calloc(word_count(array), sizeof(uint32_t)) : NULL;
  if (!array->last_read) array->size = 0;
  return array->last_read != NULL;
}

static bool was_reset(const struct host_array *array) {
  for (size_t word = 0; word < word_count(array); word++)
    if (array->last_read[word] & ~read_word(array, word)) return true;
  return false;
}

static void read_array(struct host_array *array, struct host_pass *pass) {
  bool reset = was_reset(array), has_bits = false;
  for (size_t word = 0; word < word_count(array); word++) {
    uint32_t bits = read_word(array, word), fresh = reset ? bits : bits & ~array->last_read[word], number;
    if (fresh && array_number(array->array, &number)) words_add(&pass->words, number, word, fresh);
    array->last_read[word] = bits;
    has_bits |= bits != 0;
  }
  array->inherited &= !reset;
  if (!pass->ending) return;
  if (array->inherited && output_is_open()) {
    tests_mark_inexact(one_interval(tests_interval()));
    problem(PROBLEM_NOTED, "array-shared",
            "a test began with bits of %s set, and is credited only with those it added; clear the array "
            "between tests",
            array->user->name);
  }
  array->inherited = has_bits;
}

/* Runs under the loader's lock, so dlclose cannot take the memory away. */
static int read_binary(struct dl_phdr_info *info, size_t size, void *pass) {
  (void)size;
  struct key key = KEY(hash_text(info->dlpi_name), info->dlpi_addr);
  struct binary *binary = index_obtain(&state.binaries, key, sizeof *binary);
  if (!binary) return 0;
  if (!binary->last_pass) search_file(binary, info);
  binary->last_pass = state.passes;
  EACH(array, &binary->arrays)
    if (adopt(array)) read_array(array, pass);
  return 0;
}

static void report_closed(const struct host_array *array) {
  array_set_cause(array->array, "its library was closed before the array's last read");
  tests_mark_inexact(one_interval(tests_interval()));
  problem(PROBLEM_NOTED, "array-closed",
          "the library that holds %s was closed, so the bits that were set last may be lost; keep it open",
          array->user->name);
}

static void forget(struct binary *binary) {
  EACH(array, &binary->arrays) {
    if (array->last_read) report_closed(array);
    free(array->last_read);
  }
  free(binary->arrays.items);
  index_destroy(&state.binaries, binary);
}

void host_arrays_declare(void) {
  EACH_MEMBER(struct binary, binary, &state.binaries) {
    EACH(array, &binary->arrays)
      if (array->last_read) array_number(array->array, &(uint32_t){0});
  }
}

void host_arrays_read(bool ending) {
  if (!user_names_exist() || output_is_congested()) return;
  struct host_pass pass = {.ending = ending};
  state.passes++;
  dl_iterate_phdr(read_binary, &pass);
  tests_credit(one_interval(tests_interval()), &pass.words);
  free(pass.words.items);
  EACH_MEMBER(struct binary, binary, &state.binaries)
    if (binary->last_pass != state.passes) forget(binary);
}
