#include "analysis/uses/holders.h"

#include <string.h>

#include "analysis/source/locate.h"
#include "analysis/source/outline.h"
#include "analysis/uses/traits.h"
#include "common/hash.h"
#include "common/scoped.h"
#include "common/system/file.h"

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `input`
#define EACH_INPUT(input, unit) \
  for (const struct notes_file *input = (unit)->inputs; input < (unit)->inputs + (unit)->input_count; input++)
// NOLINTEND(bugprone-macro-parentheses)

static bool has(const struct map *set, const char *text) {
  return map_get(set, hash_text(text));
}

/* True the first time. */
static bool add(struct map *set, const char *text) {
  return !has(set, text) && must(map_set(set, hash_text(text), true));
}

static bool starts_with_one_of(const char *text, const char *const *starts) {
  while (*starts && strncmp(text, *starts, strlen(*starts)) != 0) starts++;
  return *starts;
}

/* ---- Objects ---- */

/* What a source and its object's symbol share. nvcc makes tmpxft_0000a1_00000000-6_a.cudafe1.cpp of a.cu. */
static uint64_t stem_of(const char *path) {
  const char *name = basename(path), *dash = strchr(name, '-');
  if (!strncmp(name, "tmpxft_", strlen("tmpxft_")) && dash && strchr(dash, '_')) name = strchr(dash, '_') + 1;
  return hash_bytes(name, strcspn(name, "."));
}

static bool is_known_object(const char *name) {
  static const char *const starts[] = {"crt",   "Scrt1", "abi-note", "init.c",    "elf-init", "static-reloc",
                                       "gtest", "gmock", "catch_",   "link.stub", "cucov",    NULL};
  return starts_with_one_of(name, starts);
}

static void read_program(struct holders *holders, size_t index) {
  const struct program *program = &holders->activity->programs.list.items[index];
  SCOPED(map_free) struct map unmatched = {0}; /* stem -> how many units, + 1 */
  size_t units = 0;
  bool is_forked = false;
  EACH(part, &program->parts) {
    is_forked |= **part == PART_FORKED;
    holders->is_alone[index] |= **part == PART_ALONE;
    if (**part == PART_GUEST) holders->traits[index] |= TRAIT_READS_FILES;
    holders->lists_objects &= **part != PART_STRIPPED;
    if (**part != PART_HOST_UNIT && **part != PART_DEVICE_UNIT) continue;
    add(&holders->sources[index], *part + 1);
    add(&holders->held_sources, *part + 1);
    if (**part == PART_DEVICE_UNIT) continue;
    int64_t count = map_get(&unmatched, stem_of(*part + 1));
    must(map_set(&unmatched, stem_of(*part + 1), count ? count + 1 : 2));
    units++;
  }
  EACH(part, &program->parts) {
    if (**part != PART_OBJECT) continue;
    const char *name = *part + 1;
    int64_t count = map_get(&unmatched, stem_of(name));
    if (count > 1) {
      must(map_set(&unmatched, stem_of(name), count - 1));
      units--;
      continue;
    }
    must(map_set(&holders->plain_objects, stem_of(name), true));
    holders->has_strange_object[index] |= project_is_unit(name) && !is_known_object(name);
    holders->lists_objects &= !strstr(name, "unity"); /* it includes other sources */
  }
  /* Link-time optimisation drops the names. */
  holders->lists_objects &= is_forked || (!units && unmatched.count);
}

/* ---- Inputs ---- */

static bool is_name_byte(char c) {
  return is_word_byte(c) || c == '.' || c == '-' || c == '+';
}

static void add_mentions_in_line(struct holders *holders, struct span line) {
  struct span rest = line;
  if (span_is(take_token(&rest), "#") && span_starts_with(take_token(&rest), "include")) return;
  for (const char *end = line.bytes; end < span_end(line); end++) {
    if (!*end || !strchr("\">\\", *end)) continue;
    const char *start = end;
    while (start > line.bytes && is_name_byte(start[-1])) start--;
    must(map_set(&holders->mentioned, hash_bytes(start, (size_t)(end - start)), true));
  }
}

static void read_input(struct holders *holders, const char *path) {
  SCOPED_FREE char *place = project_place(&holders->project, path);
  SCOPED(buffer_free) struct buffer text = {0};
  struct error ignored;
  if (!place || !file_read(place, &text, &ignored)) return;
  SCOPED(blanked_text_free)
  struct blanked_text code = outline_blank(must_text(&text), text.size, BLANK_COMMENTS);
  unsigned traits = 0;
  for (uint32_t i = 0; i < code.code.count; i++) {
    add_mentions_in_line(holders, code.code.items[i]);
    traits |= traits_of_line(code.code.items[i]);
  }
  must(map_set(&holders->input_traits, hash_text(path), traits_are_ignored(path) ? 0 : traits));
}

