/* The LCOV_EXCL_* and GCOVR_EXCL_* comments of a source file. */
#pragma once

#include "common/must.h"

enum { EXCLUDES_DECISIONS = 1, EXCLUDES_ALL = 2 };

/* What is excluded on each line. The first item stands for line 0, which does not exist. */
struct exclusions {
  LIST(unsigned char) lines;
};

struct exclusions exclusions_read(const char *text, size_t size);
