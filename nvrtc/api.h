/* The functions of NVRTC that cucov calls. They are declared here, since no toolkit need be installed. */
#pragma once

#include "nvrtc/message.h"
#include "redirect/redirect.h"

enum { NVRTC_OK, NVRTC_OUT_OF_MEMORY };

/* In the order of their fields. */
enum nvrtc_output { OUTPUT_LOG, OUTPUT_PTX, OUTPUT_CUBIN, OUTPUT_COUNT };

struct nvrtc {
  int (*version)(int *major, int *minor);
  int (*create)(void **program, const char *source, const char *name, int header_count,
                const char *const *headers, const char *const *header_names);
  int (*destroy)(void **program);
  int (*add_expression)(void *program, const char *expression);
  int (*compile)(void *program, int option_count, const char *const *options);
  int (*get_lowered_name)(void *program, const char *expression, const char **name);
  int (*get_size[OUTPUT_COUNT])(void *program, size_t *size);
  int (*get[OUTPUT_COUNT])(void *program, char *bytes);
};

/* False if one is missing. */
bool nvrtc_find_all(struct nvrtc *nvrtc, any_function (*find)(const void *library, const char *name),
                    const void *library);

/* Adds a compiled program's outputs to a message, and the lowered names of the request's expressions. */
void nvrtc_add_results(const struct nvrtc *nvrtc, void *program, const struct buffer *request,
                       struct buffer *results);