static void add_traits(struct holders *holders, const struct notes *unit) {
  unsigned traits = 0;
  EACH_INPUT(input, unit) traits |= (unsigned)map_get(&holders->input_traits, hash_text(input->path));
  for (size_t i = 0; traits && i < holders->activity->programs.list.count; i++)
    if (has(&holders->sources[i], unit->source)) holders->traits[i] |= traits;
}

static void read_tracked(struct holders *holders) {
  SCOPED(buffer_free) struct buffer paths = {0};
  project_list_tracked(&holders->project, &paths);
  for (size_t at = 0; at < paths.size; at += strlen(paths.data + at) + 1) {
    add(&holders->tracked, paths.data + at);
    add(&holders->tracked_names, basename(paths.data + at));
  }
}

struct holders holders_find(const struct coverage *coverage, const struct activity *activity) {
  const struct programs *programs = &activity->programs;
  struct holders holders = {activity, project_locate(coverage),
                            .is_known = programs->list.count && programs->units.count};
  EACH(unit, &programs->units) holders.is_known &= unit->input_count != 0;
  if (!holders.is_known) return holders;
  holders.lists_objects = true;
  holders.sources = must_calloc(programs->list.count, sizeof *holders.sources);
  holders.has_strange_object = must_calloc(programs->list.count, sizeof(bool));
  holders.traits = must_calloc(programs->list.count, sizeof *holders.traits);
  holders.is_alone = must_calloc(programs->list.count, sizeof(bool));
  holders.is_marked = must_calloc(programs->list.count, sizeof(bool));
  for (size_t i = 0; i < programs->list.count; i++) read_program(&holders, i);
  EACH(unit, &programs->units) {
    holders.lists_objects &= unit->is_of_whole_build;
    if (!has(&holders.held_sources, unit->source)) continue;
    EACH_INPUT(input, unit)
    if (add(&holders.held_inputs, input->path)) read_input(&holders, input->path);
    add_traits(&holders, unit);
  }
  read_tracked(&holders);
  return holders;
}

void holders_free(struct holders *holders) {
  for (size_t i = 0; holders->sources && i < holders->activity->programs.list.count; i++)
    map_free(&holders->sources[i]);
  struct map *const sets[] = {&holders->held_sources, &holders->held_inputs, &holders->plain_objects,
                              &holders->mentioned,    &holders->tracked,     &holders->tracked_names,
                              &holders->input_traits};
  for (size_t i = 0; i < LENGTH(sets); i++) map_free(sets[i]);
  free(holders->sources);
  free(holders->has_strange_object);
  free(holders->traits);
  free(holders->is_alone);
  free(holders->is_marked);
  project_free(&holders->project);
}

static bool is_namesake(const char *path, const char *other) {
  return !strcmp(basename(path), basename(other));
}

/* Units with different roots have different names for one file. */
static bool lies_at(const struct holders *holders, const char *path, const char *place) {
  EACH(root, &holders->project.roots) {
    SCOPED_FREE char *below = must_printf("%s%s", *root, path);
    if (file_is_same(below, place)) return true;
  }
  return *path == '/' && file_is_same(path, place);
}

const struct notes_file *holders_input(const struct holders *holders, const char *name) {
  SCOPED_FREE char *place = project_place(&holders->project, name);
  const struct notes_file *alike = NULL;
  EACH(unit, &holders->activity->programs.units) EACH_INPUT(input, unit) {
      if (!is_namesake(input->path, name)) continue;
      if (!strcmp(input->path, name)) return input;
      if (!alike && (place ? lies_at(holders, input->path, place)
                           : *input->path == '/' && locate_path_ends_with(input->path, name)))
        alike = input;
    }
  return alike;
}

bool holders_have_other_version(const struct holders *holders, const struct notes_file *input) {
  EACH(unit, &holders->activity->programs.units) EACH_INPUT(other, unit)
  if (other->hash != input->hash && !strcmp(other->path, input->path)) return true;
  return false;
}

bool holders_hold(const struct holders *holders, const char *path) {
  return has(&holders->held_inputs, path);
}

bool holders_mention(const struct holders *holders, const char *path) {
  return has(&holders->mentioned, basename(path));
}

bool holders_lack(const struct holders *holders, const char *path) {
  return holders->lists_objects && !map_get(&holders->plain_objects, stem_of(path)) &&
         !holders_mention(holders, path);
}

/* ---- Marks ---- */

