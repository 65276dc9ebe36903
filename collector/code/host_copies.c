#include "collector/code/host_copies.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "collector/base/binary_file.h"
#include "collector/base/index.h"
#include "collector/base/output.h"
#include "common/hash.h"

enum { MAX_NAMED = 20, MAX_NAME = 600 };

static struct index examined;

/* A section is a run of records, each hexadecimal text ended by a NUL. */
static size_t length_at(const struct elf_section *section, size_t offset) {
  return strnlen((const char *)section->bytes + offset, section->size - offset);
}

/* True if it was not known. */
static bool learn(struct index *known, const unsigned char *record, size_t length) {
  struct key key = KEY(hash_bytes(record, length), 0);
  return length && !index_find(known, key) && index_create(known, key, sizeof(struct member));
}

static void report(const unsigned char *record, size_t length) {
  char name[MAX_NAME + 1] = "";
  for (size_t i = 0; i < length / 2 && i < MAX_NAME; i++)
    name[i] = (char)strtol((char[]){(char)record[2 * i], (char)record[2 * i + 1], 0}, NULL, 16);
  problem(PROBLEM_NOTED, "plain-copy",
          "the linker may have kept a copy of %s without probes, from a file that cucov did not compile; its "
          "lines can show as missed",
          name);
}

static void compare(const struct elf_section *made, const struct elf_section *kept, const char *file) {
  struct index known = {0};
  size_t dropped = 0;
  for (size_t at = 0; at < kept->size; at += length_at(kept, at) + 1)
    learn(&known, kept->bytes + at, length_at(kept, at));
  for (size_t at = 0; at < made->size; at += length_at(made, at) + 1)
    if (learn(&known, made->bytes + at, length_at(made, at)) && dropped++ < MAX_NAMED)
      report(made->bytes + at, length_at(made, at));
  if (dropped > MAX_NAMED)
    problem(PROBLEM_NOTED, "plain-copy",
            "the linker may have kept copies without probes of %zu more functions in %s", dropped - MAX_NAMED,
            *file ? file : "the program");
  index_clear(&known);
}

void host_copies_check(const void *address) {
  Dl_info info;
  struct link_map *map = NULL;
  if (!dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP) || !map) return;
  bool is_new;
  WITH_LOCK(is_new = learn(&examined, (const unsigned char *)map->l_name, strlen(map->l_name) + 1));
  struct elf elf;
  if (!is_new || !binary_file_open(map->l_name, &elf)) return;
  struct elf_section made, kept;
  if (!elf_find_section(&elf, ".cucov.kept", &kept)) kept.size = 0;
  if (elf_find_section(&elf, ".cucov.made", &made)) WITH_LOCK(compare(&made, &kept, map->l_name));
  binary_file_close(&elf);
}
