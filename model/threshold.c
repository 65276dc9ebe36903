#include "model/threshold.h"

#include <ctype.h>
#include <string.h>

#define BILLION UINT64_C(1000000000)

bool threshold_parse(const char *text, struct threshold *threshold) {
  uint64_t value = 0;
  bool has_digits = false;
  for (; isdigit((unsigned char)*text) && value <= 100 * BILLION; text++, has_digits = true)
    value = value * 10 + (uint64_t)(*text - '0') * BILLION;
  if (*text == '.')
    for (uint64_t unit = BILLION / 10; isdigit((unsigned char)*++text); unit /= 10, has_digits = true)
      value += (uint64_t)(*text - '0') * unit;
  threshold->billionths = value;
  return has_digits && value <= 100 * BILLION && (!*text || !strcmp(text, "%"));
}

bool threshold_is_met(struct threshold threshold, struct tally tally) {
  return (__uint128_t)tally.covered * 100 * BILLION >=
         (__uint128_t)threshold.billionths * tally_measured(tally);
}
