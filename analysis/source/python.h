/* Just enough reading of Python to find its kernels, and to tell how far an edit can reach. */
#pragma once

#include "analysis/source/bodies.h"
#include "analysis/source/outline.h"

/* A logical line. */
struct python_statement {
  struct span text; /* from its first token to its last, with comments blanked */
  struct span code; /* the same, with what strings hold blanked too */
  uint32_t line, indent;
  size_t end;       /* the index after the block that it opens, or after itself */
  bool is_kernel;   /* a `def` that Triton or Numba's CUDA compiles */
  bool is_excluded; /* by `# pragma: no cover` on it, its decorator or a block around it */
};

struct python_outline {
  LIST(struct python_statement) statements;
  struct blanked_text without_comments, without_strings;
};

/* The text must outlive these results. */
struct blanked_text python_blank(const char *text, size_t size, enum blanking blanking);
struct python_outline python_outline(struct span text);
void python_outline_free(struct python_outline *outline);

/* Empty unless it is a `def`. */
struct span python_defined_name(const struct python_statement *statement);

/* A hash that statements share if they differ only in comments and line breaks. */
uint64_t python_meaning(const struct python_statement *statement);

/* Like bodies_find: its kernels, and the functions in strings of CUDA C++ that it may hand to NVRTC. */
body_list python_find_kernels(const char *text, size_t size);
