/* cucov's own compiles with the caller's copy of NVRTC. Two of them rest on what NVIDIA does not document:
 * getting the preprocessed text, and assembling PTX. */
#pragma once

#include <sys/types.h>

#include "instrument/fit/usage.h"
#include "instrument/nvrtc/options.h"
#include "nvrtc/api.h"

/* A process for one compile: options for the optimiser would stay in force for later ones. */
struct worker {
  pid_t pid;
  int socket;
};

/* It starts with only `request` and `options` set. */
struct compiler {
  const struct buffer *request;
  const struct nvrtc_options *options;
  struct nvrtc nvrtc;
  int release;             /* like 1300 */
  bool has_crashed;        /* so another try might go better */
  struct worker assembler; /* that waits for work, or {0} */
};

bool compiler_open(struct compiler *compiler, struct error *error);

/* Waits for all of this process's children. */
void compiler_close(struct compiler *compiler);

/* Half of a small compile goes to starting NVRTC up. With processors to spare, the assembler does that now.
 * `arch` is like "sm_90". */
void compiler_warm_up(struct compiler *compiler, const char *arch);

/* The request's program, or with `lists_macros` the #define of each macro that is left at its end. */
bool compiler_preprocess(const struct compiler *compiler, bool lists_macros, struct buffer *text);

/* `arch` is like "90a". `more` are further options. It adds the log to `log`. */
bool compiler_make_ptx(struct compiler *compiler, const char *source, const char *arch,
                       const word_list *expressions, const word_list *more, struct buffer *ptx,
                       struct buffer *log);

/* As usage_measure needs it. */
void compiler_assemble(struct compiler *compiler, const struct usage_request *requests, size_t count);
