/* The percentage that --fail-under asks for. */
#pragma once

#include "model/totals.h"

/* A percentage in billionths, so that a gate compares exactly. */
struct threshold {
  uint64_t billionths;
};

/* Reads "80", "99.95" or "80%". False unless it is from 0 to 100. */
bool threshold_parse(const char *text, struct threshold *threshold);
bool threshold_is_met(struct threshold threshold, struct tally tally);
