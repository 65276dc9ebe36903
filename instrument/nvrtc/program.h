/* A program that NVRTC was asked to compile, and what can be learnt of it without NVRTC. */
#pragma once

#include "instrument/base/settings.h"
#include "instrument/nvrtc/includes.h"

struct nvrtc_program {
  const struct buffer *request;
  struct nvrtc_options options;
  struct origins origins;
  struct includes includes;
  char **generated_paths; /* for each text, under which its lines with no origin are reported; or NULL */
  char *source; /* the real or generated path that names its unit; NULL if nothing in it is covered */
  char *stored_source, *root;
  enum level level;
  bool may_limit_registers;
  struct cache_key key; /* of all that its results depend on */
};

/* It may set the root among the settings' variables. */
struct nvrtc_program nvrtc_program_read(const struct buffer *request);
void nvrtc_program_free(struct nvrtc_program *program);

/* Whether the lines of a text that have no origin are the project's. Those in doubt always are. */
bool nvrtc_program_wrote(const struct nvrtc_program *program, size_t text);
