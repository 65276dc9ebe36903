/* What a source shows of the ways in which its program can depend on more than the code that it runs. */
#pragma once

#include "common/span.h"

enum trait {
  TRAIT_READS_FILES = 1,
  TRAIT_SEES_LAYOUT = 2,      /* line numbers, or the spaces in what looks like a call */
  TRAIT_COMPILES = 4,         /* as it runs */
  TRAIT_SETS_ENVIRONMENT = 8, /* of a child, which may then record nothing */
};

/* `line` has its comments blanked. */
unsigned traits_of_line(struct span line);

/* Whether it lets a function tell the line that called it. */
bool traits_word_sees_callers(struct span word);

/* Whether it is a file of a test framework, whose traits do not decide a test's result. */
bool traits_are_ignored(const char *path);
