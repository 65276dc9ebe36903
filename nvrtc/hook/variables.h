/* The variables of `cucov run`, which hold though the program has cleared its environment since. */
#pragma once

#include <string.h>

#include "common/span.h"

/* If it has: the "NAME=value" entries that it started with, each with its NUL. Else nothing. */
struct span variables_lost(void);

/* NULL if it is unset. */
const char *variables_get(const char *name);

#define EACH_ENTRY(entry, entries)                                                   \
  for (const char *entry = (entries).bytes; /* NOLINT(bugprone-macro-parentheses) */ \
       (entry) < span_end(entries); (entry) += strlen(entry) + 1)
