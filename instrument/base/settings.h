/* How to instrument. The stages get it from the environment, so build flags only set variables. */
#pragma once

#include <stdio.h>

#include "common/binary/notes.h"

#define EXPLAIN_VARIABLE "CUCOV_EXPLAIN"
#define EMPTY_PROBES_VARIABLE "CUCOV_EMPTY_PROBES"

struct settings {
  enum level level;
  bool eager, empty_probes;
  const char *include, *exclude; /* globs, separated by colons */
  const char *root, *profile;    /* or NULL */
  bool leaves_out[2];            /* for each side */
};

bool settings_is_flag(const char *word);
bool settings_flag_takes_next_word(const char *flag);

/* Takes the flags from `argv[*at]` on, and leaves `*at` after them. */
bool settings_take_flags(int argc, char **argv, int *at, struct error *error);

/* Sets the variables that are still unset from the .cucov.ini for `source`, which may be NULL, and checks
 * them all. The caller frees `path`, which stays NULL if there is no such file. */
bool settings_take_file(const char *source, char **path, struct error *error);

/* Checks them without setting any, and makes them mean the same in every folder. */
bool settings_prepare_build(struct error *error);

/* Appends all that they are now, but for the profile, whose name says nothing of what it holds. */
void settings_describe(struct buffer *out);

bool settings_read(struct settings *settings, struct error *error);

void settings_print_help(FILE *out);