/* A change to a template, or to what CMake makes its own headers from, chooses all tests. */
static bool has_template(const struct holders *holders, const char *name) {
  static const char *const endings[] = {"", ".in", ".cmake", ".cmake.in"};
  for (size_t i = 0; i < LENGTH(endings); i++) {
    SCOPED_FREE char *template = must_printf("%s%s", name, endings[i]);
    if (has(&holders->tracked_names, template)) return true;
  }
  return strcasestr(name, "export.h") ||
         starts_with_one_of(name, (const char *[]){"cmake_pch.", "unity_", "cucov", NULL});
}

/* Without git, only equal contents tell of a copy. */
static bool may_be_copy(const struct holders *holders, const struct notes_file *input,
                        struct notes_file file) {
  if (!strcmp(input->path, file.path) || has(&holders->tracked, input->path)) return false;
  if (!holders->tracked.count && input->hash && file.hash && input->hash != file.hash) return false;
  SCOPED_FREE char *place = project_place(&holders->project, file.path);
  return !place || !lies_at(holders, input->path, place);
}

static bool input_is_reached(const struct holders *holders, enum reach reach, struct notes_file file,
                             const struct notes_file *input) {
  if (reach == REACH_GENERATED)
    return !has(&holders->tracked, input->path) && !has_template(holders, basename(input->path));
  if (!is_namesake(input->path, file.path)) return false;
  if (reach == REACH_COPIES) return may_be_copy(holders, input, file);
  bool is_alias = input->hash == file.hash && (locate_path_ends_with(input->path, file.path) ||
                                               locate_path_ends_with(file.path, input->path));
  return reach == REACH_NAMESAKES || is_alias || !strcmp(input->path, file.path);
}

static bool unit_is_reached(const struct holders *holders, enum reach reach, struct notes_file file,
                            const struct notes *unit) {
  if (reach == REACH_OUTSIDERS) {
    uint32_t name = notes_name_hash(file.path);
    for (size_t i = 0; i < unit->other_name_count; i++)
      if (unit->other_names[i] == name) return true;
    return false;
  }
  EACH_INPUT(input, unit)
  if (input_is_reached(holders, reach, file, input)) return true;
  return false;
}

static bool mark_by_units(struct holders *holders, enum reach reach, struct notes_file file) {
  const struct programs *programs = &holders->activity->programs;
  bool is_found = false;
  EACH(unit, &programs->units) {
    bool is_unrun = !has(&holders->held_sources, unit->source);
    if (is_unrun != (reach == REACH_UNRUN) || !unit_is_reached(holders, reach, file, unit)) continue;
    is_found |= is_unrun;
    uint64_t source = hash_text(unit->source);
    for (size_t i = 0; i < programs->list.count; i++)
      if (map_get(&holders->sources[i], source) &&
          (reach != REACH_LAYOUT || holders->traits[i] & TRAIT_SEES_LAYOUT))
        is_found = holders->is_marked[i] = true;
  }
  return is_found;
}

static bool program_is_reached(const struct holders *holders, enum reach reach, size_t program) {
  unsigned traits = holders->traits[program];
  bool is_alone = holders->is_alone[program];
  if (reach == REACH_PARENTS) return !is_alone;
  if (reach == REACH_READERS) return !is_alone || traits & TRAIT_READS_FILES;
  if (reach == REACH_UNWATCHED)
    return traits & TRAIT_COMPILES || (!is_alone && traits & TRAIT_SETS_ENVIRONMENT);
  return holders->has_strange_object[program];
}

bool holders_mark(struct holders *holders, enum reach reach, struct notes_file file) {
  if (!holders->is_known) return false;
  if (reach != REACH_OBJECTS && reach != REACH_PARENTS && reach != REACH_READERS && reach != REACH_UNWATCHED)
    return mark_by_units(holders, reach, file);
  bool is_found = false;
  for (size_t i = 0; i < holders->activity->programs.list.count; i++)
    if (program_is_reached(holders, reach, i)) is_found = holders->is_marked[i] = true;
  return is_found;
}

bool holders_choose(const struct holders *holders, bool *chosen) {
  const struct activity *activity = holders->activity;
  SCOPED_FREE bool *is_known = must_calloc(activity->tests.count, sizeof *is_known);
  bool is_any_marked = false, ran_in_no_test = false;
  for (size_t i = 0; holders->is_known && i < activity->programs.list.count; i++) {
    const struct program *program = &activity->programs.list.items[i];
    is_any_marked |= holders->is_marked[i];
    ran_in_no_test |= holders->is_marked[i] && program->ran_in_no_test;
    EACH(test, &program->tests) {
      is_known[*test] |= holders->sources[i].count != 0;
      chosen[*test] |= holders->is_marked[i];
    }
  }
  for (size_t i = 0; i < activity->tests.count; i++) chosen[i] |= is_any_marked && !is_known[i];
  return !ran_in_no_test;
}
