#include "instrument/fit/occupancy.h"

#include <string.h>

#include "common/binary/reader.h"

/* A quarter of a multiprocessor has 512 registers for each lane, and hands them out in eights. */
enum { REGISTER_FILE = 512, GRANULE = 8, REGISTERS_AT_MOST = 255 };

/* ptxas takes no lower limit. */
enum { LOWEST_LIMIT = 24 };

/* attribute = format (u8), kind (u8), value or size (u16), and with ATTRIBUTE_HAS_SIZE that many bytes */
enum { ATTRIBUTE_HAS_VALUE = 3, ATTRIBUTE_HAS_SIZE = 4, ATTRIBUTE_HEAD_SIZE = 4 };
enum { ATTRIBUTE_REGISTER_LIMIT = 0x1B, ATTRIBUTE_REGISTER_COUNT = 0x2F };

static size_t attribute_value(const unsigned char *head) {
  return head[2] | (size_t)head[3] << 8;
}

/* The head of the next whole one, or NULL. */
static const unsigned char *read_attribute(struct reader *in) {
  const unsigned char *head = read_bytes(in, ATTRIBUTE_HEAD_SIZE);
  return head && (head[0] != ATTRIBUTE_HAS_SIZE || read_bytes(in, attribute_value(head))) ? head : NULL;
}

unsigned registers_of(const struct elf *cubin, struct span function) {
  struct elf_section info;
  if (!elf_find_section(cubin, ".nv.info", &info)) return 0;
  struct reader in = {info.bytes, info.size, false};
  for (const unsigned char *head; (head = read_attribute(&in));) {
    uint32_t symbol_and_count[2];
    struct elf_symbol symbol;
    if (head[0] != ATTRIBUTE_HAS_SIZE || head[1] != ATTRIBUTE_REGISTER_COUNT ||
        attribute_value(head) != sizeof symbol_and_count)
      continue;
    memcpy(symbol_and_count, head + ATTRIBUTE_HEAD_SIZE, sizeof symbol_and_count);
    if (elf_symbol_at(cubin, symbol_and_count[0], &symbol) && span_is(function, symbol.name))
      return symbol_and_count[1];
  }
  return 0;
}

void registers_lift_limits(void *cubin, size_t size) {
  struct elf elf;
  struct elf_section info;
  if (!elf_open(&elf, cubin, size)) return;
  for (size_t i = 0; elf_section_at(&elf, i, &info); i++) {
    struct reader in = {info.bytes, strstr(info.name, ".nv.info.") ? info.size : 0, false};
    for (const unsigned char *head; (head = read_attribute(&in));)
      if (head[0] == ATTRIBUTE_HAS_VALUE && head[1] == ATTRIBUTE_REGISTER_LIMIT &&
          attribute_value(head) < REGISTERS_FOR_ANY_BLOCK)
        ((unsigned char *)cubin)[head + 2 - elf.bytes] = REGISTERS_FOR_ANY_BLOCK;
  }
}

/* With this many, as many threads fit as the GPU can hold at all. */
static unsigned registers_free(unsigned arch) {
  if (arch == 75) return 64;
  return arch == 86 || arch == 87 || arch == 89 || arch == 120 || arch == 121 ? 40 : REGISTERS_ALWAYS_FREE;
}

unsigned registers_allowed_in_callee(unsigned plain) {
  return plain < LOWEST_LIMIT ? LOWEST_LIMIT : plain;
}

unsigned registers_allowed_in_kernel(unsigned plain, unsigned arch) {
  if (plain <= registers_free(arch)) return registers_free(arch);
  if (plain >= REGISTERS_AT_MOST) return REGISTERS_AT_MOST;
  unsigned taken = (plain + GRANULE - 1) / GRANULE * GRANULE;
  unsigned allowed = REGISTER_FILE / (REGISTER_FILE / taken) / GRANULE * GRANULE;
  return allowed < REGISTERS_AT_MOST ? allowed : REGISTERS_AT_MOST;
}
