/* A program's preprocessed text, made into what nvcc's would be had each line been read from the file where
 * it was written. From there on it is a unit like any other. */
#pragma once

#include "instrument/nvrtc/compiler.h"
#include "instrument/nvrtc/program.h"
#include "instrument/unit/unit.h"

/* It starts as {0}. */
struct preprocessed {
  struct buffer text;
  struct buffer undefinitions; /* go before it, since NVRTC will preprocess it again */
  word_list expressions;       /* the request's, with their macros expanded */
  LIST(int64_t) reorderings;   /* for each token, its `written_order` less its index */
  bool asks_for_its_line;      /* through a builtin, whose answer the new lines would change */
};

/* Free it also after a failure. */
bool preprocessed_read(const struct nvrtc_program *program, const struct compiler *compiler,
                       struct preprocessed *out, struct error *error);
void preprocessed_free(struct preprocessed *preprocessed);

/* Like unit_start. */
bool preprocessed_start_unit(const struct preprocessed *preprocessed, const struct nvrtc_program *program,
                             struct unit *unit);
