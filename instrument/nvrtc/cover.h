/* Gives a program as many probes as it will take, with the steps and retries of `cucov nvcc`. */
#pragma once

#include "instrument/nvrtc/compiler.h"
#include "instrument/nvrtc/program.h"

/* The results of the caller's own compile, which may still be running. NULL if it failed. */
struct plain_results {
  const struct buffer *(*get)(void *context);
  void *context;
};

/* What stays empty is left as the caller's compile made it. */
struct coverage_code {
  struct buffer ptx, cubin, notes;
  bool is_ptx_unsafe; /* a request for it must say FIELD_WANTS_PTX */
};

/* It fails only if it could not even find the program's lines. Free the result either way. */
bool cover_program(const struct nvrtc_program *program, struct compiler *compiler, struct plain_results plain,
                   struct coverage_code *code, struct error *error);
void coverage_code_free(struct coverage_code *code);
