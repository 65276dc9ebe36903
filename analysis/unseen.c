#include "analysis/unseen.h"

#include <string.h>
#include <sys/stat.h>

#include "analysis/source/embedded.h"
#include "analysis/source/python.h"
#include "common/map.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "common/text/exclusions.h"
#include "common/text/name_list.h"
#include "model/totals.h"

/* Where macros hide the side, a header or a CUDA source may have either. */
static bool may_be_on_side(const struct body *body, const char *path, struct span text, int side) {
  if (side != SIDE_DEVICE) return side == SIDE_EITHER || !body->is_device_only;
  const char *extension = strrchr(path, '.');
  bool is_host_source = extension[1] == 'c' && extension[2] != 'u';
  return !is_host_source || span_holds(text, "__device__") || span_holds(text, "__global__");
}

static bool is_excluded(const struct exclusions *exclusions, uint32_t line) {
  return line < exclusions->lines.count && exclusions->lines.items[line] & EXCLUDES_ALL;
}

static struct span span_of(const struct buffer *text) {
  return (struct span){must_text(text), text->size};
}

/* Of a Python file only the kernels count. */
static body_list bodies_in(const char *path, struct span text, size_t most) {
  return project_is_python(path) ? python_find_kernels(text.bytes, text.size)
                                 : bodies_find(text.bytes, text.size, most);
}

/* ---- Whole files ---- */

static bool has_counting_body(const char *path, struct span text, int side) {
  bool has_markers = span_holds(text, "_EXCL_");
  SCOPED_FREE body_list bodies = bodies_in(path, text, has_markers || side == SIDE_HOST ? SIZE_MAX : 1);
  SCOPED_FREE struct exclusions exclusions = exclusions_read(text.bytes, has_markers ? text.size : 0);
  EACH(body, &bodies)
    if (!is_excluded(&exclusions, body->line) && may_be_on_side(body, path, text, side)) return true;
  return false;
}

/* Most sources show a function early, and a project may have many that are large. */
static bool has_code(const struct project_file *file, int side) {
  enum { FIRST_LOOK_BYTES = 8192 };
  SCOPED(buffer_free) struct buffer text = {0};
  struct error ignored;
  struct stat status;
  if (lstat(file->location, &status) || !S_ISREG(status.st_mode) ||
      !file_read(file->location, &text, &ignored))
    return false;
  bool is_long = text.size > FIRST_LOOK_BYTES && !project_is_python(file->path);
  const char *cut = is_long ? memrchr(text.data, ';', FIRST_LOOK_BYTES) : NULL;
  return (cut && has_counting_body(file->path, span_between(text.data, cut + 1), side)) ||
         has_counting_body(file->path, span_of(&text), side);
}

void unseen_find_files(struct coverage *coverage, const struct scope *scope, size_t shown) {
  SCOPED(project_free) struct project project = project_locate(coverage);
  project_find_unheld(&project, coverage);
  EACH(file, &project.unheld)
    if (scope_has(scope, file->path, file->location) &&
        ((coverage->unseen_files.count > shown && !project_is_python(file->path)) ||
         has_code(file, scope->side)))
      LIST_ADD(&coverage->unseen_files, allocations_keep_text(&coverage->owned, file->path));
}

/* ---- Changes ---- */

/* A file's text before and after a patch. */
struct versions {
  struct buffer text[2];
  char *location; /* NULL if it is not on the disk */
};

static void versions_free(struct versions *versions) {
  buffer_free(&versions->text[PATCH_OLD]);
  buffer_free(&versions->text[PATCH_NEW]);
  free(versions->location);
}

static void add_line(struct buffer *text, struct span line) {
  buffer_add(text, line.bytes, line.size);
  buffer_add_text(text, "\n");
}

/* `known` is the text of that side. Where it ends too soon, the patch's own lines follow. */
static void make_versions(const struct patch_file *changed, enum patch_side side, const struct lines *known,
                          struct versions *versions) {
  uint32_t next = 1;
  for (size_t i = 0; i <= changed->lines.count; i++) {
    const struct patch_line *line = i < changed->lines.count ? &changed->lines.items[i] : NULL;
    for (; next <= known->count && (!line || next < line->number[side]); next++)
      for (enum patch_side each = PATCH_OLD; each <= PATCH_NEW; each++)
        add_line(&versions->text[each], lines_at(known, next));
    for (enum patch_side each = PATCH_OLD; line && each <= PATCH_NEW; each++)
      if (patch_line_is_on(line, each)) add_line(&versions->text[each], line->text);
    next += line && patch_line_is_on(line, side);
  }
}

