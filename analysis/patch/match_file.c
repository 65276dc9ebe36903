#include "analysis/patch/match_file.h"

#include <string.h>
#include <unistd.h>

#include "analysis/source/locate.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "model/totals.h"

static bool text_fits(const char *text, size_t size, const struct patch_file *changed) {
  SCOPED(lines_free) struct lines lines = lines_split_like_diff(text, size);
  return patch_fits(changed, PATCH_NEW, &lines);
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
  SCOPED(buffer_free) struct buffer text = {0};
  struct error ignored;
  return place && file_is_regular(place) && !file_is_same(place, file->location) &&
         file_read(place, &text, &ignored) && text_fits(buffer_text(&text), text.size, changed);
}

/* Whether the name, taken from the current folder or the root, leads to a namesake that has the change. */
static bool means_namesake(const struct covered_file *file, const struct patch_file *changed) {
  const char *name = changed->path[PATCH_NEW];
  SCOPED_FREE char *below_root = locate_moved_along(name, file->path, file->location);
  return is_other_that_fits(name, file, changed) || is_other_that_fits(below_root, file, changed);
}

static bool exists_below_root(const char *name, const struct covered_file *file) {
  SCOPED_FREE char *place = locate_moved_along(name, file->path, file->location);
  return place && !access(place, F_OK);
}

/* The name may lack leading folders, or have more if it leads nowhere as it stands. */
static bool lies_in(const struct covered_file *file, const char *name) {
  for (const char *slash = file->path; (slash = strchr(slash, '/')); slash++) {
    SCOPED_FREE char *folder = must_strndup(file->path, (size_t)(slash - file->path));
    if (locate_path_ends_with(folder, name)) return true;
    if (*folder && locate_path_ends_with(name, folder) && !exists_below_root(name, file)) return true;
  }
  return false;
}

static const struct covered_file *file_in_folder(const struct coverage *coverage, const char *name) {
  EACH(file, &coverage->files)
    if (lies_in(file, name) && items_are_present(file->items)) return file;
  return NULL;
}

static bool is_named_in(const struct patch *patch, const struct coverage *coverage,
                        const struct covered_file *file) {
  EACH(changed, &patch->files) {
    const char *name = changed->path[PATCH_NEW];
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
  EACH(file, &coverage->files) {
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
