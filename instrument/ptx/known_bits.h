/* What is known of a 32-bit value at compile time: the few numbers it can be or, failing that, which of its
 * bits are constant and which always equal each other. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { FACTS_MAX_NUMBERS = 32, ALWAYS_CLEAR = 32, ALWAYS_SET = 33 };

/* It starts as {0}, which stands for a value that nothing has produced yet. */
struct bit_facts {
  bool is_open; /* it can be other numbers than those listed */
  uint8_t count;
  uint8_t like[32]; /* the lowest bit that always equals this one, or ALWAYS_CLEAR or ALWAYS_SET */
  uint32_t numbers[FACTS_MAX_NUMBERS];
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

struct bit_facts facts_of_number(uint32_t number);
struct bit_facts facts_of_anything(void);
struct bit_facts facts_combine(enum bit_operation operation, const struct bit_facts *a,
                               const struct bit_facts *b);

bool facts_are_empty(const struct bit_facts *facts);

/* Widens `facts` to hold `more` too, and says whether that changed them. */
bool facts_widen(struct bit_facts *facts, const struct bit_facts *more);

/* The bits whose `like` is `kind`. */
uint32_t facts_bits_like(const struct bit_facts *facts, unsigned kind);
