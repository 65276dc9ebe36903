/* Expands macros as the preprocessor does, but keeps each token's line. A token of an argument keeps its own,
 * and one of a macro's body gets that of the macro's name. */
#pragma once

#include "instrument/macros/conditions.h"
#include "instrument/macros/definitions.h"

struct expander {
  struct definitions *definitions;
  size_t work_left; /* in tokens; at 0 every expansion fails */
  struct guess guess;
  unsigned depth;
  bool has_failed;
  LIST(char *) pasted; /* owns the texts that ## makes */
};

/* Expands `source` from `at` up to the first new line that is outside all calls. The caller frees `out`,
 * which is valid until expander_free. False if it gave up. */
bool expand_line(struct expander *expander, const pp_list *source, size_t at, pp_list *out);
void expander_free(struct expander *expander);

/* What expand.c and substitute.c share. */
struct argument {
  pp_list written, expanded;
  bool is_expanded;
};

struct call {
  struct macro *macro;
  struct pp_token name;
  LIST(struct argument) arguments; /* one for each parameter */
  bool lacks_variadic_argument;
};

bool expander_spend(struct expander *expander, size_t work); /* false once it has failed */
const pp_list *expand_argument(struct expander *expander, struct argument *argument);
void substitute(struct expander *expander, struct call *call, pp_list *out);
