#include "analysis/source/project.h"

#include <fts.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/map.h"
#include "common/scoped.h"
#include "common/system/subprocess.h"
#include "common/text/glob.h"

/* Without git, a root may be far more than a project. */
enum { MOST_ENTRIES_WALKED = 200000 };

static bool is_source(const char *path) {
  static const char *const extensions[] = {"c",   "cc",  "cp",  "cpp", "cxx", "c++", "cu",  "cppm",
                                           "ixx", "h",   "hh",  "hp",  "hpp", "hxx", "h++", "cuh",
                                           "inl", "inc", "icc", "ipp", "tcc", "tpp", "txx", "cuinl"};
  const char *dot = strrchr(path, '.');
  for (size_t i = 0; dot && i < LENGTH(extensions); i++)
    if (!strcasecmp(dot + 1, extensions[i])) return true;
  return false;
}

bool project_wants(const struct coverage *coverage, const struct project_file *file) {
  if (!is_source(file->path) || glob_is_dependency(file->path) || !strcmp(basename(file->path), "cucov.h"))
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

/* True the first time. */
static bool mark(struct map *seen, const char *text) {
  uint64_t key = hash_bytes(text, strlen(text));
  return !map_get(seen, key) && must(map_set(seen, key, true));
}

static void add_unheld(struct project *project, const struct coverage *coverage, const char *folder,
                       struct map *seen) {
  bool is_root = project->roots.count;
  SCOPED(buffer_free) struct buffer paths = {0};
  if (!is_root || !ask_git(folder, &paths)) walk(folder, is_root, &paths);
  for (size_t at = 0; at < paths.size; at += strlen(paths.data + at) + 1) {
    const char *path = paths.data + at;
    if (!is_source(path) || strstr(path, "CMakeFiles/")) continue;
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

void project_free(struct project *project) {
  free(project->roots.items);
  free(project->unheld.items);
  allocations_free(&project->owned);
}
