/* The texts in a file that a program might hand to NVRTC: the strings of Python, C and C++, and a whole CUDA
 * source or header. */
#pragma once

#include "common/must.h"
#include "common/span.h"

/* Stands for what the program puts in: an f-string's field, or an operand between two strings. */
enum { HOLE = '\1' };

/* It starts as {0}. */
struct traced_text {
  struct buffer bytes;
  LIST(uint32_t) offsets; /* of each byte in the file that it came from */
};

void traced_add(struct traced_text *text, char byte, size_t offset);
void traced_free(struct traced_text *text);

typedef LIST(struct traced_text) literal_list;

/* By its name. */
bool literals_may_be_in(const char *path);

/* With their escapes resolved, and neighbours joined. A list of strings also counts as one text. `file` is
 * followed by a NUL. */
literal_list literals_read(const char *path, struct span file);
void literals_free(literal_list *literals);
