#include "analysis/patched_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/locate.h"
#include "analysis/totals.h"
#include "common/file.h"

static bool text_fits(const char *text, size_t size, const struct patch_file *changed) {
  struct source source = source_split(text, size);
  bool fits = patch_fits(changed, PATCH_NEW, &source);
  source_free(&source);
  return fits;
}

bool patched_file_fits(const struct covered_file *file, const struct patch_file *changed) {
  return file->text && text_fits(file->text, file->text_size, changed);
}

static const char *last_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

static bool ends_with(const char *text, const char *end) {
  return strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

/* Folders may be missing from the name's start, or a prefix may stand there, with or without a slash. */
static bool ends_alike(const char *name, const char *path) {
  return ends_with(name, path) || (ends_with(path, name) && !strcmp(last_name(path), last_name(name)));
}

static bool is_other_that_fits(const char *place, const struct covered_file *file,
                               const struct patch_file *changed) {
  struct stat status;
  struct buffer text = {0};
  struct error ignored;
  bool fits = place && !stat(place, &status) && S_ISREG(status.st_mode) &&
              !file_is_same(place, file->location) && file_read(place, &text, &ignored) &&
              text_fits(buffer_text(&text), text.size, changed);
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

static const struct covered_file *file_in_folder(const struct coverage *coverage, const char *name) {
  char *folder = must_printf("/%s/", last_name(name));
  const struct covered_file *found = NULL;
  for (size_t i = 0; i < coverage->files.count && !found; i++) {
    const struct covered_file *file = &coverage->files.items[i];
    bool is_inside = strstr(file->path, folder) || strstr(file->path, folder + 1) == file->path;
    if (is_inside && items_are_present(file->items)) found = file;
  }
  free(folder);
  return found;
}

struct patched_file patched_file_find(const struct coverage *coverage, const struct patch_file *changed) {
  const char *name = changed->path[PATCH_NEW];
  if (changed->submodule) return (struct patched_file){.suspect = file_in_folder(coverage, name)};
  const struct covered_file *fitting = locate_patched(coverage, name), *suspect = NULL;
  if (fitting) return (struct patched_file){.file = fitting};
  size_t fitting_count = 0;
  bool is_ambiguous = false;
  for (size_t i = 0; i < coverage->files.count; i++) {
    const struct covered_file *file = &coverage->files.items[i];
    bool is_likely = ends_alike(name, file->path);
    if (!is_likely && strcmp(last_name(name), last_name(file->path))) continue;
    bool fits = changed->lines.count && patched_file_fits(file, changed),
         is_namesake = means_namesake(file, changed);
    if (fits) fitting = file, fitting_count++;
    is_ambiguous |= fits && (is_namesake || !is_likely);
    if ((fits || (!is_namesake && !suspect)) && items_are_present(file->items)) suspect = file;
  }
  if (fitting_count == 1 && !is_ambiguous) return (struct patched_file){.file = fitting};
  return (struct patched_file){.suspect = suspect};
}
