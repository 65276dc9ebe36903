#include "analysis/uses/traits.h"

#include <stdio.h>
#include <string.h>

#include "analysis/source/outline.h"
#include "analysis/uses/inert_files.h"
#include "common/list.h"

bool traits_word_sees_callers(struct span word) {
  return span_is(word, "__builtin_LINE") || span_is(word, "stacktrace") ||
         span_holds(word, "source_location");
}

static unsigned traits_of_word(struct span word) {
  if (traits_word_sees_callers(word)) return TRAIT_SEES_LAYOUT;
  static const struct {
    enum trait trait;
    const char *const globs[20];
  } kinds[] = {
      {TRAIT_READS_FILES,
       {"open", "*[!l]open", "dlclose", "*open64", "*open_s", "openat*", "opendir", "*fstream", "*filebuf",
        "filesystem", "imread", "*[a-z]File", "*[a-z]_file", "cuModuleLoad*", "cu*LibraryLoad*",
        "cuLinkAdd*"}},
      {TRAIT_SEES_LAYOUT, {"__LINE__", "__builtin_COLUMN"}},
      {TRAIT_COMPILES, {"nvrtc*", "jitify*"}},
      {TRAIT_SETS_ENVIRONMENT, {"*execve*", "execle", "execvpe", "posix_spawn*", "clearenv", "environ"}}};
  char text[128];
  snprintf(text, sizeof text, "%.*s", SPAN(word));
  for (size_t i = 0; i < LENGTH(kinds); i++)
    if (matches_one_of(text, kinds[i].globs, 0)) return kinds[i].trait;
  return 0;
}

/* outline_meaning keeps the spaces in the arguments of those whose names are in capitals. */
static bool defines_disguised_macro(struct span line) {
  if (!span_is(take_token(&line), "#") || !span_is(take_token(&line), "define")) return false;
  return !is_like_macro(take_token(&line)) && span_starts_with(line, "(");
}

unsigned traits_of_line(struct span line) {
  unsigned traits = defines_disguised_macro(line) ? TRAIT_SEES_LAYOUT : 0;
  if (span_holds(line, "env -")) traits |= TRAIT_SETS_ENVIRONMENT;
  for (struct span token; (token = take_token(&line)).size;)
    if (token.size >= strlen("open")) traits |= traits_of_word(token);
  return traits;
}

bool traits_are_ignored(const char *path) {
  static const char *const frameworks[] = {"*googletest/*", "*googlemock/*",    "*/gtest/gtest*",
                                           "*/catch2/*",    "*/catch.hpp",      "*/doctest.h",
                                           "*cucov.h",      "*cucov_gtest.cpp", NULL};
  return matches_one_of(path, frameworks, 0);
}
