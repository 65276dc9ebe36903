#include "cli/add_search.h"

#include <ar.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Databases, shards and a compiler's temporary files hold notes too, but are no part of a build's result. */
static bool is_binary(int descriptor) {
  char start[SARMAG] = "";
  return read(descriptor, start, sizeof start) == sizeof start &&
         (!memcmp(start, ELFMAG, SELFMAG) || !memcmp(start, ARMAG, SARMAG));
}

static void copy_notes(binary_list *binaries, const char *path, const void *bytes, size_t size) {
  struct binary binary = {0};
  size_t offset = 0;
  for (struct notes_blob blob; notes_find(bytes, size, &offset, &blob);) {
    blob.bytes = memcpy(must(malloc(blob.size)), blob.bytes, blob.size);
    LIST_ADD(&binary.units, blob);
  }
  if (!binary.units.count) return;
  binary.path = must_strdup(path);
  LIST_ADD(binaries, binary);
}

/* Gives errno. */
static int search_file(binary_list *binaries, const char *path) {
  struct stat status;
  if (stat(path, &status) || !S_ISREG(status.st_mode)) return 0;
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return errno;
  void *bytes =
      is_binary(descriptor) ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0) : NULL;
  int cause = bytes == MAP_FAILED ? errno : 0;
  close(descriptor);
  if (cause || !bytes) return cause;
  copy_notes(binaries, path, bytes, status.st_size);
  munmap(bytes, status.st_size);
  return 0;
}

static int by_name(const FTSENT **a, const FTSENT **b) {
  return strcmp((*a)->fts_name, (*b)->fts_name);
}

bool binaries_search(binary_list *binaries, const char *path, struct error *error) {
  char *roots[] = {(char *)path, NULL};
  FTS *walk =
      access(path, R_OK) ? NULL : fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
  if (!walk) return failure(error, "cannot read %s: %s", path, strerror(errno));
  int cause = 0;
  for (FTSENT *entry; !cause && (entry = fts_read(walk));) {
    bool is_file = entry->fts_info == FTS_F || entry->fts_info == FTS_SL;
    cause = is_file ? search_file(binaries, entry->fts_path) : entry->fts_errno;
    if (cause == ENOENT) cause = 0; /* it went away meanwhile */
    if (cause) error_set(error, "cannot read %s: %s", entry->fts_path, strerror(cause));
  }
  fts_close(walk);
  return !cause;
}

void binaries_free(binary_list *binaries) {
  for (struct binary *binary = binaries->items; binary < binaries->items + binaries->count; binary++) {
    for (size_t i = 0; i < binary->units.count; i++) free((void *)binary->units.items[i].bytes);
    free(binary->units.items);
    free(binary->path);
  }
  free(binaries->items);
}
