/* What a caller's options for NVRTC say, and which of them cucov's own compiles repeat. */
#pragma once

#include "common/must.h"

enum compile_step { STEP_PREPROCESS, STEP_PTX, STEP_ASSEMBLE, STEP_COUNT };

/* Its texts point into the request. */
struct nvrtc_options {
  word_list words[STEP_COUNT]; /* only the first step's name a target */
  word_list folders, preincludes, definitions;
  const char *arch; /* like "90a", or NULL */
  unsigned register_limit;
  bool wants_cubin, is_relocatable, is_unoptimised, is_cpp11, is_all_for_device;
  bool has_other_output;     /* than a log, PTX and a cubin */
  bool may_read_other_files; /* than `folders` and `preincludes` tell */
  const char *refusal;       /* why it can have no probes, or NULL */
};

struct nvrtc_options nvrtc_options_read(const struct buffer *request);
void nvrtc_options_free(struct nvrtc_options *options);
