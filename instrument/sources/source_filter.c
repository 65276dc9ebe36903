#include "instrument/sources/source_filter.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "common/system/path.h"
#include "common/text/glob.h"
#include "instrument/sources/project_root.h"

char *sources_root(const struct settings *settings, const char *real_source) {
  return settings->root ? path_real_or_copy(settings->root) : project_root_of(real_source);
}

/* The rest of the path if it lies below the folder, or else NULL. */
static const char *below(const char *path, const char *folder) {
  size_t length = strlen(folder);
  if (!length || strncmp(path, folder, length) != 0) return NULL;
  return folder[length - 1] == '/' ? path + length : path[length] == '/' ? path + length + 1 : NULL;
}

static const char *stored_path(const struct sources *sources, const char *real) {
  const char *rest = below(real, sources->root);
  return rest ? rest : real;
}

/* A glob may also be written for the path that the compiler used. */
static bool names_file(const char *globs, const struct token_file *file, const char *path, const char *real) {
  return glob_list_matches(globs, path, real) ||
         glob_list_matches(globs, *file->name == '/' ? path : file->name,
                           *file->name == '/' ? file->name : NULL);
}

static bool is_ours(const char *path) {
  return !strcmp(basename(path), "cucov.h") || !strcmp(basename(path), "cucov_gtest.cpp");
}

static bool is_wanted(const struct sources *sources, const struct settings *settings,
                      const struct token_file *file, const char *real, const char *toolkit) {
  const char *path = stored_path(sources, real);
  if (is_ours(real) || names_file(settings->exclude, file, path, real)) return false;
  if (names_file(settings->include, file, path, real)) return true;
  return !file->system && !below(real, toolkit) && !glob_is_dependency(path) &&
         (!*sources->root || below(real, sources->root));
}

/* Another unit may cover it, as when a library's users get its headers through -isystem. */
static void note_if_system(struct sources *sources, const struct settings *settings, struct token_file file,
                           const char *real, const char *toolkit) {
  if (!file.system || !below(real, sources->root)) return;
  file.system = false;
  if (is_wanted(sources, settings, &file, real, toolkit))
    LIST_ADD(&sources->system_files, must_strdup(stored_path(sources, real)));
}

/* Reports know only the stored path. */
static void note_if_excluded(struct sources *sources, const struct settings *settings,
                             const struct token_file *file, const char *real) {
  const char *path = stored_path(sources, real);
  if (!names_file(settings->exclude, file, path, real) ||
      glob_list_matches(must_text(&sources->exclude), path, real))
    return;
  buffer_add_text(&sources->exclude, ":");
  for (; *path; path++) buffer_add(&sources->exclude, strchr(":[*\\", *path) ? "?" : path, 1);
}

static void add_text(struct sources *sources, const char *path, struct buffer text, bool is_generated) {
  LIST_ADD(&sources->files,
           (struct source_file){must_strdup(path), text, hash_bytes(must_text(&text), text.size),
                                exclusions_read(buffer_text(&text), text.size), is_generated});
}

static bool add_file(struct sources *sources, const char *real, uint32_t *index) {
  const char *path = stored_path(sources, real);
  for (*index = 0; *index < sources->files.count; ++*index)
    if (!strcmp(sources->files.items[*index].path, path)) return true;
  struct buffer contents = {0};
  struct error ignored;
  bool readable = file_is_regular(real) && file_read(real, &contents, &ignored);
  if (readable)
    add_text(sources, path, contents, false);
  else
    buffer_free(&contents);
  return readable;
}

static uint64_t hash_of_file(const char *path) {
  SCOPED(buffer_free) struct buffer text = {0};
  struct error ignored;
  return file_read(path, &text, &ignored) ? hash_bytes(buffer_text(&text), text.size) : 0;
}

