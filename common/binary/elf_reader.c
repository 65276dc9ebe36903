#include "common/binary/elf_reader.h"

#include <string.h>

static bool fits(uint64_t offset, uint64_t size, uint64_t whole) {
  return offset <= whole && size <= whole - offset;
}

static bool copy_entry(const struct elf_section *table, size_t index, void *entry, size_t size) {
  if (index >= table->size / size) return false;
  memcpy(entry, table->bytes + index * size, size);
  return true;
}

static const char *string_at(const struct elf_section *table, uint64_t offset) {
  return offset < table->size ? (const char *)table->bytes + offset : "";
}

/* Cut back to its last NUL, so that every string that starts in it also ends in it. */
static struct elf_section string_table(const struct elf *elf, size_t index) {
  struct elf_section table = {0};
  if (!elf_section_at(elf, index, &table)) return table;
  while (table.size && table.bytes[table.size - 1]) table.size--;
  return table;
}

bool elf_section_at(const struct elf *elf, size_t index, struct elf_section *section) {
  if (index >= elf->section_count) return false;
  Elf64_Shdr header;
  memcpy(&header, elf->bytes + elf->section_table + index * sizeof header, sizeof header);
  bool present = header.sh_type != SHT_NOBITS && fits(header.sh_offset, header.sh_size, elf->size);
  *section = (struct elf_section){.name = string_at(&elf->section_names, header.sh_name),
                                  .bytes = present ? elf->bytes + header.sh_offset : NULL,
                                  .size = present ? header.sh_size : 0,
                                  .address = header.sh_addr,
                                  .flags = header.sh_flags,
                                  .type = header.sh_type,
                                  .link = header.sh_link,
                                  .info = header.sh_info};
  return true;
}

static void find_symbols(struct elf *elf) {
  struct elf_section section;
  for (size_t i = 0; elf_section_at(elf, i, &section); i++) {
    if (section.type == SHT_SYMTAB || (section.type == SHT_DYNSYM && elf->symbols.type != SHT_SYMTAB))
      elf->symbols = section;
    if (section.type == SHT_SYMTAB_SHNDX) elf->symbol_sections = section;
  }
  elf->symbol_count = elf->symbols.size / sizeof(Elf64_Sym);
  elf->symbol_names = string_table(elf, elf->symbols.link);
}

bool elf_open(struct elf *elf, const void *bytes, size_t size) {
  Elf64_Ehdr header;
  if (size < sizeof header) return false;
  memcpy(&header, bytes, sizeof header);
  if (memcmp(header.e_ident, ELFMAG, SELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] != ELFDATA2LSB)
    return false;
  *elf = (struct elf){.bytes = bytes,
                      .size = size,
                      .type = header.e_type,
                      .machine = header.e_machine,
                      .flags = header.e_flags,
                      .section_table = header.e_shoff};
  if (!header.e_shoff) return true;

  Elf64_Shdr first; /* holds the numbers that are too large for the file's header */
  if (header.e_shentsize != sizeof first || !fits(header.e_shoff, sizeof first, size)) return false;
  memcpy(&first, elf->bytes + header.e_shoff, sizeof first);
  uint64_t count = header.e_shnum ? header.e_shnum : first.sh_size;
  if (count > (size - header.e_shoff) / sizeof first) return false;
  elf->section_count = count;
  elf->section_names = string_table(elf, header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx);
  find_symbols(elf);
  return true;
}

bool elf_symbol_at(const struct elf *elf, size_t index, struct elf_symbol *symbol) {
  Elf64_Sym entry;
  if (!copy_entry(&elf->symbols, index, &entry, sizeof entry)) return false;
  uint32_t section = entry.st_shndx < SHN_LORESERVE ? entry.st_shndx : SHN_UNDEF;
  if (entry.st_shndx == SHN_XINDEX) copy_entry(&elf->symbol_sections, index, &section, sizeof section);
  *symbol = (struct elf_symbol){.name = string_at(&elf->symbol_names, entry.st_name),
                                .value = entry.st_value,
                                .size = entry.st_size,
                                .section = section,
                                .type = ELF64_ST_TYPE(entry.st_info),
                                .binding = ELF64_ST_BIND(entry.st_info),
                                .other = entry.st_other};
  return true;
}

bool elf_relocation_at(const struct elf_section *section, size_t index, size_t *symbol) {
  Elf64_Rela entry; /* starts like an Elf64_Rel */
  if (section->type != SHT_REL && section->type != SHT_RELA) return false;
  size_t size = section->type == SHT_REL ? sizeof(Elf64_Rel) : sizeof entry;
  if (!copy_entry(section, index, &entry, size)) return false;
  *symbol = ELF64_R_SYM(entry.r_info);
  return true;
}

bool elf_find_section(const struct elf *elf, const char *name, struct elf_section *section) {
  for (size_t i = 0; elf_section_at(elf, i, section); i++)
    if (!strcmp(section->name, name)) return true;
  return false;
}

const void *elf_symbol_bytes(const struct elf *elf, const struct elf_symbol *symbol) {
  struct elf_section section;
  if (symbol->section == SHN_UNDEF || !elf_section_at(elf, symbol->section, &section)) return NULL;
  uint64_t offset = symbol->value - section.address;
  return section.bytes && fits(offset, symbol->size, section.size) ? section.bytes + offset : NULL;
}
