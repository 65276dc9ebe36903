/* index = run's name, when it was made, what that took, then for each file: path, signature, count, anchors
 */
#include "instrument/strings/index.h"

#include <dirent.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "common/binary/reader.h"
#include "common/hash.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "common/text/ascii.h"
#include "instrument/strings/cache.h"
#include "instrument/strings/patterns.h"

enum { MAX_ENTRIES = 200000, MAX_FILE_BYTES = 8 << 20, MAX_NAME = 100 };

/* In a large tree many files share any few bytes with a program. */
enum { SHORT_ANCHOR = 8, LONG_ANCHOR = 20 };

/* A walk that takes longer is repeated only so often that it takes this share of the time. */
enum { QUICK_WALK_NS = 10000000, SHARE_OF_TIME = 50 };

struct walk {
  path_list folders;
  size_t entry_count;
  struct buffer old, records;
  struct map old_records; /* from a signature to where its count of anchors is */
  size_t unchanged, read_afresh;
  uint64_t reading_ns;
};

static uint64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void anchors_add_subject(struct map *set, const struct buffer *subject) {
  for (size_t size = SHORT_ANCHOR; size <= LONG_ANCHOR; size += LONG_ANCHOR - SHORT_ANCHOR)
    for (size_t i = 0; i + size <= subject->size; i++)
      must(map_set(set, hash_bytes(subject->data + i, size), true));
}

void anchors_add_name(struct map *set, struct span name) {
  must(map_set(set, hash_span(name), true));
}

bool literal_may_be_code(const struct traced_text *literal) {
  return strpbrk(buffer_text(&literal->bytes), ";=?{");
}

static bool is_name(const struct buffer *text) {
  for (size_t i = 0; i < text->size; i++)
    if (!is_name_byte(text->data[i])) return false;
  return text->size <= MAX_NAME;
}

/* True if it is long. */
static bool add_anchors_of(const struct traced_text *literal, struct buffer *anchors) {
  uint64_t previous = 0;
  for (enum reading reading = 0; reading < READING_COUNT && literal->bytes.size >= LONG_LITERAL; reading++) {
    SCOPED(traced_free) struct traced_text pattern = pattern_make(literal, reading, NULL);
    struct span run = pattern_longest_run(&pattern);
    if (run.size < SHORT_ANCHOR || (reading == READ_AS_WRITTEN && pattern.bytes.size < LONG_LITERAL))
      continue;
    size_t size = run.size < LONG_ANCHOR ? SHORT_ANCHOR : LONG_ANCHOR;
    uint64_t anchor = hash_bytes(run.bytes + (run.size - size) / 2, size);
    if (anchor != previous) buffer_add_u64(anchors, previous = anchor);
  }
  return literal->bytes.size >= 2UL * LONG_LITERAL && previous;
}

static bool speaks_of_register_limit(const char *text) {
  static const char *const words[] = {"MAX_REGISTERS", "MaxRegisters",          "max_register",
                                      "maxrregcount",  "JIT_THREADS_PER_BLOCK", "JitThreadsPerBlock"};
  for (size_t i = 0; i < LENGTH(words); i++)
    if (strstr(text, words[i])) return true;
  return false;
}

static void add_name(const char *name, struct buffer *anchors) {
  buffer_add_u64(anchors, hash_text(name));
}

static void add_anchors(const char *path, struct buffer *records) {
  SCOPED(buffer_free) struct buffer text = {0}, anchors = {0}, names = {0};
  struct error ignored;
  file_read(path, &text, &ignored);
  SCOPED(literals_free)
  literal_list literals = literals_read(path, (struct span){buffer_text(&text), text.size});
  bool has_short_code = false;
  add_name(basename(path), &anchors);
  if (speaks_of_register_limit(buffer_text(&text))) add_name(REGISTER_LIMIT_ANCHOR, &anchors);
  EACH(literal, &literals) {
    if (is_name(&literal->bytes)) add_name(literal->bytes.data, &names);
    if (literal_may_be_code(literal)) has_short_code |= !add_anchors_of(literal, &anchors);
  }
  if (strstr(buffer_text(&text), "ElementwiseKernel")) add_name(DEFAULT_KERNEL_NAME, &names);
  if (has_short_code) buffer_add(&anchors, names.data, names.size);
  buffer_add_varint(records, anchors.size / sizeof(uint64_t));
  buffer_add(records, anchors.data, anchors.size);
}

static struct reader reader_at(const struct buffer *bytes, size_t offset) {
  return (struct reader){(const unsigned char *)buffer_text(bytes) + offset, .left = bytes->size - offset};
}

static void skip_anchors(struct reader *in) {
  read_bytes(in, read_count(in) * sizeof(uint64_t));
}

