/* Finds the device code that a process may have run without reporting it. A launch that did not end may have
 * run all that its kernel can reach. It starts as {.rollups = ..., .process = ...}. */
#pragma once

#include "store/write/launches.h"

struct doubts {
  struct rollups *rollups;
  int64_t process;
  LIST(struct doubted_unit) units;
  LIST(uint64_t) graph_kernels;
  LIST(struct suspect) suspects;
  struct map suspect_index; /* kernel -> index + 1 */
  LIST(struct open_launch) unfinished;
  struct map failure_masks; /* array << 32 | word -> such probes in it */
  bool has_read_notes;
};

/* These come before launches. A launch with no kernel's name, like "(graph)", may be of any kernel of a
 * graph. */
void doubts_add_unit(struct doubts *doubts, int64_t array);
void doubts_add_graph_kernel(struct doubts *doubts, const char *symbol);

void doubts_add_launch(struct doubts *doubts, const struct launch_row *launch, const bit_set *words);

/* Stores them in place of the process's earlier ones, and frees them. Call it just before rollups_end. */
void doubts_end(struct doubts *doubts);
