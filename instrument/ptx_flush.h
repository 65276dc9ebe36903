/* Writes the PTX of device/flush.ptx for one function, whose bits are in the registers FLUSH_BITS 0, 1, ...
 */
#pragma once

#include "common/buffer.h"

#define FLUSH_BITS "%cucov_bits"
#define FLUSH_VALUE "%cucov_value"
#define FLUSH_LABEL "$cucov_return"

struct flush {
  const char *unit; /* the coverage array's symbol */
  unsigned target;
  uint32_t first_word, word_count;
  bool is_kernel, loads_link_early;
};

void flush_add_registers(struct buffer *out, const struct flush *flush);
void flush_add_start(struct buffer *out, const struct flush *flush);

/* Publishes all the words. */
void flush_add(struct buffer *out, const struct flush *flush);

/* Publishes FLUSH_VALUE as bits of one of the function's words, and waits until the host can see them. */
void flush_add_eager(struct buffer *out, const struct flush *flush, uint32_t word);
