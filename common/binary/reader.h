/* The bounds-checked way to read binary input. A read past the end sets `failed` and gives zero or "",
 * so a parser checks once, at the end. Returned pointers point into the input. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct reader {
  const unsigned char *at;
  size_t left;
  bool failed;
};

const void *read_bytes(struct reader *reader, size_t size); /* NULL past the end */
uint64_t read_varint(struct reader *reader);
uint32_t read_varint32(struct reader *reader);
uint64_t read_u64(struct reader *reader);
const char *read_string(struct reader *reader);

/* Reads the length of a list whose items take at least a byte each; one that cannot fit is a failure. */
size_t read_count(struct reader *reader);
