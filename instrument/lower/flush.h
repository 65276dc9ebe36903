/* Writes the PTX of device/flush.ptx for one function, whose bits are in the registers FLUSH_BITS 0, 1, ...
 */
#pragma once

#include "common/buffer.h"
#include "instrument/ptx/parse.h"

#define FLUSH_BITS "%cucov_bits"
#define FLUSH_VALUE "%cucov_value"
#define FLUSH_LABEL "$cucov_return"
#define FLUSH_TRAP_LABEL "$cucov_trap"
#define FLUSH_ASSERT_LABEL "$cucov_assert"
#define FLUSH_LIGHT_LABEL "$cucov_light_return"
#define FLUSH_IS_LIGHT "%cucov_light" /* the predicate that a gate sets */
#define FLUSH_EAGER_FUNCTION 1U       /* in a set of functions */

struct flush {
  const char *unit; /* the coverage array's symbol */
  const char *gate; /* its symbol, if the kernel has two bodies; or NULL */
  unsigned target;
  uint32_t first_word, word_count, failure_word;
  uint32_t late_word; /* the first of those that say which bits came late, or 0 if there are none */
  bool is_relocatable, is_kernel, loads_link_early;
  bool is_lean;       /* slower, but in fewer registers */
  bool calls_eagerly; /* flush_add_eager calls FLUSH_EAGER_FUNCTION */
};

void flush_add_registers(struct buffer *out, const struct flush *flush);
void flush_add_start(struct buffer *out, const struct flush *flush);
void flush_add_clearing(struct buffer *out, const struct flush *flush);

/* Sets FLUSH_IS_LIGHT if the gate is open, alike throughout a warp or a block. The second opens it if the
 * launch has logged the `needed` bits of each word. */
void flush_add_gate(struct buffer *out, const struct flush *flush, bool is_for_block);
void flush_add_opener(struct buffer *out, const struct flush *flush, const uint32_t *needed);
void flush_declare_gate(struct buffer *out, const struct flush *flush);

/* FLUSH_LABEL, and with a gate FLUSH_LIGHT_LABEL, which returns at once if no bit is set. */
void flush_add_return_labels(struct buffer *out, const struct flush *flush);

/* Publishes all the words. */
void flush_add(struct buffer *out, const struct flush *flush);

/* The same by calls, which hand back the registers in `passed`, the statements that are about to pass them
 * on. Returns the set of the functions that it calls, for flush_add_functions to define. */
uint32_t flush_add_calls(struct buffer *out, const struct flush *flush, struct span passed);
void flush_add_functions(struct buffer *out, const struct flush *flush, uint32_t set);

/* If the guard holds or is empty, publishes all the words and waits until the host can see them. */
void flush_add_last(struct buffer *out, const struct flush *flush, struct span guard);

/* The code behind the two labels, which does that and then fails. Set the assert's arguments before the jump.
 */
void flush_add_trap(struct buffer *out, const struct flush *flush);
void flush_add_assert(struct buffer *out, const struct flush *flush);
void flush_add_assert_argument(struct buffer *out, uint32_t number, struct span value);

/* Publishes FLUSH_VALUE as bits of one of the function's words, and waits until the host can see them. */
void flush_add_eager(struct buffer *out, const struct flush *flush, uint32_t word);
