#include <cucov.h>

#include <cstdlib>

#include "sign.h"

int main(int, char **argv) {
  CUCOV_HIT(0);
  int value = std::atoi(argv[1]);
  return sign_on_both_sides(value) * value > 0 ? 0 : 1;
}
