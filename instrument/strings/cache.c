#include "instrument/strings/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/must.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "redirect/redirect.h"

enum { WRITES_PER_PRUNING = 64, MAX_AGE_S = 30 * 24 * 3600, MAX_BYTES = 1 << 30 };

struct entry {
  char name[64];
  time_t used;
  off_t size;
};

void cache_key_add(struct cache_key *key, const void *bytes, size_t size) {
  *key = (struct cache_key){hash_more(key->low, bytes, size), hash_more(key->high ^ ~key->low, bytes, size)};
}

void cache_key_add_text(struct cache_key *key, const char *text) {
  cache_key_add(key, text, strlen(text) + 1);
}

void cache_key_add_status(struct cache_key *key, const char *path) {
  struct stat status = {0};
  stat(path, &status);
  const int64_t facts[] = {status.st_size, file_changed_ns(&status), status.st_ctim.tv_sec,
                           status.st_ctim.tv_nsec};
  cache_key_add(key, facts, sizeof facts);
}

static char *folder_path(void) {
  const char *base = getenv(JIT_CACHE_VARIABLE);
  return must_printf("%s/nvrtc", base && *base ? base : "/dev/null");
}

static char *entry_path(struct cache_key key) {
  SCOPED_FREE char *folder = folder_path();
  return must_printf("%s/%016" PRIx64 "%016" PRIx64, folder, key.high, key.low);
}

/* An entry ends with the hash of what comes before. */
bool cache_read(struct cache_key key, struct buffer *contents) {
  SCOPED_FREE char *path = entry_path(key);
  struct error ignored;
  uint64_t hash = 0;
  bool is_whole = file_read(path, contents, &ignored) && contents->size >= sizeof hash;
  if (is_whole) {
    memcpy(&hash, contents->data + contents->size - sizeof hash, sizeof hash);
    buffer_truncate(contents, contents->size - sizeof hash);
    is_whole = hash == hash_bytes(contents->data, contents->size);
  }
  if (is_whole)
    utimensat(AT_FDCWD, path, NULL, 0);
  else
    buffer_free(contents);
  return is_whole;
}

static int latest_first(const void *left, const void *right) {
  return ORDER(((const struct entry *)right)->used, ((const struct entry *)left)->used);
}

static void prune(const char *path) {
  DIR *folder = opendir(path);
  if (!folder) return;
  LIST(struct entry) entries = {0};
  struct stat status;
  for (const struct dirent *file; (file = readdir(folder));) {
    if (fstatat(dirfd(folder), file->d_name, &status, 0) || !S_ISREG(status.st_mode)) continue;
    struct entry entry = {.used = status.st_mtime, .size = status.st_size};
    if (snprintf(entry.name, sizeof entry.name, "%s", file->d_name) < (int)sizeof entry.name)
      LIST_ADD(&entries, entry);
  }
  LIST_SORT(&entries, latest_first);
  off_t total = 0;
  EACH(entry, &entries)
    if ((total += entry->size) > MAX_BYTES || entry->used < time(NULL) - MAX_AGE_S)
      unlinkat(dirfd(folder), entry->name, 0);
  free(entries.items);
  closedir(folder);
}

void cache_write(struct cache_key key, const struct buffer *contents) {
  SCOPED_FREE char *folder = folder_path(), *path = entry_path(key), *draft = must_printf("%s.XXXXXX", path);
  mkdir(folder, S_IRWXU);
  int file = contents->failed ? -1 : mkstemp(draft);
  if (file < 0) return;
  uint64_t hash = hash_bytes(buffer_text(contents), contents->size);
  bool is_written = file_write_descriptor(file, contents->data, contents->size) &&
                    file_write_descriptor(file, &hash, sizeof hash);
  if (close(file) || !is_written || rename(draft, path)) unlink(draft);
  if (key.low % WRITES_PER_PRUNING == 0) prune(folder);
}
