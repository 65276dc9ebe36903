/* Which code can tell the number of its own line, and so changes when lines come or go above it. */
#pragma once

#include "analysis/source/project.h"
#include "common/map.h"
#include "common/span.h"

struct line_numbers {
  struct map names;  /* __LINE__, and the project's macros that may expand to it */
  bool sees_callers; /* the project has a function that can tell the line of any call */
};

/* `project` has all its sources. */
struct line_numbers line_numbers_find(const struct project *project);
void line_numbers_free(struct line_numbers *numbers);

/* `code` has its comments blanked. */
bool line_numbers_are_in(const struct line_numbers *numbers, struct span code);
