/* Neither the search paths nor the macros of those units are known. So each #include counts, and leads to the
 * file beside it or else to all files of that name. */
#include "analysis/uses/plain_sources.h"

#include <string.h>

#include "analysis/source/outline.h"
#include "common/hash.h"
#include "common/map.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "model/totals.h"

struct include_walk {
  struct plain_sources *sources;
  struct map last_named; /* a file's name without folders -> its index + 1 */
  size_t *named_before;  /* for each file, likewise */
  LIST(size_t) waiting;
  bool is_apart;
};

static uint64_t hash_of_name(const char *path) {
  return hash_text(basename(path));
}

static void reach(struct include_walk *walk, size_t file, const char *unit) {
  if (walk->sources->includers[file]) return;
  walk->sources->includers[file] = unit;
  walk->sources->is_apart[file] = walk->is_apart;
  LIST_ADD(&walk->waiting, file);
}

static void follow(struct include_walk *walk, size_t from, struct span name, bool is_quoted) {
  const struct project_file *files = walk->sources->project.all.items;
  const char *includer = files[from].location;
  SCOPED_FREE char *beside =
      must_printf("%.*s%.*s", (int)(basename(includer) - includer), includer, SPAN(name));
  SCOPED_FREE char *real = is_quoted ? realpath(beside, NULL) : NULL;
  for (size_t i = (size_t)map_get(&walk->last_named, hash_of_name(real ? real : beside)); i--;
       i = walk->named_before[i])
    if (!real || file_is_same(real, files[i].location)) reach(walk, i, walk->sources->includers[from]);
}

/* A macro can hold the name for a later #include. */
static void follow_directive(struct include_walk *walk, size_t from, struct span directive) {
  struct span word = take_token(&directive);
  bool is_macro = span_is(word, "define");
  if (!is_macro && !span_starts_with(word, "include") && !span_is(word, "import")) return;
  if (is_macro) take_token(&directive);
  struct span opening = take_token(&directive);
  bool is_quoted = span_is(opening, "\"");
  const char *end = is_quoted || span_is(opening, "<")
                        ? memchr(directive.bytes, is_quoted ? '"' : '>', directive.size)
                        : NULL;
  if (end) follow(walk, from, span_between(directive.bytes, end), is_quoted && !is_macro);
}

static void follow_includes(struct include_walk *walk, size_t from) {
  const char *location = walk->sources->project.all.items[from].location;
  SCOPED(buffer_free) struct buffer text = {0};
  struct error ignored;
  if (!file_is_regular(location) || !file_read(location, &text, &ignored)) return;
  SCOPED_FREE char *real = realpath(location, NULL);
  if (real && strcmp(real, location))
    follow(walk, from, (struct span){basename(real), strlen(basename(real))}, false);
  SCOPED(blanked_text_free)
  struct blanked_text code = outline_blank(must_text(&text), text.size, BLANK_COMMENTS);
  struct span rest = {code.copy, text.size};
  for (struct span token; (token = take_token(&rest)).size;)
    if (span_is(token, "#")) follow_directive(walk, from, take_directive(&rest));
}

/* A unit whose own code is excluded still has probes in its headers. */
static bool has_probes(const struct coverage *coverage, const struct activity *activity,
                       const struct project_file *file) {
  EACH(unit, &coverage->plain_units)
    if (!strcmp(unit->path, file->path)) return false;
  EACH(source, &activity->probed_sources)
    if (!strcmp(*source, file->path) || !strcmp(*source, file->location)) return true;
  return coverage_file(coverage, file->path);
}

static bool has_main(const struct project_file *file) {
  SCOPED(buffer_free) struct buffer text = {0};
  struct error ignored;
  return file_is_regular(file->location) && file_read(file->location, &text, &ignored) &&
         outline_has_word((struct span){must_text(&text), text.size}, "main");
}

static void follow_waiting(struct include_walk *walk) {
  while (walk->waiting.count) follow_includes(walk, walk->waiting.items[--walk->waiting.count]);
}

