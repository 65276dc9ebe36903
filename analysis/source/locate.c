#include "analysis/source/locate.h"

#include <string.h>
#include <sys/param.h>

#include "common/binary/notes.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "common/text/name_list.h"
#include "model/totals.h"

void locate_source(struct coverage *coverage, struct covered_file *file, const char *root) {
  struct source_search search = {file->path, .hash = file->hash};
  source_find(&search, root, file->root);
  buffer_free(&search.text);
  file->status = search.status;
  file->location = allocations_keep_text(&coverage->owned, search.location);
}

void locate_sources(struct coverage *coverage, const char *root) {
  EACH(file, &coverage->files) locate_source(coverage, file, root);
}

bool locate_is_generated(const struct covered_file *file) {
  return !strncmp(file->path, NOTES_GENERATED, strlen(NOTES_GENERATED));
}

const char *locate_trouble(const struct covered_file *file) {
  if (file->status == SOURCE_CURRENT || locate_is_generated(file)) return NULL;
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

size_t locate_shared_folders(const char *a, const char *b) {
  size_t shared = 0;
  for (size_t i = 0; a[i] && a[i] == b[i]; i++)
    if (a[i] == '/') shared = i;
  return shared;
}

/* How well a file speaks for the tree of `path`, or 0. Absolute paths have no root, so the nearest do best.
 */
static size_t nearness(const char *path, const char *other) {
  return path[0] == '/' ? locate_shared_folders(path, other) : other[0] != '/';
}

enum file_presence locate_in_tree(const struct coverage *coverage, const char *path, char **place) {
  *place = NULL;
  size_t nearest = 1;
  EACH(file, &coverage->files) nearest = MAX(nearest, nearness(path, file->path));
  EACH(file, &coverage->files) {
    if (file->status == SOURCE_MISSING || nearness(path, file->path) != nearest) continue;
    char *moved = locate_moved_along(path, file->path, file->location);
    if (!moved) continue;
    free(*place);
    *place = moved;
    if (file_is_regular(moved)) return FILE_IN_TREE;
  }
  if (*place) return FILE_NOT_IN_TREE;
  return path[0] == '/' && file_is_regular(path) ? FILE_IN_TREE : TREE_NOT_FOUND;
}

bool locate_path_ends_with(const char *path, const char *end) {
  size_t size = strlen(path), end_size = strlen(end);
  return size >= end_size && starts_name(path, size - end_size) && !strcmp(path + size - end_size, end);
}

static const struct covered_file *same_file(const struct coverage *coverage, const char *name) {
  SCOPED_FREE char *real = realpath(name, NULL);
  EACH(file, &coverage->files) {
    SCOPED_FREE char *below_root =
        must_printf("%s/%s", strcmp(file->root, "/") ? file->root : "", file->path);
    const char *built_at = file->path[0] == '/' ? file->path : below_root;
    if (!strcmp(built_at, real ? real : name) || (real && file->location && !strcmp(file->location, real)))
      return file;
  }
  return NULL;
}

const struct covered_file *locate_patched(const struct coverage *coverage, const char *name) {
  const struct covered_file *found = coverage_file(coverage, name);
  if (!found) found = same_file(coverage, name);
  if (found) return found;
  EACH(file, &coverage->files) {
    if (file->path[0] != '/' || !locate_path_ends_with(file->path, name)) continue;
    if (found) return NULL;
    found = file;
  }
  return found;
}

const struct covered_file *locate_named(const struct coverage *coverage, const char *name,
                                        struct error *error) {
  while (!strncmp(name, "./", 2)) name += 2;
  const struct covered_file *found = same_file(coverage, name);
  if (!found) found = coverage_file(coverage, name);
  if (found) return found;
  struct name_list all = {0}, alike = {0};
  EACH(file, &coverage->files) {
    name_list_add(&all, "%s", file->path);
    if (!locate_path_ends_with(file->path, name)) continue;
    name_list_add(&alike, "%s", file->path);
    found = file;
  }
  if (alike.count == 1) return found;
  if (alike.count)
    error_set(error, "\"%s\" could be any of %s; give more of the path", name, name_list_end(&alike));
  else
    error_set(error, "run \"%s\" has no file \"%s\"; it has %s", coverage->run.name, name,
              name_list_end(&all));
  return NULL;
}
