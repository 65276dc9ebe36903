/* Who ran one line, read without loading the rest of the run. */
#pragma once

#include "store/read/coverage.h"

struct runner {
  const char *test;
  enum side side;
  const char *kernel; /* "" on the host, and for device work that no launch claimed */
  uint64_t launches;
};

struct line_runners {
  uint32_t
      line; /* where the statement starts; a line in none stands for its decisions, like `} while (x);` */
  struct result on[SIDES];     /* absent if it has neither */
  LIST(struct runner) runners; /* by test; the caller frees the list, and the coverage owns its strings */
};

bool line_runners_read(struct database *database, struct coverage *outline, const struct covered_file *file,
                       uint32_t line, struct line_runners *found, struct error *error);

/* The MC/DC of the decisions that reach over a line. It starts as {0}, and the coverage owns its strings. */
struct line_mcdc {
  LIST(struct item) items;
  LIST(word_list) tests; /* that covered each item */
};

bool line_mcdc_read(struct database *database, struct coverage *outline, const struct covered_file *file,
                    uint32_t line, struct line_mcdc *found, struct error *error);
void line_mcdc_free(struct line_mcdc *found);
