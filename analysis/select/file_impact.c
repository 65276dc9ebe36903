#include "analysis/select/file_impact.h"

#include <string.h>

#include "analysis/patch/apply.h"
#include "analysis/source/outline.h"
#include "analysis/uses/inert_files.h"
#include "analysis/uses/scripts.h"
#include "common/hash.h"
#include "common/scoped.h"
#include "common/system/file.h"

static void explain(struct file_impact *impact, const char *path, uint32_t line, const char *reason,
                    const char *result) {
  LIST_ADD(&impact->selection->reasons, line ? must_printf("%s:%u: %s, so %s", path, line, reason, result)
                                             : must_printf("%s: %s, so %s", path, reason, result));
}

void file_impact_all(struct file_impact *impact, const char *path, uint32_t line, const char *reason) {
  impact->all = true;
  explain(impact, path, line, reason, "all tests are chosen");
}

static bool reach(struct file_impact *impact, enum reach kind, struct notes_file file, uint32_t line,
                  const char *reason) {
  static const char *const results[] = {
      [REACH_HOLDERS] = "the tests of the programs that hold it are chosen",
      [REACH_COPIES] = "the tests that hold an untracked file of its name are chosen",
      [REACH_OUTSIDERS] = "the tests that include a file of its name are chosen",
      [REACH_NAMESAKES] = "the tests that include a file of its name are chosen",
      [REACH_LAYOUT] = "the tests that hold it and can tell its layout, as by __LINE__, are chosen",
      [REACH_READERS] = "the tests that open files, start programs or are scripts are chosen",
      [REACH_PARENTS] = "the tests that start programs or are scripts are chosen",
      [REACH_UNWATCHED] = "the tests that compile code or give a child its own environment are chosen",
      [REACH_GENERATED] = "the tests that hold a file that git does not track are chosen",
      [REACH_OBJECTS] = "the tests that hold an object without probes are chosen"};
  bool is_reached = holders_mark(&impact->holders, kind, file);
  uint64_t key = hash_more_text(kind, file.path);
  if (is_reached && !map_get(&impact->explained, key))
    explain(impact, file.path, line, reason, results[kind]);
  must(map_set(&impact->explained, key, is_reached));
  return is_reached;
}

static const char installs[] = "it may be installed, or hide a system header";
static const char generates[] = "the build may generate sources from it";

/* A file can matter to a test that does not hold it: the test or the build may read it, or run a program that
 * holds it and records nothing. */
static void reach_users(struct file_impact *impact, struct notes_file file) {
  reach(impact, REACH_GENERATED, file, 0, generates);
  reach(impact, REACH_READERS, file, 0, "it may be used unrecorded");
}

void file_impact_holders(struct file_impact *impact, const struct covered_file *file, uint32_t line,
                         const char *reason) {
  struct notes_file input = {file->path, file->hash};
  if (!reach(impact, REACH_HOLDERS, input, line, reason) &&
      (project_is_unit(file->path) || !holders_mark(&impact->holders, REACH_UNRUN, input)))
    return file_impact_all(impact, file->path, line, reason);
  reach(impact, REACH_OUTSIDERS, input, 0, installs);
  reach_users(impact, input);
}

/* What is in no test's program may still run in the build, and write sources for one. */
static void reach_products(struct file_impact *impact, struct notes_file file, bool is_held) {
  reach(impact, REACH_UNWATCHED, file, 0, "it may run without probes");
  reach(impact, REACH_COPIES, file, 0, "the build may copy it");
  if (!is_held || plain_sources_use_apart(&impact->plain, file.path) ||
      holders_mark(&impact->holders, REACH_UNRUN, file) || holders_mention(&impact->holders, file.path))
    reach_users(impact, file);
  if (impact->compiles && project_is_source(file.path))
    reach(impact, REACH_READERS, file, 0, impact->compiles);
  if (impact->holders.tracked.count) reach(impact, REACH_GENERATED, file, 0, generates);
  if (impact->clears_environment) reach(impact, REACH_PARENTS, file, 0, impact->clears_environment);
  if (impact->plain.has_unrecorded_program)
    reach(impact, REACH_PARENTS, file, 0, "a program that never recorded may link it");
  if (!is_held && project_is_source(file.path)) reach(impact, REACH_OBJECTS, file, 0, generates);
}

void file_impact_products(struct file_impact *impact, const struct covered_file *file) {
  if (!impact->holders.is_known && impact->compiles && project_is_source(file->path))
    file_impact_all(impact, file->path, 0, impact->compiles);
  if (!impact->holders.is_known) return;
  const struct notes_file *input = holders_input(&impact->holders, file->path);
  reach_products(impact, (struct notes_file){file->path, file->hash},
                 input && holders_hold(&impact->holders, input->path));
}

void file_impact_layout(struct file_impact *impact, struct notes_file file) {
  reach(impact, REACH_LAYOUT, file, 0, "comments or layout change");
  reach(impact, REACH_UNWATCHED, file, 0, "it may run without probes");
  reach_users(impact, file);
}

/* A patch of a link changes where it leads. */
static bool read_from_tree(const struct file_impact *impact, const char *path, struct buffer *text) {
  SCOPED_FREE char *place = project_place(&impact->holders.project, path);
  struct stat status;
  struct error ignored;
  return place && !lstat(place, &status) && S_ISREG(status.st_mode) && file_read(place, text, &ignored) &&
         must_text(text);
}

static bool is_edited_in_place(const struct patch_file *changed) {
  return changed->path[PATCH_OLD] && changed->path[PATCH_NEW] && !changed->renamed && !changed->binary &&
         !changed->submodule;
}