static bool try_folder(const char *folder, const char *name, const struct patch_file *changed,
                       struct versions *versions) {
  SCOPED_FREE char *place = must_printf("%s%s", *name == '/' ? "" : folder, name);
  SCOPED(buffer_free) struct buffer text = {0};
  struct error ignored;
  if (!file_is_regular(place) || !file_read(place, &text, &ignored)) return false;
  SCOPED(lines_free) struct lines lines = lines_split_like_diff(buffer_text(&text), text.size);
  enum patch_side side = patch_fits(changed, PATCH_NEW, &lines) ? PATCH_NEW : PATCH_OLD;
  if (side == PATCH_OLD && (!changed->path[PATCH_OLD] || !patch_fits(changed, PATCH_OLD, &lines)))
    return false;
  versions->location = realpath(place, NULL);
  make_versions(changed, side, &lines, versions);
  return true;
}

/* A patch's paths start at a root, the current folder or one above either. */
static bool try_upwards(const char *start, const struct patch_file *changed, struct versions *versions) {
  SCOPED_FREE char *folder = must_printf("%s/", start);
  for (char *slash; (slash = strrchr(folder, '/')); *slash = 0) {
    slash[1] = 0;
    if (try_folder(folder, changed->path[PATCH_NEW], changed, versions)) return true;
  }
  return false;
}

/* What lies below cannot change what a line is part of. */
static bool shows_all_above(const struct patch_file *changed) {
  uint32_t next = 1;
  EACH(line, &changed->lines)
    if (patch_line_is_on(line, PATCH_NEW) ? line->number[PATCH_NEW] != next++
                                          : line->number[PATCH_NEW] > next)
      return false;
  return true;
}

static bool find_versions(const struct project *project, const struct patch_file *changed,
                          struct versions *versions) {
  EACH(root, &project->roots)
    if (try_folder(*root, changed->path[PATCH_NEW], changed, versions)) return true;
  SCOPED_FREE char *here = realpath(".", NULL);
  if (here && try_upwards(here, changed, versions)) return true;
  EACH(root, &project->roots)
    if (try_upwards(*root, changed, versions)) return true;
  if (!shows_all_above(changed)) return false;
  make_versions(changed, PATCH_NEW, &(struct lines){0}, versions);
  return true;
}

/* If the patch touches none of its lines, it brought it to life from outside, as by ending a comment. */
static bool change_is_excluded(const struct body *body, const struct patch_file *changed,
                               const struct exclusions *exclusions) {
  bool is_touched = false;
  EACH(line, &changed->lines) {
    uint32_t number = line->number[PATCH_NEW];
    if (line->mark == ' ' || number < body->line || number > body->last_line) continue;
    if (!is_excluded(exclusions, number)) return false;
    is_touched = true;
  }
  return is_touched || is_excluded(exclusions, body->line);
}

static bool is_held(const struct body *body, const struct covered_file *file) {
  FOR_ITEMS(item, file->items)
    if (item->line >= body->line && item->line <= body->last_line) return true;
  return false;
}

/* Appends the first lines of the bodies that the old text did not have, wherever they stand. */
static void list_changed_bodies(const struct versions *versions, const struct patch_file *changed, int side,
                                const struct covered_file *held, struct name_list *lines) {
  struct span old = span_of(&versions->text[PATCH_OLD]), new = span_of(&versions->text[PATCH_NEW]);
  SCOPED_FREE body_list before = bodies_in(changed->path[PATCH_NEW], old, SIZE_MAX),
                        after = bodies_in(changed->path[PATCH_NEW], new, SIZE_MAX);
  SCOPED_FREE struct exclusions exclusions = exclusions_read(new.bytes, new.size);
  SCOPED(map_free) struct map unpaired = {0}; /* a hash -> how many had it, plus 1 */
  EACH(body, &before) {
    int64_t count = map_get(&unpaired, body->hash);
    must(map_set(&unpaired, body->hash, count ? count + 1 : 2));
  }
  EACH(body, &after) {
    int64_t count = map_get(&unpaired, body->hash);
    if (count > 1)
      map_set(&unpaired, body->hash, count - 1);
    else if (may_be_on_side(body, changed->path[PATCH_NEW], new, side) && !(held && is_held(body, held)) &&
             !change_is_excluded(body, changed, &exclusions))
      name_list_add(lines, "%u", body->line);
  }
}

