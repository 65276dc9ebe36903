// Only nvcc builds this.
#pragma once

struct Range {
  int low, high;
  Range(int first, int count) : low(first), high(first + count - 1) {}
  bool holds(int x) const {
    if (x < low) return false;
    return x <= high;
  }
};

template <int Factor>
int scaled(int x) {
  int result = x * Factor;
  if (result > 100) result = 100;
  return result;
}

int collatz(int n);
int grade(int points);
int checked_half(int n);
int digits(int n);
int table_entry(int i);
int square(int n);
int threshold();
int once_value();
int lazy_area();
int registered();
int typed_size(bool is_wide);
int macro_value();
void set_mode(int level);
int mode_cost();
int mode_penalty();
