#include "analysis/source/locate.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/hash.h"
#include "model/totals.h"

enum { MOST_LISTED = 10 };

static char *joined(const char *folder, const char *path) {
  return path[0] == '/' ? must_strdup(path) : must_printf("%s/%s", strcmp(folder, "/") ? folder : "", path);
}

/* Keeps the best place so far, and of equally good ones the first. */
static void try_place(struct coverage *coverage, struct covered_file *file, const char *folder,
                      const char *path, enum source_status least) {
  if (file->status == SOURCE_CURRENT) return;
  char *place = joined(folder, path);
  struct buffer text = {0};
  struct error ignored;
  enum source_status status = SOURCE_MISSING;
  if (file_is_regular(place) && file_read(place, &text, &ignored))
    status = hash_bytes(buffer_text(&text), text.size) == file->hash ? SOURCE_CURRENT : SOURCE_CHANGED;
  if (status >= least && (status > file->status || !file->location)) {
    file->status = status;
    file->location = allocations_keep_text(&coverage->owned, place);
  }
  if (status == SOURCE_CURRENT && !file->text) {
    file->text = allocations_keep(&coverage->owned, text.data);
    file->text_size = text.size;
    text.data = NULL;
  }
  buffer_free(&text);
  free(place);
}

static void try_here_and_above(struct coverage *coverage, struct covered_file *file, const char *here,
                               enum source_status least) {
  char *folder = must_strdup(here);
  for (char *slash; (slash = strrchr(folder, '/')); *slash = 0)
    try_place(coverage, file, folder, file->path, least);
  free(folder);
}

static void locate(struct coverage *coverage, struct covered_file *file, const char *root, const char *here) {
  if (file->path[0] == '/') {
    for (const char *slash = file->path; root && slash; slash = strchr(slash + 1, '/'))
      try_place(coverage, file, root, slash + 1, SOURCE_CURRENT);
    try_place(coverage, file, "/", file->path, SOURCE_MISSING);
  } else if (root) {
    try_place(coverage, file, root, file->path, SOURCE_MISSING);
  } else {
    try_here_and_above(coverage, file, here, SOURCE_CURRENT);
    try_place(coverage, file, *file->root ? file->root : here, file->path, SOURCE_MISSING);
    if (file->status == SOURCE_MISSING) try_here_and_above(coverage, file, here, SOURCE_CHANGED);
  }
}

void locate_source(struct coverage *coverage, const struct covered_file *file) {
  char *here = realpath(".", NULL);
  locate(coverage, &coverage->files.items[file - coverage->files.items], NULL, here ? here : "/");
  free(here);
}

void locate_sources(struct coverage *coverage, const char *root) {
  char *real_root = root ? realpath(root, NULL) : NULL, *here = realpath(".", NULL);
  for (size_t i = 0; i < coverage->files.count; i++)
    locate(coverage, &coverage->files.items[i], real_root, here ? here : "/");
  free(real_root);
  free(here);
}

const char *locate_trouble(const struct covered_file *file) {
  if (file->status == SOURCE_CURRENT) return NULL;
  return file->status == SOURCE_CHANGED ? "has changed since it was built" : "is missing";
}

static bool starts_name(const char *path, size_t at) {
  return !at || path[at - 1] == '/';
}

char *locate_moved_along(const char *path, const char *from, const char *to) {
  size_t old_size = strlen(from), new_size = strlen(to);
  for (size_t i = old_size, j = new_size; i && j && from[--i] == to[--j];)
    if (starts_name(from, i) && starts_name(to, j)) old_size = i, new_size = j;
  if (!from[old_size] || strncmp(path, from, old_size) != 0) return NULL;
  return must_printf("%.*s%s", (int)new_size, to, path + old_size);
}

/* How well a file speaks for the tree of `path`, or 0. Absolute paths have no root, so the nearest do best.
 */
