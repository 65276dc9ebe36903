#include "instrument/ptx/known_bits.h"

#include <string.h>

bool known_bits_are_empty(const struct known_bits *facts) {
  return !facts->is_open && !facts->count;
}

struct known_bits known_bits_of_number(uint32_t number) {
  struct known_bits facts = {.count = 1, .numbers = {number}};
  for (unsigned bit = 0; bit < 32; bit++) facts.like[bit] = number >> bit & 1 ? ALWAYS_SET : ALWAYS_CLEAR;
  return facts;
}

struct known_bits known_bits_of_anything(void) {
  struct known_bits facts = {.is_open = true};
  for (uint8_t bit = 0; bit < 32; bit++) facts.like[bit] = bit;
  return facts;
}

uint32_t known_bits_like(const struct known_bits *facts, unsigned kind) {
  uint32_t bits = 0;
  for (unsigned bit = 0; bit < 32; bit++) bits |= (uint32_t)(facts->like[bit] == kind) << bit;
  return bits;
}

/* Bits with equal keys are alike. The keys ALWAYS_CLEAR and ALWAYS_SET mean what they say. */
static void group_bits(struct known_bits *facts, const uint64_t *keys) {
  for (uint8_t bit = 0; bit < 32; bit++) {
    uint8_t first = 0;
    while (keys[first] != keys[bit]) first++;
    facts->like[bit] = keys[bit] == ALWAYS_CLEAR || keys[bit] == ALWAYS_SET ? (uint8_t)keys[bit] : first;
  }
}

static void group_bits_by_numbers(struct known_bits *facts) {
  uint64_t keys[32];
  for (unsigned bit = 0; bit < 32; bit++) {
    uint64_t column = 0;
    for (unsigned i = 0; i < facts->count; i++) column = column << 1 | (facts->numbers[i] >> bit & 1);
    keys[bit] = !column ? ALWAYS_CLEAR : column + 1 == 1ULL << facts->count ? ALWAYS_SET : column << 8;
  }
  group_bits(facts, keys);
}

static void add_number(struct known_bits *facts, uint32_t number) {
  for (unsigned i = 0; i < facts->count; i++)
    if (facts->numbers[i] == number) return;
  if (facts->count == KNOWN_MAX_NUMBERS)
    facts->is_open = true;
  else
    facts->numbers[facts->count++] = number;
}

static uint32_t calculate(enum bit_operation operation, uint32_t a, uint32_t b) {
  switch (operation) {
    case BITS_OR:
      return a | b;
    case BITS_AND:
      return a & b;
    case BITS_XOR:
      return a ^ b;
    case BITS_ADD:
      return a + b;
    case BITS_SUBTRACT:
      return a - b;
    case BITS_MULTIPLY:
      return a * b;
    case BITS_SHIFT_LEFT:
      return b < 32 ? a << b : 0;
    case BITS_SHIFT_RIGHT:
      return b < 32 ? a >> b : 0;
    case BITS_SHIFT_RIGHT_SIGNED:
      return (uint32_t)((int32_t)a >> (b < 32 ? b : 31));
    default:
      return a;
  }
}

static struct known_bits combine_numbers(enum bit_operation operation, const struct known_bits *a,
                                         const struct known_bits *b) {
  struct known_bits result = {.is_open = a->is_open || b->is_open};
  for (unsigned i = 0; i < a->count && !result.is_open; i++) {
    for (unsigned j = 0; j < b->count; j++) {
      add_number(&result, calculate(operation, a->numbers[i], b->numbers[j]));
      if (operation == BITS_EITHER) add_number(&result, b->numbers[j]);
    }
  }
  return result;
}

static uint64_t key_of_bitwise(enum bit_operation operation, unsigned a, unsigned b) {
  if (operation == BITS_OR && (a == ALWAYS_SET || b == ALWAYS_SET)) return ALWAYS_SET;
  if (operation == BITS_AND && (a == ALWAYS_CLEAR || b == ALWAYS_CLEAR)) return ALWAYS_CLEAR;
  if (operation == BITS_XOR && a >= ALWAYS_CLEAR && b >= ALWAYS_CLEAR) return ALWAYS_CLEAR + (a != b);
  return a == b && a >= ALWAYS_CLEAR ? a : (a + 1) << 8 | b;
}

static uint64_t key_of_shift(enum bit_operation operation, const struct known_bits *a, uint32_t distance,
                             unsigned bit) {
  int64_t from = operation == BITS_SHIFT_LEFT ? (int64_t)bit - distance : (int64_t)bit + distance;
  if (from > 31 && operation == BITS_SHIFT_RIGHT_SIGNED) from = 31;
  return from < 0 || from > 31 ? ALWAYS_CLEAR : a->like[from];
}

static struct known_bits combine_bits(enum bit_operation operation, const struct known_bits *a,
                                      const struct known_bits *b) {
  if (operation == BITS_ADD && !~(known_bits_like(a, ALWAYS_CLEAR) | known_bits_like(b, ALWAYS_CLEAR)))
    operation = BITS_OR;
  bool shifts = operation >= BITS_SHIFT_LEFT && !b->is_open && b->count == 1;
  if (!shifts && operation > BITS_XOR) return known_bits_of_anything();
  struct known_bits result = {.is_open = true};
  uint64_t keys[32];
  for (unsigned bit = 0; bit < 32; bit++)
    keys[bit] = shifts ? key_of_shift(operation, a, b->numbers[0], bit)
                       : key_of_bitwise(operation, a->like[bit], b->like[bit]);
  group_bits(&result, keys);
  return result;
}

/* A value with few independent bits, like `x >> 31`, is one of few numbers. */
static void list_numbers_if_few(struct known_bits *facts) {
  enum { MAX_GROUPS = 3 };
  uint32_t groups[MAX_GROUPS];
  unsigned count = 0;
  for (unsigned bit = 0; bit < 32; bit++) {
    if (facts->like[bit] != bit) continue;
    if (count == MAX_GROUPS) return;
    groups[count++] = known_bits_like(facts, bit);
  }
  facts->is_open = false;
  for (unsigned choice = 0; choice < 1U << count; choice++) {
    uint32_t number = known_bits_like(facts, ALWAYS_SET);
    for (unsigned i = 0; i < count; i++) number |= choice >> i & 1 ? groups[i] : 0;
    add_number(facts, number);
  }
}

struct known_bits known_bits_combine(enum bit_operation operation, const struct known_bits *a,
                                     const struct known_bits *b) {
  if (known_bits_are_empty(a)) return operation == BITS_EITHER ? *b : *a;
  if (known_bits_are_empty(b)) return operation == BITS_EITHER ? *a : *b;
  struct known_bits result = combine_numbers(operation, a, b);
  if (result.is_open) {
    result = combine_bits(operation, a, b);
    list_numbers_if_few(&result);
  } else {
    group_bits_by_numbers(&result);
  }
  return result;
}

bool known_bits_widen(struct known_bits *facts, const struct known_bits *more) {
  struct known_bits wider = known_bits_combine(BITS_EITHER, facts, more);
  bool changed = wider.is_open != facts->is_open || wider.count != facts->count ||
                 memcmp(wider.like, facts->like, sizeof wider.like) != 0;
  *facts = wider;
  return changed;
}
