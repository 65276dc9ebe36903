#pragma once
#include "limits_of.h"
struct box {
  length side = 4;
  char tag[3];
};
int area(box shape, int scale = 2);
constexpr int faces() {
  return MOST_SIDES + 1;
}
inline int rim(box shape) {
  return shape.side * 4;
}
