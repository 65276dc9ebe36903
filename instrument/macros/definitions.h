/* The macros that are defined at each place in a unit, from the output of the preprocessor's -dD. */
#pragma once

#include "common/map.h"
#include "instrument/cxx/lexer.h"
#include "instrument/macros/pp_tokens.h"

struct macro {
  struct span line; /* what follows #define or #undef */
  uint32_t place;   /* the first of the unit's tokens after it */
  bool is_undefined, takes_arguments;
  bool is_being_expanded;
  /* These are read when it is first found. */
  struct pp_text text;
  size_t body;           /* where it starts in the text's tokens */
  struct map parameters; /* from the hash of a name to its number, from 1 */
  size_t parameter_count;
  bool is_variadic;
};

struct definitions {
  LIST(struct macro) list;
  size_t reached;
  struct map current; /* from the hash of a name to its place in the list, from 1 */
};

/* They point into the text of `tokens`. None is in force yet. */
struct definitions definitions_read(const struct tokens *tokens);
void definitions_free(struct definitions *definitions);

/* Puts in force what stands before that token. It never goes back. */
void definitions_advance(struct definitions *definitions, uint32_t token);

/* NULL if that is no macro now. */
struct macro *definitions_find(struct definitions *definitions, struct span name);

/* The number, from 1, of the parameter that a token of its text names; or 0. */
size_t macro_parameter_at(const struct macro *macro, size_t at);
