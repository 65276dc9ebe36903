/* The PTX of a plain build, from a second run of cicc on the untouched source. */
#pragma once

#include "common/system/subprocess.h"
#include "instrument/base/command_line.h"
#include "instrument/ptx/call_graph.h"

/* It starts with only `cicc` set. */
struct baseline {
  const struct command_line *cicc;
  char *path; /* set once it has started */
  bool is_running, is_read;
  struct running running;
  struct buffer text;
  struct ptx ptx;
  struct call_graph graph;
};

/* Starts it beside the run with probes, if it can. */
void baseline_start_early(struct baseline *baseline);

/* Call it after the run with probes. It fills in `text`, `ptx` and `graph`. */
bool baseline_finish(struct baseline *baseline, struct error *error);

/* In place of those two, where `text` comes from elsewhere. */
bool baseline_read(struct baseline *baseline, struct error *error);

void baseline_free(struct baseline *baseline);
