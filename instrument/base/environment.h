/* The variables of a child, where they are not ours. */
#pragma once

#include "instrument/base/command_line.h"

/* nvcc reads options from these too: the first before its command's own, the second after them. */
#define PREPEND_VARIABLE "NVCC_PREPEND_FLAGS"
#define APPEND_VARIABLE "NVCC_APPEND_FLAGS"

struct environment {
  struct command_line entries; /* it owns them */
};

struct environment environment_copy(char *const *entries);
void environment_free(struct environment *environment);
char *const *environment_entries(const struct environment *environment);

/* The value, or "". */
const char *environment_get(const struct environment *environment, const char *name);
void environment_set(struct environment *environment, const char *name, const char *value);

/* Makes it the very last option that nvcc reads. */
void environment_append_option(struct environment *environment, const char *option);
