/* What the hook and its child say to each other about one compile. A message is a list of tagged fields.
 *
 *   hook   the request
 *   child  results from the cache, and it ends; or else notes that hold if it should die
 *   hook   the results of the caller's own compile, which ran meanwhile
 *   child  the results to hand out */
#pragma once

#include "common/buffer.h"
#include "common/span.h"

/* The argv[0] of cucov as that child. Its standard input is the socket. */
#define NVRTC_CHILD_NAME "cucov-nvrtc"

#define NVRTC_DEFAULT_NAME "default_program"

enum field {
  /* Of a request: what is compiled. */
  FIELD_NAME,
  FIELD_SOURCE,
  FIELD_HEADER_NAME,
  FIELD_HEADER,
  FIELD_EXPRESSION,
  FIELD_OPTION,
  FIELD_WANTS_PTX, /* though there is a cubin too. Results that have this field say to ask so for their PTX.
                    */
  /* And by what. */
  FIELD_LIBRARY,
  FIELD_BUILTINS, /* its second library, if that is loaded */
  FIELD_GPU,      /* like "90" */
  FIELD_CALLER,   /* the binaries on the stack, from the innermost */
  FIELD_SCRIPT,   /* likewise the files of Python's frames */
  /* Of results. */
  FIELD_LOG,
  FIELD_PTX,
  FIELD_CUBIN,
  FIELD_LOWERED_NAME, /* one for each expression */
  FIELD_NOTES,
  FIELD_IS_WHOLE, /* compiling would give the caller nothing more */
};

void message_add(struct buffer *message, enum field field, const void *bytes, size_t size);
void message_add_text(struct buffer *message, enum field field, const char *text);

/* The first such field after `previous`, which may be {0}. Its `bytes` are NULL if there is none, and are
 * followed by a NUL. */
struct span message_next(const struct buffer *message, enum field field, struct span previous);

static inline struct span message_get(const struct buffer *message, enum field field) {
  return message_next(message, field, (struct span){0});
}

#define EACH_FIELD(name, message, field)                                                        \
  for (struct span name = message_get(message, field); /* NOLINT(bugprone-macro-parentheses) */ \
       (name).bytes; (name) = message_next(message, field, name))

/* Neither raises a signal. What is received replaces `message` only if it is whole. */
bool message_send(int socket, const struct buffer *message);
bool message_receive(int socket, struct buffer *message);
