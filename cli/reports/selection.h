/* What `select` and `minimize` share: read a run's tests, choose among them, and print their names. */
#pragma once

#include "analysis/select/select.h"

struct selection_request {
  const char *database, *run, *root;
  bool null;
  const struct patch *patch; /* NULL to choose the fewest */
};

#define OPTION_NULL(where) \
  { "null", NULL, "end each name with a NUL byte, for xargs -0", .flag = (where), .letter = '0' }

/* Gives the exit status. */
int selection_command(const struct selection_request *request);
