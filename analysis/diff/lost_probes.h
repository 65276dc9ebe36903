/* Two versions of a file, or of an array, and whether an edit explains code that has lost its probes. */
#pragma once

#include "common/text/lines.h"
#include "model/totals.h"

struct file_versions {
  const char *base_path, *path;
  struct items before, after;
  const uint32_t *lines;           /* where each line went; NULL if all stayed */
  struct lines old_code, new_code; /* without comments; set along with `lines` */
  struct totals totals_after;
  enum level lowest_level; /* of the new run */
};

/* 0 if the line was deleted or rewritten. */
uint32_t line_in_new_version(const struct file_versions *versions, uint32_t line);

/* For an item that the new version lacks on that side: false if an edit took its code away. */
bool has_lost_probe(const struct file_versions *versions, const struct item *old, int side);