/* `covered` may be NULL. Folders outside the root are left out, so that builds in two places are alike. */
static void add_input(struct sources *sources, const struct token_file *file, const char *real,
                      const struct source_file *covered, const char *toolkit) {
  const char *path = below(real, sources->root);
  bool is_installed = file->system || below(real, toolkit) || below(real, "/usr");
  bool is_input = covered || (path ? !glob_is_dependency(path) : !is_installed && !glob_is_dependency(real));
  if (!is_input || strcmp(basename(file->name), basename(real)) != 0)
    LIST_ADD(&sources->other_names, notes_name_hash(file->name));
  if (!is_input) return;
  struct notes_file input = covered ? (struct notes_file){must_strdup(covered->path), covered->hash}
                            : path
                                ? (struct notes_file){must_strdup(path), hash_of_file(real)}
                                : (struct notes_file){must_printf(NOTES_ELSEWHERE "%s", basename(real)), 0};
  LIST_ADD(&sources->inputs, input);
}

static bool is_phantom(const struct sources *sources, const struct settings *settings,
                       const struct token_file *file) {
  return file->renames && sources->is_wanted[file->renames] && !file->system &&
         !file_is_regular(file->name) && !glob_list_matches(settings->exclude, file->name, NULL);
}

void sources_choose(const struct tokens *tokens, const struct settings *settings, const char *main_source,
                    const char *toolkit, struct sources *sources) {
  char *real_main = path_real_or_copy(main_source);
  char *real_toolkit = path_real_or_copy(toolkit);
  *sources = (struct sources){.root = sources_root(settings, real_main),
                              .is_wanted = must_calloc(tokens->files.count + 1, sizeof(bool)),
                              .is_scanned = must_calloc(tokens->files.count + 1, sizeof(bool)),
                              .index = must_calloc(tokens->files.count + 1, sizeof(uint32_t))};
  buffer_add_text(&sources->exclude, settings->exclude);
  sources->main_path = must_strdup(stored_path(sources, real_main));
  for (size_t i = 0; i < tokens->files.count; i++) {
    char *real = realpath(tokens->files.items[i].name, NULL);
    sources->is_wanted[i] = real &&
                            is_wanted(sources, settings, &tokens->files.items[i], real, real_toolkit) &&
                            add_file(sources, real, &sources->index[i]);
    sources->is_scanned[i] = sources->is_wanted[i] || is_phantom(sources, settings, &tokens->files.items[i]);
    if (real && !sources->is_wanted[i]) {
      note_if_system(sources, settings, tokens->files.items[i], real, real_toolkit);
      note_if_excluded(sources, settings, &tokens->files.items[i], real);
    }
    if (real && file_is_regular(real))
      add_input(sources, &tokens->files.items[i], real,
                sources->is_wanted[i] ? &sources->files.items[sources->index[i]] : NULL, real_toolkit);
    free(real);
  }
  free(real_main);
  free(real_toolkit);
}

void sources_add_generated(struct sources *sources, const struct settings *settings, uint32_t file,
                           const char *path, struct span text) {
  if (sources->is_wanted[file] || glob_list_matches(settings->exclude, path, NULL)) return;
  struct buffer copy = {0};
  buffer_add(&copy, text.bytes, text.size);
  sources->is_wanted[file] = sources->is_scanned[file] = true;
  sources->index[file] = (uint32_t)sources->files.count;
  add_text(sources, path, copy, true);
}

void sources_free(struct sources *sources) {
  for (size_t i = 0; i < sources->files.count; i++) {
    free(sources->files.items[i].path);
    buffer_free(&sources->files.items[i].text);
    free(sources->files.items[i].exclusions.lines.items);
  }
  free(sources->files.items);
  EACH(path, &sources->system_files) free(*path);
  free(sources->system_files.items);
  EACH(input, &sources->inputs) free((char *)input->path);
  free(sources->inputs.items);
  free(sources->other_names.items);
  free(sources->root);
  free(sources->main_path);
  buffer_free(&sources->exclude);
  free(sources->is_wanted);
  free(sources->is_scanned);
  free(sources->index);
  *sources = (struct sources){0};
}

/* A #line directive can point past the end of a file. */
bool sources_count(const struct sources *sources, const struct site *site) {
  if (!sources->is_wanted[site->file]) return false;
  const struct exclusions *exclusions = &sources->files.items[sources->index[site->file]].exclusions;
  if (site->line >= exclusions->lines.count) return false;
  return !(exclusions->lines.items[site->line] &
           (EXCLUDES_ALL | (site_is_of_decision(site) ? EXCLUDES_DECISIONS : 0)));
}
