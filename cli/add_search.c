#include "cli/add_search.h"

#include <ar.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/binary/fatbin.h"

/* Databases, shards and a compiler's temporary files hold notes too, but are no part of a build's result. */
static bool is_binary(const char *path, int descriptor) {
  static const char *const starts[] = {ELFMAG, ARMAG, FATBIN_MAGIC};
  char start[SARMAG] = "";
  if (read(descriptor, start, sizeof start) != sizeof start) return false;
  for (size_t i = 0; i < LENGTH(starts); i++)
    if (!memcmp(start, starts[i], strlen(starts[i]))) return true;
  const char *ending = strrchr(path, '.');
  return ending && !strcmp(ending, ".ptx");
}

/* Gives errno. */
static int search_file(binary_list *binaries, const char *path) {
  struct stat status;
  if (stat(path, &status) || !S_ISREG(status.st_mode)) return 0;
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return errno;
  void *bytes =
      is_binary(path, descriptor) ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0) : NULL;
  int cause = bytes == MAP_FAILED ? errno : 0;
  close(descriptor);
  if (cause || !bytes) return cause;
  blob_list units = carried_notes(path, bytes, status.st_size);
  if (units.count) LIST_ADD(binaries, (struct found_binary){must_strdup(path), units});
  munmap(bytes, status.st_size);
  return 0;
}

static int by_name(const FTSENT **a, const FTSENT **b) {
  return strcmp((*a)->fts_name, (*b)->fts_name);
}

bool add_search(binary_list *binaries, const char *path, struct error *error) {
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

void add_search_free(binary_list *binaries) {
  EACH(binary, binaries) {
    carried_notes_free(&binary->units);
    free(binary->path);
  }
  free(binaries->items);
}
