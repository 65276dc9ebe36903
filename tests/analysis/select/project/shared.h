// Both nvcc and the plain compiler build this.
#pragma once

inline int sign(int x) {
  if (x < 0) return -1;
  return 1;
}

template <class T>
T limit(T value) {
  if (value > 9) return 9;
  return value;
}

int prepare_row(int width);
int plain_sign(int x);
long plain_limit(long x);
int plain_row();