struct plain_sources plain_sources_find(const struct coverage *coverage, const struct holders *holders) {
  struct plain_sources sources = {.project = project_locate(coverage)};
  project_find_all(&sources.project, coverage);
  size_t count = sources.project.all.count;
  sources.includers = must_calloc(count, sizeof *sources.includers);
  sources.is_apart = must_calloc(count, sizeof *sources.is_apart);
  SCOPED_FREE LIST(size_t) apart = {0};
  struct include_walk walk = {&sources, .named_before = must_calloc(count, sizeof(size_t))};
  for (size_t i = 0; i < count; i++) {
    const struct project_file *file = &sources.project.all.items[i];
    walk.named_before[i] = (size_t)map_get(&walk.last_named, hash_of_name(file->path));
    must(map_set(&walk.last_named, hash_of_name(file->path), (int64_t)i + 1));
    /* CMake forces the headers that it precompiles on its units. */
    bool is_unit = strstr(file->path, "CMakeFiles/") ? strstr(file->path, "/cmake_pch.h") != NULL
                                                     : project_is_unit(file->path);
    if (!is_unit && holders_mention(holders, file->path) && !holders_hold(holders, file->path))
      reach(&walk, i, file->path); /* it may be compiled at run time */
    if (is_unit && holders->is_known && !sources.has_unrecorded_program &&
        !holders_hold(holders, file->path) && !strstr(file->path, "CMakeFiles/"))
      sources.has_unrecorded_program = has_main(file);
    if (!is_unit || has_probes(coverage, holders->activity, file)) continue;
    if (project_is_unit(file->path) && holders_lack(holders, file->path)) {
      LIST_ADD(&apart, i);
    } else {
      LIST_ADD(&sources.units, file);
      reach(&walk, i, file->path);
    }
  }
  follow_waiting(&walk);
  walk.is_apart = true;
  EACH(i, &apart) reach(&walk, *i, sources.project.all.items[*i].path);
  follow_waiting(&walk);
  map_free(&walk.last_named);
  free(walk.named_before);
  free(walk.waiting.items);
  return sources;
}

void plain_sources_free(struct plain_sources *sources) {
  project_free(&sources->project);
  free(sources->units.items);
  free(sources->includers);
  free(sources->is_apart);
}

/* Such a problem names the function "at PATH:LINE", unless it is device code or one of many. */
static bool may_have_plain_copy(const struct coverage *coverage, const struct covered_file *file) {
  SCOPED_FREE char *place = must_printf("%s:", basename(file->path));
  EACH(problem, &coverage->problems) {
    if (strcmp(problem->kind, "plain-copy")) continue;
    if (strstr(problem->message, " at ") ? strstr(problem->message, place) != NULL
                                         : !project_is_unit(file->path))
      return true;
  }
  return false;
}

/* Its index + 1, or 0. */
static size_t find_file(const struct plain_sources *sources, const char *location) {
  size_t count = location ? sources->project.all.count : 0;
  while (count && strcmp(sources->project.all.items[count - 1].location, location) != 0) count--;
  return count;
}

static char *doubt_file(const struct plain_sources *sources, size_t found) {
  if (!found || !sources->includers[found - 1] || sources->is_apart[found - 1]) return NULL;
  const char *unit = sources->includers[found - 1];
  return unit == sources->project.all.items[found - 1].path
             ? must_strdup("no probe describes this file, and a test may run it")
             : must_printf("%s has no probes in this run, and includes it", unit);
}

char *plain_sources_doubt(const struct plain_sources *sources, const struct coverage *coverage,
                          const struct covered_file *file) {
  if (may_have_plain_copy(coverage, file))
    return must_strdup("the linker may have kept a copy of its code that has no probes");
  if (file->status == SOURCE_MISSING && !project_is_unit(file->path))
    return must_strdup("the sources are not here to show what else includes it (see --root)");
  return doubt_file(sources, find_file(sources, file->location));
}

char *plain_sources_doubt_path(const struct plain_sources *sources, const char *path) {
  SCOPED_FREE char *place = project_place(&sources->project, path);
  size_t found = find_file(sources, place);
  if (found || !sources->units.count) return doubt_file(sources, found);
  return must_printf("%s has no probes in this run, and may include it", sources->units.items[0]->path);
}

bool plain_sources_use_apart(const struct plain_sources *sources, const char *path) {
  SCOPED_FREE char *place = project_place(&sources->project, path);
  size_t found = find_file(sources, place);
  return found && sources->is_apart[found - 1];
}
