/* What is known of a 32-bit value at compile time: the few numbers it can be or, failing that, which of its
 * bits are constant and which always equal each other. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { KNOWN_MAX_NUMBERS = 32, ALWAYS_CLEAR = 32, ALWAYS_SET = 33 };

/* It starts as {0}, which stands for a value that nothing has produced yet. */
struct known_bits {
  bool is_open; /* it can be other numbers than those listed */
  uint8_t count;
  uint8_t like[32]; /* the lowest bit that always equals this one, or ALWAYS_CLEAR or ALWAYS_SET */
  uint32_t numbers[KNOWN_MAX_NUMBERS];
};

enum bit_operation {
  BITS_EITHER, /* one of the two values */
  BITS_OR,
  BITS_AND,
  BITS_XOR,
  BITS_ADD,
  BITS_SUBTRACT,
  BITS_MULTIPLY,
  BITS_SHIFT_LEFT,
  BITS_SHIFT_RIGHT,
  BITS_SHIFT_RIGHT_SIGNED,
};

struct known_bits known_bits_of_number(uint32_t number);
struct known_bits known_bits_of_anything(void);
struct known_bits known_bits_combine(enum bit_operation operation, const struct known_bits *a,
                                     const struct known_bits *b);

bool known_bits_are_empty(const struct known_bits *facts);

/* Widens `facts` to hold `more` too, and says whether that changed them. */
bool known_bits_widen(struct known_bits *facts, const struct known_bits *more);

/* The bits whose `like` is `kind`. */
uint32_t known_bits_like(const struct known_bits *facts, unsigned kind);
