/* How much the formats for people show. Those for programs always show all. */
#pragma once

#include <stdio.h>

#include "common/binary/short_name.h"
#include "model/coverage.h"

struct detail {
  bool full_names; /* of kernels */
  bool all;        /* no list is cut */
};

enum { MOST_ROWS = 100, MOST_REMARKS = 20 }; /* of a list that was asked for, and of one beside it */

/* Counts the entries of a list, and says which to show. It starts as {detail, most}. */
struct list_cut {
  struct detail detail;
  size_t most, count;
};

bool list_cut_shows_next(struct list_cut *cut);
size_t list_cut_hidden(const struct list_cut *cut);

/* Ends a list with a line like "and 12 more, which --all lists", unless it is whole. */
void list_cut_print(const struct list_cut *cut, FILE *out);

/* The caller frees these. */
char *detail_kernel(struct detail detail, const char *name);
char *detail_problem(struct detail detail, const struct problem *problem); /* its message */

/* A line for each. Those that fail gates come first, so that others never crowd them out. */
void detail_print_problems(struct detail detail, const struct coverage *coverage, FILE *out);
