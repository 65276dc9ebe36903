/* What a command of nvcc, GCC, Clang or a wrapper of theirs is about, as far as its words tell. */
#pragma once

#include "instrument/base/command_line.h"

struct compile {
  LIST(const char *) sources;
  const char *source;          /* the first, or NULL */
  const char *output;          /* or NULL */
  const char *dependency_file; /* if it is named */
  bool lists_dependencies;
  bool makes_no_code; /* it only preprocesses, checks or shows its steps */
  bool stops_at_object;
};

/* The result points into the words. */
struct compile compile_read(char *const *words);
void compile_free(struct compile *compile);

/* Whether it is one of those with which CMake, Meson or Autoconf try the compiler out. */
bool compile_is_test_program(const struct compile *compile);

/* It must have a source. The caller frees it. */
char *compile_object_path(const struct compile *compile);

/* Names the file in the command's dependency files, if it wrote any. */
void compile_add_dependency(const struct compile *compile, const char *path);
