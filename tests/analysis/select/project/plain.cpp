#include "shared.h"

int plain_sign(int x) {
  return sign(x) * 2;
}

long plain_limit(long x) {
  return limit(x);
}

static int row_of_eight() {
  return prepare_row(8);
}

int plain_row() {
  static int row = row_of_eight();
  return row;
}
