/* Reads 64-bit little-endian ELF images, which host binaries and cubins both are. Every offset is checked, so
 * any bytes are safe to pass, at any alignment. Returned pointers point into the image. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct elf_section {
  const char *name;
  const unsigned char *bytes; /* NULL, with `size` 0, if the image holds no contents for it */
  size_t size;
  uint64_t address, flags;
  uint32_t type, link, info;
};

struct elf_symbol {
  const char *name;
  uint64_t value, size;
  uint32_t section; /* SHN_UNDEF for a symbol that is undefined, absolute or common */
  unsigned char type, binding, other;
};

struct elf {
  const unsigned char *bytes;
  size_t size;
  uint16_t type, machine;
  uint32_t flags;
  uint64_t section_table;
  size_t section_count;
  size_t symbol_count; /* of the full symbol table or, in a stripped file, the dynamic one */
  struct elf_section section_names, symbols, symbol_names, symbol_sections;
};

/* False if the bytes are no such image. Nothing needs freeing. */
bool elf_open(struct elf *elf, const void *bytes, size_t size);

/* These are false past the end of their table. A name that lies outside its table reads as "". */
bool elf_section_at(const struct elf *elf, size_t index, struct elf_section *section);
bool elf_symbol_at(const struct elf *elf, size_t index, struct elf_symbol *symbol);

/* The symbol that entry `index` of an SHT_REL or SHT_RELA section refers to; false for other sections. */
bool elf_relocation_at(const struct elf_section *section, size_t index, size_t *symbol);

bool elf_find_section(const struct elf *elf, const char *name, struct elf_section *section);

/* The `symbol->size` bytes that a symbol starts out with, or NULL if the image does not hold them. */
const void *elf_symbol_bytes(const struct elf *elf, const struct elf_symbol *symbol);