static void add_file(struct walk *walk, const char *path) {
  struct cache_key signature = {0};
  cache_key_add_text(&signature, path);
  cache_key_add_status(&signature, path);
  size_t old_place = (size_t)map_get(&walk->old_records, signature.low);
  struct stat status;
  if (!old_place && (stat(path, &status) || status.st_size > MAX_FILE_BYTES)) return;
  buffer_add_string(&walk->records, path);
  buffer_add_u64(&walk->records, signature.low);
  if (old_place) {
    struct reader in = reader_at(&walk->old, old_place);
    skip_anchors(&in);
    buffer_add(&walk->records, walk->old.data + old_place, walk->old.size - in.left - old_place);
    walk->unchanged++;
    return;
  }
  uint64_t start = now_ns();
  add_anchors(path, &walk->records);
  walk->reading_ns += now_ns() - start;
  walk->read_afresh++;
}

/* These hold other people's code, or copies of the project's. */
static bool is_left_out(int parent, const char *name) {
  static const char *const names[] = {"site-packages", "dist-packages", "node_modules", "__pycache__",
                                      "_skbuild"};
  static const char *const signs[] = {"CMakeCache.txt", "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG",
                                      "meson-private"};
  for (size_t i = 0; i < LENGTH(names); i++)
    if (!strcmp(name, names[i])) return true;
  for (size_t i = 0; i < LENGTH(signs); i++) {
    SCOPED_FREE char *sign = must_printf("%s/%s", name, signs[i]);
    SCOPED_FREE char *source = must_printf("%s/CMakeLists.txt", name); /* it may be built in place */
    if (!faccessat(parent, sign, F_OK, 0) && faccessat(parent, source, F_OK, 0)) return true;
  }
  return false;
}

static void read_folder(struct walk *walk, const char *path) {
  DIR *folder = opendir(*path ? path : "/");
  bool is_build = !strcmp(basename(path), "build");
  for (const struct dirent *entry;
       folder && (entry = readdir(folder)) && walk->entry_count++ < MAX_ENTRIES;) {
    const char *name = entry->d_name;
    if (*name == '.' || (is_build && !strncmp(name, "lib", 3) /* of setuptools */)) continue;
    struct stat status = {.st_mode = DTTOIF(entry->d_type)};
    if (entry->d_type == DT_UNKNOWN) fstatat(dirfd(folder), name, &status, AT_SYMLINK_NOFOLLOW);
    SCOPED_FREE char *inner = must_printf("%s/%s", path, name);
    if (S_ISDIR(status.st_mode) && !is_left_out(dirfd(folder), name))
      LIST_ADD(&walk->folders, must_strdup(inner));
    if (S_ISREG(status.st_mode) && literals_may_be_in(name)) add_file(walk, inner);
  }
  if (folder) closedir(folder);
}

/* Breadth first, so that a folder too large to finish, like a home, gives what is nearest. */
static void refresh(struct walk *walk, struct search_folder folder, struct reader old) {
  while (old.left && !old.failed) {
    read_string(&old);
    uint64_t signature = read_u64(&old);
    must(map_set(&walk->old_records, signature, (int64_t)(walk->old.size - old.left)));
    skip_anchors(&old);
  }
  LIST_ADD(&walk->folders, must_strdup(strcmp(folder.path, "/") ? folder.path : ""));
  for (size_t i = 0; i < walk->folders.count; i++) {
    if (!i || !folder.is_flat) read_folder(walk, walk->folders.items[i]);
    free(walk->folders.items[i]);
  }
  free(walk->folders.items);
}

static void search(struct reader in, const struct map *set, path_list *paths) {
  while (in.left && !in.failed) {
    const char *path = read_string(&in);
    read_u64(&in);
    bool shares = false;
    for (size_t count = read_count(&in); count--;) shares |= map_get(set, read_u64(&in));
    if (shares) LIST_ADD(paths, must_strdup(path));
  }
}

void index_find(struct search_folder folder, const struct map *set, path_list *paths) {
  struct cache_key key = {0};
  cache_key_add_text(&key, folder.path);
  cache_key_add(&key, &folder.is_flat, sizeof folder.is_flat);
  cache_key_add_status(&key, "/proc/self/exe");
  struct walk walk = {0};
  cache_read(key, &walk.old);
  struct reader old = reader_at(&walk.old, 0);
  const char *run = getenv("CUCOV_RUN"), *its_run = read_string(&old);
  uint64_t made = read_u64(&old), took = read_u64(&old), start = now_ns();
  if (run && !strcmp(run, its_run) && took > QUICK_WALK_NS && start - made < took * SHARE_OF_TIME) {
    search(old, set, paths);
  } else {
    refresh(&walk, folder, old);
    search(reader_at(&walk.records, 0), set, paths);
    SCOPED(buffer_free) struct buffer index = {0};
    buffer_add_string(&index, run ? run : "");
    buffer_add_u64(&index, now_ns());
    buffer_add_u64(&index, took = now_ns() - start - walk.reading_ns);
    buffer_add(&index, must_text(&walk.records), walk.records.size);
    if (walk.read_afresh || walk.unchanged != walk.old_records.count || took > QUICK_WALK_NS)
      cache_write(key, &index);
  }
  buffer_free(&walk.old);
  buffer_free(&walk.records);
  map_free(&walk.old_records);
}