static size_t kinship(const char *path, const char *other) {
  if (path[0] != '/' || other[0] != '/') return path[0] != '/' && other[0] != '/';
  size_t folders = 0;
  for (; *path && *path == *other; path++, other++) folders += *path == '/';
  return folders - 1;
}

enum file_presence locate_in_tree(const struct coverage *coverage, const char *path, char **place) {
  *place = NULL;
  size_t nearest = 1;
  for (size_t i = 0; i < coverage->files.count; i++) {
    size_t own = kinship(path, coverage->files.items[i].path);
    if (own > nearest) nearest = own;
  }
  enum file_presence found = TREE_NOT_FOUND;
  for (size_t i = 0; i < coverage->files.count && found != FILE_IN_TREE; i++) {
    const struct covered_file *file = &coverage->files.items[i];
    if (file->status == SOURCE_MISSING || kinship(path, file->path) != nearest) continue;
    char *moved = locate_moved_along(path, file->path, file->location);
    if (!moved) continue;
    found = file_is_regular(moved) ? FILE_IN_TREE : FILE_NOT_IN_TREE;
    free(*place);
    *place = moved;
  }
  return found == TREE_NOT_FOUND && path[0] == '/' && file_is_regular(path) ? FILE_IN_TREE : found;
}

bool locate_path_ends_with(const char *path, const char *end) {
  size_t size = strlen(path), end_size = strlen(end);
  return size > end_size && path[size - end_size - 1] == '/' && !strcmp(path + size - end_size, end);
}

static const struct covered_file *same_file(const struct coverage *coverage, const char *name) {
  char *real = realpath(name, NULL);
  const struct covered_file *found = NULL;
  for (size_t i = 0; i < coverage->files.count && !found; i++) {
    const struct covered_file *file = &coverage->files.items[i];
    char *built_at = joined(file->root, file->path);
    if (!strcmp(built_at, real ? real : name) || (real && file->location && !strcmp(file->location, real)))
      found = file;
    free(built_at);
  }
  free(real);
  return found;
}

const struct covered_file *locate_patched(const struct coverage *coverage, const char *name) {
  const struct covered_file *found = coverage_file(coverage, name);
  if (!found) found = same_file(coverage, name);
  if (found) return found;
  for (size_t i = 0; i < coverage->files.count; i++) {
    const struct covered_file *file = &coverage->files.items[i];
    if (file->path[0] != '/' || !locate_path_ends_with(file->path, name)) continue;
    if (found) return NULL;
    found = file;
  }
  return found;
}

static void list_files(const struct coverage *coverage, const char *ending, struct buffer *names) {
  size_t count = 0;
  for (size_t i = 0; i < coverage->files.count; i++) {
    const char *path = coverage->files.items[i].path;
    if ((!ending || locate_path_ends_with(path, ending)) && count++ < MOST_LISTED)
      buffer_printf(names, "%s%s", names->size ? ", " : "", path);
  }
  if (count > MOST_LISTED) buffer_printf(names, " and %zu more", count - MOST_LISTED);
}

const struct covered_file *locate_named(const struct coverage *coverage, const char *name,
                                        struct error *error) {
  while (!strncmp(name, "./", 2)) name += 2;
  const struct covered_file *found = same_file(coverage, name);
  if (!found) found = coverage_file(coverage, name);
  if (found) return found;
  size_t count = 0;
  for (size_t i = 0; i < coverage->files.count; i++)
    if (locate_path_ends_with(coverage->files.items[i].path, name) && !count++)
      found = &coverage->files.items[i];
  if (count == 1) return found;

  struct buffer names = {0};
  list_files(coverage, count ? name : NULL, &names);
  if (count)
    error_set(error, "\"%s\" could be any of %s; give more of the path", name, buffer_text(&names));
  else
    error_set(error, "run \"%s\" has no file \"%s\"; it has %s", coverage->run.name, name,
              names.size ? buffer_text(&names) : "none");
  buffer_free(&names);
  return NULL;
}
