#include "analysis/patch/match_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/source/locate.h"
#include "common/file.h"
#include "model/totals.h"

static bool text_fits(const char *text, size_t size, const struct patch_file *changed) {
  struct lines source = lines_split(text, size);
  bool fits = patch_fits(changed, PATCH_NEW, &source);
  lines_free(&source);
  return fits;
}

bool match_file_text(const struct covered_file *file, const struct patch_file *changed) {
  return file->text && text_fits(file->text, file->text_size, changed);
}

static bool ends_with(const char *text, const char *end) {
  return strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

/* Folders may be missing from the name's start, or a prefix may stand there, with or without a slash. */
static bool ends_alike(const char *name, const char *path) {
  return ends_with(name, path) || (ends_with(path, name) && !strcmp(basename(path), basename(name)));
}

static bool is_other_that_fits(const char *place, const struct covered_file *file,
                               const struct patch_file *changed) {
  struct buffer text = {0};
  struct error ignored;
  bool fits = place && file_is_regular(place) && !file_is_same(place, file->location) &&
              file_read(place, &text, &ignored) && text_fits(buffer_text(&text), text.size, changed);
  buffer_free(&text);
  return fits;
}

/* Whether the name, taken from the current folder or the root, leads to a namesake that has the change. */
static bool means_namesake(const struct covered_file *file, const struct patch_file *changed) {
  const char *name = changed->path[PATCH_NEW];
  char *below_root = locate_moved_along(name, file->path, file->location);
  bool found = is_other_that_fits(name, file, changed) || is_other_that_fits(below_root, file, changed);
  free(below_root);
  return found;
}

static bool exists_below_root(const char *name, const struct covered_file *file) {
  char *place = locate_moved_along(name, file->path, file->location);
  bool exists = place && !access(place, F_OK);
  free(place);
  return exists;
}

/* The name may lack leading folders, or have more if it leads nowhere as it stands. */
static bool lies_in(const struct covered_file *file, const char *name) {
  bool is_inside = false;
  for (const char *slash = file->path; !is_inside && (slash = strchr(slash, '/')); slash++) {
    char *folder = must_strndup(file->path, (size_t)(slash - file->path));
    is_inside = locate_path_ends_with(folder, name) ||
                (*folder && locate_path_ends_with(name, folder) && !exists_below_root(name, file));
    free(folder);
  }
  return is_inside;
}

static const struct covered_file *file_in_folder(const struct coverage *coverage, const char *name) {
  for (size_t i = 0; i < coverage->files.count; i++) {
    const struct covered_file *file = &coverage->files.items[i];
    if (lies_in(file, name) && items_are_present(file->items)) return file;
  }
  return NULL;
}

static bool is_named_in(const struct patch *patch, const struct coverage *coverage,
                        const struct covered_file *file) {
  for (size_t i = 0; i < patch->files.count; i++) {
    const char *name = patch->files.items[i].path[PATCH_NEW];
    if (name && !strcmp(basename(name), basename(file->path)) && locate_patched(coverage, name) == file)
      return true;
  }
  return false;
}

struct file_match match_file(const struct coverage *coverage, const struct patch *patch,
                             const struct patch_file *changed) {
  const char *name = changed->path[PATCH_NEW];
  if (changed->submodule) return (struct file_match){.suspect = file_in_folder(coverage, name)};
  const struct covered_file *fitting = locate_patched(coverage, name), *suspect = NULL;
  if (fitting) return (struct file_match){.file = fitting};
  size_t fitting_count = 0;
  bool is_ambiguous = false;
  for (size_t i = 0; i < coverage->files.count; i++) {
    const struct covered_file *file = &coverage->files.items[i];
    bool is_likely = ends_alike(name, file->path);
    if (!is_likely && strcmp(basename(name), basename(file->path))) continue;
    if (is_named_in(patch, coverage, file)) continue;
    bool fits = changed->lines.count && match_file_text(file, changed),
         is_namesake = means_namesake(file, changed);
    if (fits) fitting = file, fitting_count++;
    is_ambiguous |= fits && (is_namesake || !is_likely);
    if ((fits || (!is_namesake && !suspect)) && items_are_present(file->items)) suspect = file;
  }
  if (fitting_count == 1 && !is_ambiguous) return (struct file_match){.file = fitting};
  return (struct file_match){.suspect = suspect};
}