bool file_impact_is_layout(struct file_impact *impact, const struct patch_file *changed,
                           const struct covered_file *file) {
  const char *name = changed->path[PATCH_NEW];
  if (!is_edited_in_place(changed) || !changed->lines.count || !project_is_source(name)) return false;
  if (!impact->holders.is_known || holders_mention(&impact->holders, name)) return false;
  const struct notes_file *input = holders_input(&impact->holders, file ? file->path : name);
  struct notes_file known = input ? *input : (struct notes_file){name, 0};
  SCOPED_FREE char *doubt = plain_sources_doubt_path(&impact->plain, known.path);
  if (doubt) return false;
  SCOPED(buffer_free) struct buffer found = {0};
  if (file ? !file->text : !read_from_tree(impact, name, &found)) return false;
  struct span text =
      file ? (struct span){file->text, file->text_size} : (struct span){must_text(&found), found.size};
  bool fitted = false;
  for (enum patch_side side = PATCH_OLD; side <= PATCH_NEW; side++) {
    SCOPED(buffer_free) struct buffer other = {0};
    if (!patch_apply(changed, side, text, &other)) continue;
    if (outline_meaning(text) != outline_meaning((struct span){must_text(&other), other.size})) return false;
    fitted = true;
  }
  if (!fitted) return false;
  explain(impact, name, 0, "only comments and layout change", "its code chooses no test");
  file_impact_layout(impact, known);
  return true;
}

/* The run keeps no text of a file without probes, but the tree has one side of the patch. `input` may be
 * NULL. */
static bool fits_tree(const struct file_impact *impact, const struct patch_file *changed,
                      const struct notes_file *input) {
  SCOPED(buffer_free) struct buffer text = {0};
  if (!read_from_tree(impact, changed->path[PATCH_NEW], &text)) return false;
  for (enum patch_side side = PATCH_OLD; side <= PATCH_NEW; side++) {
    SCOPED(buffer_free) struct buffer other = {0};
    if (patch_apply(changed, side, (struct span){must_text(&text), text.size}, &other) &&
        (!input || input->hash == hash_bytes(must_text(&text), text.size) ||
         input->hash == hash_bytes(must_text(&other), other.size)))
      return !input || !holders_have_other_version(&impact->holders, input);
  }
  return false;
}

static void reach_by_path(struct file_impact *impact, const struct patch_file *changed, const char *name,
                          const char *reason) {
  const struct holders *holders = &impact->holders;
  const struct notes_file *input = holders_input(holders, name);
  struct notes_file file = input ? *input : (struct notes_file){name, 0};
  bool is_held = input && holders_hold(holders, input->path), is_in_place = is_edited_in_place(changed);
  bool is_inert = !input && (is_document(name) || is_inert_workflow_change(name, changed));
  if (!input && !is_inert && !project_is_source(name)) return file_impact_all(impact, name, 0, reason);
  if ((!is_held || !is_in_place) && holders_mention(holders, name))
    return file_impact_all(impact, name, 0, "a source names it, and may read it");
  if (is_in_place && !fits_tree(impact, changed, input))
    return file_impact_all(impact, name, 0, "the patch is not against the run's version of it");
  SCOPED_FREE char *doubt = is_inert ? NULL : plain_sources_doubt_path(&impact->plain, file.path);
  if (doubt) return file_impact_all(impact, name, 0, doubt);
  /* A glob or a new definition can bring it into a program, and a build may try it to set its flags. */
  if (!is_held && project_is_unit(name))
    return file_impact_all(impact, name, 0, "no test's program holds it, but the build may use it");
  size_t reasons = impact->selection->reasons.count;
  if (input) reach(impact, REACH_HOLDERS, file, 0, reason);
  if (!is_inert && !is_in_place) reach(impact, REACH_NAMESAKES, file, 0, "the file comes, goes or moves");
  if (!is_inert) reach(impact, REACH_OUTSIDERS, file, 0, installs);
  reach_users(impact, file);
  reach_products(impact, file, is_held);
  if (reasons == impact->selection->reasons.count)
    explain(impact, name, 0, is_inert ? "it is no part of the build" : "no test's program holds it",
            "it chooses no test");
}

void file_impact_whole(struct file_impact *impact, const struct patch_file *changed, const char *reason) {
  char *const *paths = changed->path;
  const char *name = paths[PATCH_NEW] ? paths[PATCH_NEW] : paths[PATCH_OLD];
  if (!name || !impact->holders.is_known || changed->submodule)
    return file_impact_all(impact, name ? name : "/dev/null", 0, reason);
  reach_by_path(impact, changed, name, reason);
  if (paths[PATCH_OLD] && strcmp(paths[PATCH_OLD], name) != 0 && !is_edited_in_place(changed))
    reach_by_path(impact, changed, paths[PATCH_OLD], reason);
}

struct file_impact file_impact_start(const struct coverage *coverage, const struct activity *activity,
                                     struct selection *selection) {
  struct file_impact impact = {selection, .holders = holders_find(coverage, activity)};
  impact.plain = plain_sources_find(coverage, &impact.holders);
  SCOPED_FREE char *script = scripts_find_cleared_environment(&impact.holders.project);
  if (script)
    impact.clears_environment = must_printf("%s may start a program that then records nothing", script);
  SCOPED_FREE char *compiler = scripts_find_compiler(&impact.holders.project);
  if (compiler) impact.compiles = must_printf("%s may compile it as it runs", compiler);
  return impact;
}

void file_impact_free(struct file_impact *impact) {
  free(impact->clears_environment);
  free(impact->compiles);
  plain_sources_free(&impact->plain);
  holders_free(&impact->holders);
  map_free(&impact->explained);
}
