// Prints the result of the named test, or of each in turn.
#include <stdio.h>
#include <string.h>
#ifdef __CUDACC__
#include <cucov.h>
#else
#define cucov_set_test(name)
#endif

#include "logic.h"
#include "shared.h"

static const struct {
  const char *name;
  int (*run)();
} tests[] = {
    {"collatz_even", [] { return collatz(8); }},
    {"collatz_odd", [] { return collatz(7); }},
    {"grade_top", [] { return grade(100); }},
    {"grade_high", [] { return grade(95); }},
    {"grade_low", [] { return grade(20); }},
    {"grade_zero", [] { return grade(3); }},
    {"half_even", [] { return checked_half(4); }},
    {"half_odd", [] { return checked_half(5); }},
    {"digits", [] { return digits(120); }},
    {"range_in", [] { return (int)Range(2, 3).holds(4); }},
    {"range_below", [] { return (int)Range(2, 3).holds(1); }},
    {"scaled_small", [] { return scaled<2>(4); }},
    {"scaled_large", [] { return scaled<50>(4); }},
    {"sign_cuda", [] { return sign(5) + limit(3); }},
    {"sign_plain", [] { return plain_sign(-5) + digits(1); }},
    {"limit_plain", [] { return (int)plain_limit(50) + digits(1); }},
    {"table_first", [] { return table_entry(1); }},
    {"square_two", [] { return square(2); }},
    {"threshold_first", [] { return threshold(); }},
    {"once_first", [] { return once_value(); }},
    {"area_first", [] { return lazy_area(); }},
    {"size_narrow", [] { return typed_size(false); }},
    {"size_wide", [] { return typed_size(true); }},
    {"macro_first", [] { return macro_value(); }},
    {"registry_first", [] { return registered(); }},
    {"mode_set", [] { return (set_mode(3), 0); }},
    {"square_three", [] { return square(3); }},
    {"table_again", [] { return table_entry(2); }},
    {"square_three_again", [] { return square(3); }},
    {"threshold_again", [] { return threshold(); }},
    {"once_again", [] { return once_value(); }},
    {"area_again", [] { return lazy_area(); }},
    {"size_wide_again", [] { return typed_size(true); }},
    {"macro_again", [] { return macro_value(); }},
    {"registry_again", [] { return registered(); }},
    {"mode_read", [] { return mode_cost(); }},
    {"mode_penalty", [] { return mode_penalty(); }},
    {"row_first", [] { return plain_row(); }},
    {"row_again", [] { return plain_row() + digits(1); }},
};

int main(int count, char **words) {
  for (const auto &test : tests) {
    if (count > 1 && strcmp(words[1], test.name)) continue;
    if (count == 1) cucov_set_test(test.name);
    printf("%s %d\n", test.name, test.run());
    fflush(stdout);
  }
}
