#include "logic.h"

#include "shared.h"

int collatz(int n) {
  int steps = 0;
  while (n != 1 && steps < 50) {
    if (n % 2)
      n = 3 * n + 1;
    else
      n /= 2;
    steps += 1;
  }
  return steps;
}

int grade(int points) {
  int bonus = 0;
  switch (points / 10) {
    case 10:
      bonus = 5;
    case 9:
      bonus += 1;
      break;
    case 0:
      return -2;
    default:
      bonus = points > 50 ? 3 : 4;
  }
  return bonus * 10;
}

static int half(int n) {
  if (n % 2) throw n + 1;
  return n / 2;
}

int checked_half(int n) {
  try {
    return half(n) + 1;
  } catch (int odd) {
    return odd * 7;
  }
}

int digits(int n) {
  auto shift = [](int value) {
    int rest = value / 10;
    return rest;
  };
  int count = 0;
  do {
    n = shift(n);
    count += 1;
  } while (n > 0);
  return count;
}

int prepare_row(int width) {
  int padded = width + 4;
  return padded * 2;
}