static const char *path_below_root(const struct project *project, const char *location,
                                   const char *otherwise) {
  EACH(root, &project->roots)
    if (location && !strncmp(location, *root, strlen(*root))) return location + strlen(*root);
  return otherwise;
}

/* As in `tl.load`, but not in `torch.cuda.synchronize` or `ctl.run`. */
static bool uses_compiler(struct span rest) {
  for (struct span token, previous = {"", 0}; (token = take_token(&rest)).size; previous = token)
    if (token_is_one_of(token, (const char *[]){"triton", "numba", NULL}) ||
        (token_is_one_of(token, (const char *[]){"tl", "cuda", NULL}) && !span_is(previous, ".") &&
         span_starts_with(rest, ".")))
      return true;
  return false;
}

/* Without its text, a Python file is taken to have none, unless the patch or the run tells of kernels. */
static bool shows_kernels(const struct coverage *coverage, const struct patch_file *changed) {
  EACH(line, &changed->lines)
    if (uses_compiler(line->text)) return true;
  EACH(file, &coverage->files)
    if (project_is_python(file->path)) return true;
  return false;
}

char *unseen_judge_change(const struct coverage *coverage, const struct project *project,
                          const struct scope *scope, const struct patch_file *changed) {
  const char *name = changed->path[PATCH_NEW];
  if (!(changed->lines.count || changed->binary) ||
      !project_wants(coverage, &(struct project_file){name, NULL}) || scope_excludes(scope, name, NULL))
    return NULL;
  SCOPED(versions_free) struct versions versions = {0};
  bool is_known = !changed->binary && find_versions(project, changed, &versions);
  struct project_file file = {path_below_root(project, versions.location, name), versions.location};
  if (!project_wants(coverage, &file) || !scope_has(scope, file.path, file.location)) return NULL;
  if (!is_known && project_is_python(name) && !shows_kernels(coverage, changed)) return NULL;
  if (!is_known)
    return must_printf(
        "the patch changes %s, of which the run holds no code, and %s", name,
        changed->binary ? "does not show its lines; make it with \"git diff --text\""
                        : "whose text is not here to show if a function changes; run this in the checkout");
  struct name_list lines = {0};
  list_changed_bodies(&versions, changed, scope->side, NULL, &lines);
  if (!lines.count) return NULL;
  return must_printf(
      "the patch changes %s, of which the run holds no code, in the function%s at line%s %s; test it %s, or "
      "--exclude it",
      name, lines.count > 1 ? "s" : "", lines.count > 1 ? "s" : "", name_list_end(&lines),
      project_is_python(name) ? "under \"cucov run\"" : "in a program that cucov builds");
}

static void blank_literals(struct buffer *text) {
  SCOPED(blanked_text_free)
  struct blanked_text blanked = outline_blank(must_text(text), text->size, BLANK_COMMENTS_AND_LITERALS);
  for (size_t i = 0; i < text->size; i++) text->data[i] = blanked.copy[i] == '"' ? ' ' : blanked.copy[i];
}

char *unseen_judge_rest(const struct covered_file *file, const struct scope *scope,
                        const struct patch_file *changed) {
  bool is_python = project_is_python(file->path);
  struct embedded_count functions = is_python ? (struct embedded_count){0} : embedded_count(file);
  if (!file->text || !(is_python || (functions.inside && !functions.outside))) return NULL;
  SCOPED(versions_free) struct versions versions = {0};
  SCOPED(lines_free) struct lines known = lines_split_like_diff(file->text, file->text_size);
  make_versions(changed, PATCH_NEW, &known, &versions);
  for (enum patch_side side = PATCH_OLD; !is_python && side <= PATCH_NEW; side++)
    blank_literals(&versions.text[side]);
  struct name_list lines = {0};
  list_changed_bodies(&versions, changed, scope->side, is_python ? file : NULL, &lines);
  if (!lines.count) return NULL;
  return must_printf(
      "the patch changes %s, at line%s %s of %s",
      is_python ? "kernels that no test compiled with probes" : "host code that was built without probes",
      lines.count > 1 ? "s" : "", name_list_end(&lines), file->path);
}
