#include "analysis/source/project.h"

#include <fts.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/map.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "common/system/subprocess.h"
#include "common/text/glob.h"

/* Without git, a root may be far more than a project. */
enum { MOST_ENTRIES_WALKED = 200000 };

static bool has_extension(const char *path, const char *const *extensions) {
  const char *dot = strrchr(path, '.');
  while (dot && *extensions && strcasecmp(dot + 1, *extensions)) extensions++;
  return dot && *extensions;
}

bool project_is_unit(const char *path) {
  return has_extension(path,
                       (const char *[]){"c", "cc", "cp", "cpp", "cxx", "c++", "cu", "cppm", "ixx", NULL});
}

bool project_is_source(const char *path) {
  static const char *const headers[] = {"h",   "hh",  "hp",  "hpp", "hxx", "h++", "cuh",   "inl",
                                        "inc", "icc", "ipp", "tcc", "tpp", "txx", "cuinl", NULL};
  return project_is_unit(path) || has_extension(path, headers);
}

bool project_is_python(const char *path) {
  return has_extension(path, (const char *[]){"py", NULL});
}

static bool may_hold_code(const char *path) {
  return project_is_source(path) || project_is_python(path);
}

bool project_wants(const struct coverage *coverage, const struct project_file *file) {
  if (!may_hold_code(file->path) || glob_is_dependency(file->path) ||
      !strcmp(basename(file->path), "cucov.h"))
    return false;
  EACH(globs, &coverage->build_excludes)
    if (glob_list_matches(*globs, file->path, file->location)) return false;
  return true;
}

static void add_folder(struct project *project, word_list *folders, const char *location, size_t size) {
  EACH(known, folders)
    if (strlen(*known) == size && !strncmp(*known, location, size)) return;
  LIST_ADD(folders, allocations_keep(&project->owned, must_strndup(location, size)));
}

struct project project_locate(const struct coverage *coverage) {
  struct project project = {0};
  EACH(file, &coverage->files)
    if (*file->path != '/' && file->status != SOURCE_MISSING)
      add_folder(&project, &project.roots, file->location, strlen(file->location) - strlen(file->path));
  return project;
}

/* These two append paths from the folder on, each with its NUL. */
static bool ask_git(const char *folder, struct buffer *paths) {
  const char *const command[] = {
      "git", "-C", folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard", NULL};
  if (subprocess_output(command, paths) && paths->size) return true;
  buffer_free(paths);
  return false;
}

static void walk(const char *folder, bool descends, struct buffer *paths) {
  FTS *tree = fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
  size_t left = MOST_ENTRIES_WALKED;
  for (FTSENT *entry; tree && left-- && (entry = fts_read(tree));) {
    if (!entry->fts_level || entry->fts_info == FTS_DP) continue;
    if (entry->fts_info != FTS_D)
      buffer_add_string(paths, entry->fts_path + strlen(folder));
    else if (!descends || *entry->fts_name == '.')
      fts_set(tree, entry, FTS_SKIP);
  }
  if (tree) fts_close(tree);
}

void project_list_files(const char *root, struct buffer *paths) {
  if (!ask_git(root, paths)) walk(root, true, paths);
}

/* True the first time. */
static bool mark(struct map *seen, const char *text) {
  uint64_t key = hash_text(text);
  return !map_get(seen, key) && must(map_set(seen, key, true));
}

static void add_unheld(struct project *project, const struct coverage *coverage, const char *folder,
                       struct map *seen) {
  bool is_root = project->roots.count;
  SCOPED(buffer_free) struct buffer paths = {0};
  if (is_root)
    project_list_files(folder, &paths);
  else
    walk(folder, false, &paths);
  for (size_t at = 0; at < paths.size; at += strlen(paths.data + at) + 1) {
    const char *path = paths.data + at;
    if (!may_hold_code(path) || strstr(path, "CMakeFiles/")) continue;
    char *location = allocations_keep(&project->owned, must_printf("%s%s", folder, path));
    struct project_file file = {is_root ? location + strlen(folder) : location, location};
    if (mark(seen, location) && (!is_root || mark(seen, file.path)) && project_wants(coverage, &file))
      LIST_ADD(&project->unheld, file);
  }
}

static int by_path(const void *a, const void *b) {
  return strcmp(((const struct project_file *)a)->path, ((const struct project_file *)b)->path);
}

void project_find_unheld(struct project *project, const struct coverage *coverage) {
  struct map seen = {0};
  word_list beside = {0};
  EACH(file, &coverage->files) {
    mark(&seen, file->path);
    mark(&seen, file->location);
    if (!project->roots.count && file->status != SOURCE_MISSING)
      add_folder(project, &beside, file->location, (size_t)(basename(file->location) - file->location));
  }
  EACH(folder, project->roots.count ? &project->roots : &beside)
    add_unheld(project, coverage, *folder, &seen);
  LIST_SORT(&project->unheld, by_path);
  free(beside.items);
  map_free(&seen);
}

/* For a run with no root: the current folder if it holds the file, or else the file's own. */
static void add_folder_around(struct project *project, word_list *folders, const char *location) {
  SCOPED_FREE char *here = realpath(".", NULL);
  bool is_below = here && !strncmp(location, here, strlen(here)) && location[strlen(here)] == '/';
  add_folder(project, folders, location,
             is_below ? strlen(here) + 1 : (size_t)(basename(location) - location));
}

void project_find_all(struct project *project, const struct coverage *coverage) {
  SCOPED(map_free) struct map seen = {0};
  SCOPED_FREE word_list around = {0};
  EACH(file, &coverage->files) {
    if (file->status == SOURCE_MISSING || !mark(&seen, file->location)) continue;
    LIST_ADD(&project->all, (struct project_file){file->path, file->location});
    if (!project->roots.count) add_folder_around(project, &around, file->location);
  }
  EACH(folder, project->roots.count ? &project->roots : &around) {
    SCOPED(buffer_free) struct buffer paths = {0};
    ask_git(*folder, &paths);
    walk(*folder, true, &paths);
    for (size_t at = 0; at < paths.size; at += strlen(paths.data + at) + 1) {
      const char *path = paths.data + at;
      if (!project_is_source(path) || glob_is_dependency(path)) continue;
      char *location = allocations_keep(&project->owned, must_printf("%s%s", *folder, path));
      if (mark(&seen, location))
        LIST_ADD(&project->all,
                 (struct project_file){location + (project->roots.count ? strlen(*folder) : 0), location});
    }
  }
}

void project_list_tracked(const struct project *project, struct buffer *paths) {
  EACH(root, &project->roots)
    subprocess_output((const char *[]){"git", "-C", *root, "ls-files", "-z", "--recurse-submodules", NULL},
                      paths);
}

char *project_place(const struct project *project, const char *path) {
  EACH(root, &project->roots) {
    char *place = must_printf("%s%s", *root, path);
    if (*path != '/' && file_is_regular(place)) return place;
    free(place);
  }
  return file_is_regular(path) && (*path == '/' || !project->roots.count) ? realpath(path, NULL) : NULL;
}

void project_free(struct project *project) {
  free(project->roots.items);
  free(project->unheld.items);
  free(project->all.items);
  allocations_free(&project->owned);
}
