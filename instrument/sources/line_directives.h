/* Code to which a #line gives a place that does not exist. It is unmeasured, at about where it stands. */
#pragma once

#include "common/span.h"
#include "instrument/sources/source_filter.h"

struct line_directive {
  uint32_t line, last_line; /* its own, and the last before the next directive */
  unsigned long number;
  struct span text;
};

/* It starts with only `sources` and `tokens`, and keeps the directives of one file. */
struct site_mover {
  const struct sources *sources;
  const struct tokens *tokens;
  uint32_t file;
  LIST(struct line_directive) directives;
};

/* If the site is of such code, moves it to the file that holds it, gives it the cause, and returns true. */
bool site_move_home(struct site_mover *mover, struct site *site);
void site_mover_free(struct site_mover *mover);
